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
    """The two sides of a join, and what keeps the local one from landing.

    The basis stands at the first head, which is the remote's. The others are local.
    """

    def __init__(self, basis: Basis, heads: Sequence[str], void: Collection[str]) -> None:
        self._basis = basis
        self._void = void
        self.remote: Side = {}
        self.local: Side = {}
        self._versions: dict[str, set[str | None]] = defaultdict(set)
        """For each path that a local side changed, what each side that changed it left there."""
        for head in heads[1:]:
            remote, local = _diverging(basis, heads[0], head)
            self.remote |= _in_effect(remote)
            self.local |= _in_effect(local)
            contested = self._touched(remote)
            for path, seal in self._left_by(head, local).items():
                self._versions[path].add(seal)
                if path in contested:
                    self._versions[path].add(basis.seal(path))

    def change(self, merged: Iterable[FileChange]) -> list[FileChange]:
        """The join's own change, with each file marked as `carried` over from a side or not.

        To drop or to mix a side's bytes is the signer's own doing, and needs their authority.
        """
        seals = {path: self._basis.seal(path) for path in self._versions}
        files = {path: FileChange(path, seal, seal) for path, seal in seals.items()}
        files |= {file.path: FileChange(file.path, file.before, file.after) for file in merged}
        for file in files.values():
            if self._versions.get(file.path) == {file.after}:
                file.carried = True
        kept = (file for file in files.values() if file.before != file.after or not file.carried)
        return sorted(kept, key=lambda file: file.path)

    def brought(self, path: str) -> set[str | None]:
        """The versions of a file that local verdicts seal."""
        return {
            file.after
            for verdict in self.local.values()
            for file in verdict.authored
            if file.path == path
        }

    def without_void(self, path: str) -> str | None:
        """What a file goes back to once the void verdicts are left out."""
        first, *others = self._versions.get(path) or [self._basis.seal(path)]
        if others:
            hint = "Make your earlier writes to it void too, and do them again afterwards."
            raise InvalidInput("the remote has changed this file as well", path=path, hint=hint)
        return first

    def objections(self) -> Iterator[Evaluation]:
        """Blocks each local verdict that cannot land after what the remote side did."""
        for verdict_id in self._void:
            if verdict_id not in self.local:
                message = "Only a verdict of the local side can be void."
                yield Evaluation.blocking(JOIN, verdict_id, message)
        lost_approvals = self._lost_approvals()
        amendments = list(charter_changes(self._basis, self.remote.values()))
        void_paths: set[str] = set()
        for verdict_id, verdict in self.local.items():
            paths = {file.path for file in verdict.authored}
            if verdict_id in self._void:
                void_paths |= paths
                continue
            if any(undermines(old, new, verdict) for old, new in amendments):
                why = f"the authority of {verdict.actor} was revoked or narrowed meanwhile"
            elif verdict.approval and verdict.approval in lost_approvals:
                why = "its approval was spent, rejected or made void"
            elif paths & void_paths:
                why = "it builds on a void verdict"
            else:
                continue
            write = f"{verdict.operation} {' '.join(sorted(paths)[:3])}".strip()
            yield Evaluation.blocking(JOIN, verdict_id, f"`{write}` cannot land: {why}.")

    def _lost_approvals(self) -> set[str]:
        """The requests that the remote side spent or rejected, or whose ruling is made void."""
        lost = set()
        for verdict in self.remote.values():
            if verdict.approval:
                lost.add(verdict.approval)
            if verdict.ruling and not verdict.ruling.approved:
                lost.add(verdict.ruling.request)
        for verdict_id, verdict in self.local.items():
            if verdict.ruling and verdict_id in self._void:
                lost.add(verdict.ruling.request)
        return lost

    def late_approvals(self) -> Iterator[Evaluation]:
        """Local approvals of proposals that another clone has applied or closed."""
        settled: dict[str, str] = {}
        for verdict in self.remote.values():
            settled.update(self._decisions(verdict))
        for verdict_id, verdict in self.local.items():
            for proposal, decision in self._decisions(verdict):
                if decision != "applied" or verdict_id in self._void:
                    continue
                if proposal in settled:
                    why = f"the proposal {proposal[:8]} was {settled[proposal]} in another clone"
                    yield Evaluation.blocking(
                        JOIN, verdict_id, f"This approval cannot land: {why}."
                    )
                settled.setdefault(proposal, decision)

    def _decisions(self, verdict: Verdict) -> Iterator[tuple[str, str]]:
        """Each proposal that a verdict's files decide on, with the decision."""
        for file in verdict.authored:
            if is_proposal_file(file.path):
                yield from decisions(self._basis.content(file.after))

    def approved(self) -> set[tuple[str, str]]:
        """Each policy and target that a local write had approval for."""
        landing = (
            verdict for verdict_id, verdict in self.local.items() if verdict_id not in self._void
        )
        return {
            (evaluation.policy, evaluation.target)
            for verdict in landing
            for evaluation in verdict.evaluations
            if evaluation.response == "approved"
        }

    def _touched(self, side: Side, void: Collection[str] = ()) -> set[str]:
        """The paths that a side has changed, by writing them or by making an older write void."""
        own = [
            verdict for verdict_id, verdict in _in_effect(side).items() if verdict_id not in void
        ]
        undone = [self._basis.verdict(verdict_id) for verdict_id in _voided(side) - side.keys()]
        return {file.path for verdict in (*own, *undone) for file in verdict.authored}

    def _left_by(self, head: str, side: Side) -> dict[str, str | None]:
        """The seal with which a side leaves each path that it touched, less the void verdicts."""
        touched = self._touched(side, self._void)
        left: dict[str, str | None] = {}
        for verdict_id, verdict in side.items():
            if verdict_id in self._void:
                for file in verdict.authored:
                    if file.path in touched:
                        left.setdefault(file.path, file.before)
        at: str | None = head
        while at and len(left) < len(touched):
            verdict = self._basis.verdict(at)
            if verdict.allowed:
                for file in verdict.change:
                    if file.path in touched:
                        left.setdefault(file.path, file.after)
            at = next(iter(verdict.parents), None)
        return {path: left.get(path) for path in touched}


