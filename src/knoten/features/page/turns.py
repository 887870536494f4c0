"""The commits at which a graph may have changed, along the line that `--as-of` follows."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from knoten.model import names
from knoten.model.config import CONFIG_FILE
from knoten.store.git.repository import Repository
from knoten.store.git.revisions import FIRST_PARENT, Revision, Revisions

if TYPE_CHECKING:
    from knoten.features.claims.history.earlier import EarlierClaims
    from knoten.features.lean.blueprint.version import Version

_CUT_OFF = "As it stood where this shallow clone begins"
_LONGEST_SUBJECT = 200
_HASH = 12  # digits


class Caption(NamedTuple):
    """What the page says of a commit. A fixture's message has only a subject."""

    commit: str | None
    time: int | None
    """When it was committed, which is what `--as-of DATE` goes by."""
    author: str | None
    subject: str


class Turn(NamedTuple):
    """A commit that changes the graph's files, its claims or its blueprint."""

    caption: Caption
    revision: Revision | None = None
    position: int | None = None
    """Its place in the history of claims."""


class Turns:
    """Lists the turns of the files up to the commit `tip`, of the claims and of the blueprint."""

    def __init__(
        self, root: str, tip: str | None, claims: EarlierClaims | None, blueprint: Version | None
    ) -> None:
        self._root, self._tip, self._claims, self._blueprint = root, tip, claims, blueprint
        self._times = _commit_times(Repository(root), tip) if tip else {}
        self._is_one_line = False
        if claims and claims.repository and claims.commits:
            last = str(claims.commits[-1].hash)
            self._is_one_line = last == tip
            self._times |= _commit_times(claims.repository, last)

    def all(self) -> list[Turn]:
        """Oldest first. The lines of two repositories are interleaved by time."""
        turns, blueprint = self._of_files_and_claims(), self._blueprint
        if not (blueprint and blueprint.repository and blueprint.tip):
            return turns
        self._times |= _commit_times(blueprint.repository, blueprint.tip)
        line = Revisions(blueprint.repository.top).read([blueprint.tip], [], "--first-parent")
        places = {revision.commit[:_HASH]: place for place, revision in enumerate(line)}
        changing, known = blueprint.changing_commits(), {turn.caption.commit for turn in turns}
        added = [Turn(self.caption_of(each)) for each in line if each.commit in changing]
        added = [turn for turn in added if turn.caption.commit not in known]
        if known <= places.keys():
            return sorted(turns + added, key=lambda turn: places[str(turn.caption.commit)])
        return list(heapq.merge(added, turns, key=_time_of))

    def _of_files_and_claims(self) -> list[Turn]:
        of_files, of_claims = list(self._of_files()), list(self._of_claims())
        if not self._is_one_line or not self._claims:
            return list(heapq.merge(of_claims, of_files, key=_time_of))
        positions = {str(each.hash)[:_HASH]: at for at, each in enumerate(self._claims.commits)}
        by_commit = {str(turn.caption.commit): turn for turn in [*of_claims, *of_files]}
        turns = [turn._replace(position=positions[key]) for key, turn in by_commit.items()]
        return sorted(turns, key=lambda turn: turn.position or 0)

    def revisions_within(self, turns: Sequence[Turn]) -> list[Revision]:
        """The commits of these turns that change nodes, and those of the branches they merge."""
        line = [turn.revision for turn in turns if turn.revision]
        if all(len(revision.parents) < 2 for revision in line):
            return line
        span = [line[-1].commit, *(f"^{parent}" for parent in line[0].parents[:1])]
        return Revisions(self._root).read(span, [names.NODES])

    def caption(self, commit: str | None, author: str | None, message: str) -> Caption:
        subject = message.strip().partition("\n")[0]
        if len(subject) > _LONGEST_SUBJECT:
            subject = f"{subject[:_LONGEST_SUBJECT]}…"
        return Caption(commit and commit[:_HASH], self._times.get(commit or ""), author, subject)

    def caption_of(self, revision: Revision) -> Caption:
        if revision.is_cut_off:
            return self.caption(revision.commit, None, _CUT_OFF)
        return self.caption(revision.commit, revision.author, revision.message)

    def _of_files(self) -> Iterator[Turn]:
        if self._tip:
            paths = [names.NODES, CONFIG_FILE, names.PACKS]
            for revision in Revisions(self._root).read([self._tip], paths, *FIRST_PARENT):
                yield Turn(self.caption_of(revision), revision)

    def _of_claims(self) -> Iterator[Turn]:
        if self._claims:
            for position in self._claims.turning_points():
                commit = self._claims.commits[position]
                yield Turn(self.caption(commit.hash, commit.author, commit.text), None, position)


def _time_of(turn: Turn) -> int:
    return turn.caption.time or 0


def _commit_times(repository: Repository, tip: str) -> dict[str, int]:
    lines = repository.run("rev-list", "--timestamp", tip, "--").decode().splitlines()
    return {commit: int(time) for time, commit in map(str.split, lines)}
