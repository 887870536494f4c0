"""The commands to type when `sync` cannot merge by itself."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence

from knoten.features.team.remote import Remote
from knoten.model.names import VERDICTS, node_id
from knoten.store.git.repository import Repository
from knoten.store.git.tree import PARTS


class MergeAdvice:
    """Writes the hints that lead a user through merging with a remote by hand."""

    def __init__(
        self, root: str, repository: Repository, remote: Remote, seal_command: str | None
    ) -> None:
        """`seal_command` is what a governed graph must run before it commits a merge."""
        self._root = root
        self._repository = repository
        self._remote = remote
        self._seal_command = seal_command
        self._git = f"git -C {shlex.quote(repository.top)}"
        self._knoten = f"knoten -C {shlex.quote(root)}"

    def for_conflicts(self, theirs: str, conflicts: list[str]) -> str:
        lines = [
            f"Both sides filed a new {name}. If they are two things, keep both: "
            f"knoten rename {shlex.quote(name)} NEW, then sync."
            for name in self._filed_on_both_sides(theirs, conflicts)
        ]
        if conflicts:
            lines.append("Nothing is lost, and nothing was pushed. To settle it:")
        return "\n".join([*lines, *self._commands(conflicts, self._seal_command)])

    def for_broken_rules(self) -> str:
        lines = [
            f"Together with {self._remote.label} your commits break the rules, "
            "so nothing was pushed.",
            "Mend your side and sync again. To mend both sides together:",
        ]
        return "\n".join([*lines, *self._commands([], self._seal_command)])

    def for_refused_seal(self, hint: str) -> str:
        """`hint` is that of the refusal. Its last line is the command that would seal the merge."""
        *explanation, command = hint.split("\n")
        commands = self._commands([], command or self._seal_command)
        return "\n".join(["Nothing was pushed.", *explanation, *commands])

    def _commands(self, conflicts: Sequence[str], seal_command: str | None) -> list[str]:
        if not seal_command:
            paths = conflicts or [self._repository.relative(self._root) + "/nodes"]
            steps = [self._what_to_edit(conflicts), f"{self._git} add -- {shlex.join(paths)}"]
        else:
            steps = [seal_command.replace("knoten", self._knoten, 1), self._add_all(conflicts)]
            if "--void" not in seal_command:  # which leaves nothing to edit
                steps.insert(0, self._what_to_edit(conflicts))
        return [
            f"{self._git} merge --no-ff --no-commit {shlex.quote(self._remote.revision)}",
            *steps,
            f"{self._git} commit --no-edit",
            f"{self._knoten} sync",
        ]

    def _what_to_edit(self, conflicts: Sequence[str]) -> str:
        """A shell comment, which stands for the step that takes an editor."""
        if not conflicts:
            return "# mend what is listed"
        comment = "# at each conflict, keep what is true of either side"
        sides = (self._remote.revision, "HEAD")
        if all(self._has_file(side, path) for path in conflicts for side in sides):
            return comment
        return (
            f"{comment}; of a node that was renamed, merged or deleted, carry any edit over "
            "and delete the file that should go"
        )

    def _add_all(self, conflicts: Sequence[str]) -> str:
        """The command that stages the graph's own files and no others, which may be secrets."""
        parts = (os.path.join(self._root, part) for part in (*PARTS, VERDICTS))
        present = [self._repository.relative(part) for part in parts if os.path.exists(part)]
        return f"{self._git} add -A -- {shlex.join([*conflicts, *present])}"

    def _filed_on_both_sides(self, theirs: str, conflicts: Sequence[str]) -> list[str]:
        """The ids of the conflicting nodes that are new on both sides."""
        base = self._repository.ask("merge-base", theirs, "HEAD")
        return [
            node_id(path)
            for path in conflicts
            if path.endswith(".md")
            and self._has_file(theirs, path)
            and self._has_file("HEAD", path)
            and not (base and self._has_file(base, path))
        ]

    def _has_file(self, commit: str, path: str) -> bool:
        return self._repository.ask("cat-file", "-e", f"{commit}:{path}") is not None
