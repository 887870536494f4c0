"""Work that a fall sets free: a wall that is gone, or a death that can no longer be trusted."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from knoten.analysis.doubt import in_question, retracted, retracted_or_in_question
from knoten.analysis.grounds import Fall
from knoten.model.snapshot import Filter, Snapshot

if TYPE_CHECKING:
    from knoten.analysis.chains import Explainer

_Release = tuple[str, str, list[Fall]]
"""A node, why it is free, and the falls behind that."""


def unblocked(snapshot: Snapshot) -> dict[str, str]:
    """Each node that a fall has set free, with the reason."""

    def compute() -> dict[str, str]:
        reasons: dict[str, str] = {}
        for node_id, reason, _ in Releases(snapshot).all():
            reasons.setdefault(node_id, reason)
        return reasons

    return snapshot.whole.remember("unblocked", compute)


class Releases:
    """Finds the nodes that falls have set free."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot.whole
        self._words = snapshot.config.words

    def all(self) -> Iterator[_Release]:
        """Each freed node, the reason, and the falls behind it that no `despite` has answered."""
        for node_id, reason, falls in (*self._fallen_walls(), *self._doubted_deaths()):
            excused = self._explainer.grounds.despite.get(node_id, ())
            # Doubt that comes from a node's own death says nothing against that death.
            unanswered = [fall for fall in falls if fall not in excused and fall.id != node_id]
            if unanswered:
                yield node_id, reason, unanswered

    def _fallen_walls(self) -> Iterator[_Release]:
        """The nodes that were blocked by one that has fallen."""
        for node_id, _, wall in self._snapshot.links([self._words.rel.blocked]):
            if kinds := self._explainer.grounds.fallen.get(wall):
                falls = [Fall(wall, kind) for kind in kinds]
                yield node_id, f"its wall {wall} is {kinds[-1]}", falls

    def _doubted_deaths(self) -> Iterator[_Release]:
        """The dead nodes whose experiment, gate or source is retracted or in question."""
        snapshot, status = self._snapshot, self._words.status
        withdrawn, doubted = retracted(snapshot), retracted_or_in_question(snapshot)
        if not doubted:
            return
        bases = list(self._resting_on(doubted))
        ids = {node_id for node_id, _, _ in bases}
        dead = snapshot.statuses(Filter(ids=ids, statuses=[status.dead]))
        for node_id, role, basis in bases:
            if node_id not in dead:
                continue
            if basis in withdrawn:
                yield node_id, f"{role} {basis} was retracted", [Fall(basis, status.retracted)]
            else:
                yield node_id, f"{role} {basis} is in question", self._falls_on(basis, node_id)

    def _resting_on(self, doubted: set[str]) -> Iterator[tuple[str, str, str]]:
        """Each node whose verdict rests on a doubted one, with that one's role and id."""
        rel = self._words.rel
        for link in self._snapshot.links([rel.tests], sources=doubted):
            yield link.to, "the experiment", link.source
        for link in self._snapshot.links([rel.killed, rel.derived], targets=doubted):
            role = "its gate" if link.rel == rel.killed else "its source"
            yield link.source, role, link.to

    def _falls_on(self, basis: str, node_id: str) -> list[Fall]:
        """The falls that put `basis` in question. One is enough, unless it may not count."""
        grounds, first = self._explainer.grounds, in_question(self._snapshot)[basis]
        if first != node_id and not grounds.despite.get(node_id):
            return [Fall(first, kind) for kind in grounds.fallen[first]]
        return [Fall(chain.fallen, chain.kind) for chain in self._explainer.chains(basis)]

    @functools.cached_property
    def _explainer(self) -> Explainer:
        from knoten.analysis.chains import Explainer

        return Explainer(self._snapshot)
