"""The checked-out branch, as far as a graph's own files are concerned."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence

from knoten.errors import KnotenError, StorageError
from knoten.model.config import CHARTER_FILE, CONFIG_FILE
from knoten.model.names import ATTACHMENTS, EVENTS, is_node_path
from knoten.store.git.repository import Repository, literal
from knoten.store.git.tree import PARTS
from knoten.store.kinds import is_overlay
from knoten.store.locate import overlay_has_no_history

_SETUP = (".gitignore", ".github/workflows/knoten.yml")
_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


class Branch:
    """Stages and commits a graph's files. It refuses to start amid a merge or a rebase."""

    def __init__(self, root: str) -> None:
        if is_overlay(root):
            raise overlay_has_no_history()
        self.repository = repository = Repository.required(root)
        self._here = Repository(root)
        for marker, command in _UNDER_WAY.items():
            if _is_set(repository, marker):
                raise StorageError(
                    f"a git {command} is under way in {repository.top}",
                    hint=f"Settle it, `git add` the files and run `git {command} --continue`.",
                )
        ref = repository.ask("symbolic-ref", "-q", "HEAD")
        if not ref:
            raise StorageError("no branch is checked out", hint="Run `git switch BRANCH` first.")
        self.name = ref.removeprefix("refs/heads/")

    @property
    def tip(self) -> str | None:
        return self.repository.commit_id("HEAD")

    @contextlib.contextmanager
    def staging(
        self, required: Collection[str], listed_among: Callable[[list[str]], Collection[str]]
    ) -> Iterator[list[str]]:
        """Stage the graph's changed files, and list them.

        An ignored one counts only if it is `required`, or an attachment that `listed_among` keeps.
        A failure unstages them again, so that `git restore FILE` undoes what was refused.
        """
        # The first commit is left to sync where `init` could not make it.
        setup = () if self.tip else _SETUP
        parts = {*PARTS, *setup, *(path.partition("/")[0] for path in required)}
        status = self._status(parts)
        in_doubt = [
            path
            for state, path in status
            if path.startswith(f"{ATTACHMENTS}/") and not _belongs_to_graph(state, path, required)
        ]
        if in_doubt:
            required = {*required, *listed_among(in_doubt)}
        own = [
            (state, path)
            for state, path in status
            if _belongs_to_graph(state, path, required) or (path in setup and state == "A ")
        ]
        unstaged = [path for state, path in own if state[1] != " "]
        if unstaged:
            self._with_paths(unstaged, "add", "--force")
        changed = ("diff", "--cached", "--name-only", "--no-renames", "--relative", "-z")
        staged = self._here.line(*changed, "--", *parts).split("\0") if own else ()
        try:
            yield sorted({path for _, path in own}.intersection(staged))
        except KnotenError:
            if unstaged:
                self._with_paths(unstaged, "reset", "--quiet")
            raise

    def commit(self, paths: Sequence[str], message: str) -> None:
        """Commit these paths alone. Whatever else is staged stays so."""
        options = ("--quiet", "--only", "--allow-empty", "--cleanup=whitespace")
        self._with_paths([*map(literal, paths)], "commit", *options, f"--message={message}")

    def foreign_files(self, tip: str, shared: str | None) -> list[str]:
        """The files outside the graph's folder that pushing `tip` would publish."""
        prefix = self._here.prefix
        if not prefix:
            return []
        span = [tip, f"^{shared}"] if shared else [tip]
        commits = self.repository.run("rev-list", *span, "--")
        listing = self.repository.line(
            *("diff-tree", "--stdin", "-r", "-c", "--root", "--name-only", "--no-commit-id", "-z"),
            stdin=commits,
        )
        return sorted(
            {path for path in listing.split("\0") if path and not path.startswith(prefix)}
        )

    def _status(self, parts: Collection[str]) -> list[tuple[str, str]]:
        """Git's two letters of status and the path, for each changed, new or ignored file."""
        listing = self._here.line(
            *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
            *("--ignored=traditional", "--", *parts),
        )
        path_start = len("XY ") + len(self._here.prefix)
        return [(entry[:2], entry[path_start:]) for entry in listing.split("\0") if entry]

    def _with_paths(self, paths: Sequence[str], *command: str) -> None:
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul") if paths else ()
        self._here.run(*command, *listed, stdin=b"\0".join(map(os.fsencode, paths)))


def _is_set(repository: Repository, marker: str) -> bool:
    """Whether git has left this marker of an unfinished command."""
    # With reftable, git keeps these two among its references and not as files.
    if marker in ("CHERRY_PICK_HEAD", "REVERT_HEAD"):
        return repository.commit_id(marker) is not None
    return os.path.exists(os.path.join(repository.git_dir, marker))


def _belongs_to_graph(state: str, path: str, required: Collection[str]) -> bool:
    """Whether `sync` commits a file, which has this `state` in `git status`."""
    if path in required or (EVENTS in required and re.fullmatch(rf"{EVENTS}/.*\.jsonl", path)):
        return True
    if CHARTER_FILE in required and "D" in state:  # so that the judge sees what was removed
        return True
    is_attachment = path.startswith(f"{ATTACHMENTS}/") and (state != "??" or "/." not in path)
    return state != "!!" and (path == CONFIG_FILE or is_node_path(path) or is_attachment)