def heads_with_charter_changes(
    basis: Basis, heads: Collection[str], among: Collection[str | None]
) -> set[str]:
    """The heads that follow one of these changes to grants or policies, which another does not."""
    return {
        head
        for head, other in itertools.permutations(heads, 2)
        for verdict_id, verdict in _in_effect(_diverging(basis, head, other)[0]).items()
        if verdict_id in among and any(file.path == CHARTER_FILE for file in verdict.authored)
    }


def charter_changes(basis: Basis, verdicts: Iterable[Verdict]) -> Iterator[tuple[Charter, Charter]]:
    """The charter before and after each of these verdicts that changed it."""
    for verdict in verdicts:
        for file in verdict.authored:
            if file.path == CHARTER_FILE:
                old, new = basis.content(file.before), basis.content(file.after)
                yield read_charter(old), read_charter(new)


def _voided(side: Mapping[str, Verdict]) -> set[str]:
    return {
        verdict_id
        for verdict in side.values()
        if verdict.allowed
        for verdict_id in verdict.void or ()
    }


def _in_effect(side: Side) -> Side:
    """The verdicts of a side that are allowed and not void."""
    void = _voided(side)
    return {
        verdict_id: verdict
        for verdict_id, verdict in side.items()
        if verdict.allowed and verdict_id not in void
    }


def _diverging(basis: Basis, one: str, other: str) -> tuple[Side, Side]:
    """The verdicts that only `one` descends from, and those that only `other` does.

    It walks back only until the two histories have met.
    """
    first, second, both = 1, 2, 3  # bits, for the heads from which a verdict is reached
    reached = {one: first, other: second}
    waiting = sorted((-basis.verdict(verdict_id).height, verdict_id) for verdict_id in reached)
    sides: dict[int, list[str]] = {first: [], second: [], both: []}
    while any(reached[verdict_id] != both for _, verdict_id in waiting):
        _, verdict_id = heapq.heappop(waiting)
        sides[reached[verdict_id]].append(verdict_id)
        for parent in basis.verdict(verdict_id).parents:
            if parent not in reached:
                heapq.heappush(waiting, (-basis.verdict(parent).height, parent))
            reached[parent] = reached.get(parent, 0) | reached[verdict_id]
    ours, theirs = (
        {verdict_id: basis.verdict(verdict_id) for verdict_id in reversed(sides[n])}
        for n in (first, second)
    )
    return ours, theirs
