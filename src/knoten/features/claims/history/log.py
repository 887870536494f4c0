"""The commits of a history, oldest first, from git or from a fixture file."""

from __future__ import annotations

import re
from typing import NamedTuple

from knoten.store.git.repository import Repository
from knoten.text.files import unix_lines

_REVERTS = (
    r"(?m)^This reverts commit ([0-9a-f]{7,})"
    r"(?:[^\n]*, reversing\s+changes made to ([0-9a-f]{7,}))?"
)


class Commit(NamedTuple):
    """A commit of git, or a bare message, which has only its `text`."""

    hash: str | None
    parents: str
    """Their hashes, with spaces between them."""
    date: str | None
    author: str | None
    text: str


def bare_message(text: str) -> Commit:
    return Commit(None, "", None, None, text)


def read_log(repository: Repository, revisions: str) -> list[Commit]:
    """The commits in `revisions`. None comes before its parents, whatever their clocks said."""
    output = repository.run(
        *("log", "-z", "--reverse", "--date-order", "--no-show-signature", "--encoding=UTF-8"),
        *("--format=%H%n%P%n%aI%n%an%n%B", "--end-of-options", revisions, "--"),
    )
    records = unix_lines(output.decode(errors="replace")).split("\0")[:-1]
    return [Commit._make(record.split("\n", 4)) for record in records]


def read_fixture(text: str) -> list[Commit]:
    """The messages of a file in which lines of `---` set them apart."""
    messages = re.split(r"(?m)^---[ \t]*$", unix_lines(text))
    return [bare_message(message.strip()) for message in messages if message.strip()]


class Ancestry:
    """Which commits descend from which. A commit goes by its position in the list."""

    def __init__(self, commits: list[Commit]) -> None:
        self._commits = commits
        self._position = {commit.hash: at for at, commit in enumerate(commits) if commit.hash}
        self._is_linear = not any(" " in commit.parents for commit in commits)
        self._covered: list[int] = []

    def reverted(self) -> set[int]:
        """The positions of commits that a later one undoes. An undone revert undoes nothing."""
        undone: set[int] = set()
        for at in reversed(range(len(self._commits))):
            text = self._commits[at].text
            if at in undone or "This reverts commit" not in text:
                continue
            for target, mainline in re.findall(_REVERTS, text):
                undone |= self._undone_by_reverting(self._find(target), self._find(mainline)) - {at}
        return undone

    def are_parallel(self, earlier: int, later: int) -> bool:
        """Whether the later commit was made without the earlier one among its ancestors."""
        if self._is_linear or earlier <= self._covered_up_to(later):
            return False
        return earlier not in self._ancestors(later, since=earlier)

    def _covered_up_to(self, position: int) -> int:
        """A position up to which every commit is an ancestor of this one."""
        if not self._covered:
            tips: set[int] = set()
            for at in range(len(self._commits)):
                parents = self._parents(at)
                tips = tips.difference(parents) | {at}
                inherited = max((self._covered[parent] for parent in parents), default=-1)
                self._covered.append(at if len(tips) == 1 else inherited)
        return self._covered[position]

    def _undone_by_reverting(self, target: int | None, mainline: int | None) -> set[int]:
        """The target itself, or for a merge the whole branch that it merged into `mainline`."""
        if target is None:
            return set()
        if mainline is None:
            return {target}
        return self._ancestors(target) - self._ancestors(mainline)

    def _ancestors(self, start: int, since: int = 0) -> set[int]:
        """A commit and its ancestors, back to the position `since`."""
        found, waiting = {start}, [start]
        while waiting:
            parents = {at for at in self._parents(waiting.pop()) if at >= since} - found
            found |= parents
            waiting += parents
        return found

    def _parents(self, position: int) -> list[int]:
        named = self._commits[position].parents.split()
        return [self._position[parent] for parent in named if parent in self._position]

    def _find(self, prefix: str) -> int | None:
        """The position of the commit whose hash starts with `prefix`."""
        if not prefix or prefix in self._position:
            return self._position.get(prefix)
        return next((at for name, at in self._position.items() if name.startswith(prefix)), None)
