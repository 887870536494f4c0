"""Joining the records of clones that wrote side by side."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from knoten.errors import InvalidInput
from knoten.features.entities.proposal_events import decisions, is_proposal_file
from knoten.features.governance.deciding.authority import undermines
from knoten.features.governance.deciding.basis import Basis
from knoten.features.governance.deciding.charter import Charter, read_charter
from knoten.features.governance.deciding.policy import JOIN
from knoten.features.governance.verdict import Evaluation, FileChange, Verdict
from knoten.model.config import CHARTER_FILE

Side = dict[str, Verdict]
"""The verdicts that only one head descends from, oldest first."""


class Join:
    """The basis stands at the first head, which is the remote's. The others are local."""

    def __init__(self, basis: Basis, heads: Sequence[str], void: Collection[str]) -> None:
        self._basis = basis
        self._void = void
        self.remote: Side = {}
        self.local: Side = {}
        self._options: dict[str, set[str | None]] = defaultdict(set)
        """For each path that a local side changed, what each side that changed it left there."""
        for head in heads[1:]:
            remote, local = _apart(basis, heads[0], head)
            self.remote |= _standing(remote)
            self.local |= _standing(local)
            contested = self._touched(remote)
            for path, seal in self._left_by(head, local).items():
                self._options[path] |= {seal, *[basis.seal(path)] * (path in contested)}

    def change(self, merged: Iterable[FileChange]) -> list[FileChange]:
        """To drop or to mix a side's bytes is the signer's own doing. The rest is carried over."""
        seals = {path: self._basis.seal(path) for path in self._options}
        change = {path: FileChange(path, seal, seal) for path, seal in seals.items()}
        change |= {each.path: FileChange(each.path, each.before, each.after) for each in merged}
        for each in change.values():
            each.carried = self._options.get(each.path) == {each.after} or None
        kept = (each for each in change.values() if each.before != each.after or not each.carried)
        return sorted(kept, key=lambda each: each.path)

    def brought(self, path: str) -> set[str | None]:
        """The versions of a file that local verdicts seal."""
        return {c.after for v in self.local.values() for c in v.authored if c.path == path}

    def without_void(self, path: str) -> str | None:
        """What a file goes back to once the void verdicts are left out."""
        first, *others = self._options.get(path) or [self._basis.seal(path)]
        if others:
            hint = "Make your earlier writes to it void too, and do them again afterwards."
            raise InvalidInput("the remote has changed this file as well", path=path, hint=hint)
        return first

    def objections(self) -> Iterator[Evaluation]:
        for key in (key for key in self._void if key not in self.local):
            yield Evaluation.blocking(JOIN, key, "Only a verdict of the local side can be void.")
        void = [self.local[key] for key in self._void if key in self.local]
        gone = {v.approval for v in self.remote.values()}
        gone |= {
            v.ruling.request for v in self.remote.values() if v.ruling and not v.ruling.approved
        }
        gone |= {v.ruling.request for v in void if v.ruling}
        amendments = list(charter_changes(self._basis, self.remote.values()))
        spoilt: set[str] = set()
        for key, verdict in self.local.items():
            paths, why = {each.path for each in verdict.authored}, None
            if key in self._void:
                spoilt |= paths
            elif any(undermines(old, new, verdict) for old, new in amendments):
                why = f"the authority of {verdict.actor} was revoked or narrowed meanwhile"
            elif verdict.approval and verdict.approval in gone:
                why = "its approval was spent, rejected or made void"
            elif paths & spoilt:
                why = "it builds on a void verdict"
            if why:
                told = f"{verdict.operation} {' '.join(sorted(paths)[:3])}".strip()
                yield Evaluation.blocking(JOIN, key, f"`{told}` cannot land: {why}.")

    def late_approvals(self) -> Iterator[Evaluation]:
        """Local approvals of proposals that another clone has applied or closed."""
        settled = dict(each for v in self.remote.values() for each in self._decisions(v))
        for key, verdict in self.local.items():
            for proposal, decision in self._decisions(verdict):
                if decision != "applied" or key in self._void:
                    continue
                if proposal in settled:
                    why = f"the proposal {proposal[:8]} was {settled[proposal]} in another clone"
                    yield Evaluation.blocking(JOIN, key, f"This approval cannot land: {why}.")
                settled.setdefault(proposal, decision)

    def _decisions(self, verdict: Verdict) -> Iterator[tuple[str, str]]:
        for each in verdict.authored:
            if is_proposal_file(each.path):
                yield from decisions(self._basis.content(each.after))

    def approved(self) -> set[tuple[str, str]]:
        """Each policy and target that a local write had approval for."""
        standing = (v for key, v in self.local.items() if key not in self._void)
        return {
            (e.policy, e.target)
            for v in standing
            for e in v.evaluations
            if e.response == "approved"
        }

    def _touched(self, side: Side, void: Collection[str] = ()) -> set[str]:
        own = [verdict for key, verdict in _standing(side).items() if key not in void]
        undone = [self._basis.verdict(key) for key in _voided(side) - side.keys()]
        return {each.path for verdict in (*own, *undone) for each in verdict.authored}

    def _left_by(self, head: str, side: Side) -> dict[str, str | None]:
        wanted = self._touched(side, self._void)
        left: dict[str, str | None] = {}
        for verdict in (verdict for key, verdict in side.items() if key in self._void):
            left = {c.path: c.before for c in verdict.authored if c.path in wanted} | left
        at: str | None = head
        while at and len(left) < len(wanted):
            verdict = self._basis.verdict(at)
            if verdict.allowed:
                left = {c.path: c.after for c in verdict.change if c.path in wanted} | left
            at = next(iter(verdict.parents), None)
        return dict.fromkeys(wanted) | left


def amending(basis: Basis, heads: Collection[str], among: Collection[str | None]) -> set[str]:
    """The heads that follow one of these changes to grants or policies, which another does not."""
    return {
        head
        for head, other in itertools.permutations(heads, 2)
        for key, verdict in _standing(_apart(basis, head, other)[0]).items()
        if key in among and any(each.path == CHARTER_FILE for each in verdict.authored)
    }


def charter_changes(basis: Basis, verdicts: Iterable[Verdict]) -> Iterator[tuple[Charter, Charter]]:
    for each in (c for verdict in verdicts for c in verdict.authored if c.path == CHARTER_FILE):
        yield read_charter(basis.content(each.before)), read_charter(basis.content(each.after))


def _voided(side: Mapping[str, Verdict]) -> set[str]:
    return {key for verdict in side.values() if verdict.allowed for key in verdict.void or ()}


def _standing(side: Side) -> Side:
    void = _voided(side)
    return {key: verdict for key, verdict in side.items() if verdict.allowed and key not in void}


def _apart(basis: Basis, one: str, other: str) -> tuple[Side, Side]:
    """It walks back only until the two histories have met."""
    first, second, both = 1, 2, 3
    reached = {one: first, other: second}
    waiting = sorted((-basis.verdict(key).height, key) for key in reached)
    sides: dict[int, list[str]] = {first: [], second: [], both: []}
    while any(reached[key] != both for _, key in waiting):
        _, key = heapq.heappop(waiting)
        sides[reached[key]].append(key)
        for parent in basis.verdict(key).parents:
            if parent not in reached:
                heapq.heappush(waiting, (-basis.verdict(parent).height, parent))
            reached[parent] = reached.get(parent, 0) | reached[key]
    ours, theirs = ({k: basis.verdict(k) for k in reversed(sides[n])} for n in (first, second))
    return ours, theirs
