"""The branch that a graph is shared on, and commits made for it away from the work tree."""

from __future__ import annotations

import os
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knoten.errors import StorageError
from knoten.model.change import Edit
from knoten.store.git import Repository

_ATTEMPTS = 200
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 3.0  # seconds
_RACED = ("cannot lock ref", "failed to update ref", "failed to lock")


class Remote:
    def __init__(self, repository: Repository, branch: str, name: str, ref: str) -> None:
        self._repository = repository
        self._branch = branch
        self._name = name
        self._ref = ref
        self.label = f"{name}/{ref.removeprefix('refs/heads/')}"

    @classmethod
    def of(cls, repository: Repository, branch: str) -> Remote | None:
        """The branch's upstream, else the same branch on `origin` or on the only remote."""
        names = repository.line("remote").split("\n")
        name = repository.ask("config", f"branch.{branch}.remote")
        ref = repository.ask("config", f"branch.{branch}.merge")
        if name and name in names and ref:
            return cls(repository, branch, name, ref)
        if "origin" not in names and len(names) > 1:
            hint = "Choose one with `git push -u REMOTE HEAD`."
            raise StorageError(f"there are several remotes: {', '.join(names)}", hint=hint)
        name = "origin" if "origin" in names else names[0]
        return cls(repository, branch, name, f"refs/heads/{branch}") if name else None

    def fetch(self) -> str | None:
        """The branch's tip there, or None if it has yet to be pushed."""
        tracking = f"refs/remotes/{self.label}"
        quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        fetch = ("fetch", *quietly, "--", self._name, f"+{self._ref}:{tracking}")
        if self._repository.ask(*fetch) is None:
            try:
                if not self._repository.run("ls-remote", "--", self._name, self._ref):
                    return None
                self._repository.run(*fetch)  # someone may have pushed it just now
            except StorageError as error:
                error.hint = "Your work is committed here. Run it again once the remote answers."
                raise
        return self._repository.commit_id(tracking)

    def push(self, commit: str, expected: str | None) -> bool:
        """False if someone else got there first, so that the tip is no longer `expected`."""
        try:
            self._repository.run(
                *("push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"),
                *("--", self._name, f"{commit}:{self._ref}"),
                LC_ALL="C",
            )
        except StorageError as error:
            if any(words in error.message for words in _RACED) or self.fetch() != expected:
                return False
            error.hint = "Your work is committed here, and nothing was pushed."
            raise
        if not self._repository.ask("config", f"branch.{self._branch}.remote"):
            self._repository.run("config", f"branch.{self._branch}.remote", self._name)
            self._repository.run("config", f"branch.{self._branch}.merge", self._ref)
        return True


def attempts() -> Iterator[None]:
    """Turns at a race, with a random pause between them that grows."""
    for attempt in range(_ATTEMPTS):
        yield
        time.sleep(random.uniform(0, min(_FIRST_PAUSE * 2**attempt, _LONGEST_PAUSE)))
    raise StorageError(
        f"others were first {_ATTEMPTS} times", hint="Your work is committed here. Try again."
    )


class Combined(NamedTuple):
    commit: str | None
    conflicts: list[str]


def combine(repository: Repository, theirs: str, ours: str, message: str) -> Combined:
    """A commit that holds both, with `theirs` on its first-parent line. It moves no branch."""
    line = repository.line("rev-list", "--first-parent", "--parents", ours, f"^{theirs}")
    if not line:
        return Combined(theirs, [])
    if line.rpartition("\n")[2].split()[1:2] == [theirs]:
        return Combined(ours, [])
    # A file that a colleague attached under a former id is found there, and need not move.
    settings = ("-c", "merge.renames=true", "-c", "merge.directoryRenames=false")
    process = repository.start(
        *settings, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", theirs, ours
    )
    output, complaint = process.communicate()
    tree, *conflicts = os.fsdecode(output).split("\0")
    if not tree:
        raise StorageError(
            f"git cannot combine the two: {complaint.decode(errors='replace').strip()}"
        )
    if process.returncode:
        return Combined(None, list(filter(None, conflicts)))
    return Combined(_commit(repository, tree, [theirs, ours], message), [])


def commit_on(
    root: str, base: str, edits: Sequence[Edit], message: str, parents: Sequence[str] = ()
) -> str:
    """`base` with these edits, as its child or else with these `parents`. It moves no branch."""
    here = Repository(root)
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        here.run("read-tree", base, stdin=b"", **index)
        for edit in edits:
            blob = here.line("hash-object", "-w", "--stdin", stdin=edit.after or b"")
            entry = f"100644,{blob},{here.prefix}{edit.path}"
            here.run("update-index", "--add", "--cacheinfo", entry, stdin=b"", **index)
        return _commit(
            here, here.line("write-tree", stdin=b"", **index), [*parents] or [base], message
        )


def _commit(repository: Repository, tree: str, parents: list[str], message: str) -> str:
    signed = ["-S"] * (repository.ask("config", "--type=bool", "commit.gpgSign") == "true")
    named = [word for parent in parents for word in ("-p", parent)]
    return repository.line("commit-tree", *signed, *named, tree, stdin=message.encode())
