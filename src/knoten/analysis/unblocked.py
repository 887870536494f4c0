"""Work that a fall sets free: a wall that is gone, or a death that can no longer be trusted."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from knoten.analysis.doubt import Explainer, in_question, retracted, shaky
from knoten.analysis.grounds import Fall
from knoten.model.snapshot import Filter, Snapshot


def unblocked(snapshot: Snapshot) -> dict[str, str]:
    """Each such node, with the reason."""

    def compute() -> dict[str, str]:
        reasons: dict[str, str] = {}
        for node_id, reason, _ in Releases(snapshot).all():
            reasons.setdefault(node_id, reason)
        return reasons

    return snapshot.whole.remember("unblocked", compute)


class Releases:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot.whole
        self._words = snapshot.config.words

    def all(self) -> Iterator[tuple[str, str, list[Fall]]]:
        """A node, a reason, and the falls behind it that no `despite` has answered."""
        for node_id, reason, falls in (*self._fallen_walls(), *self._doubted_deaths()):
            excused = self._explainer.grounds.despite.get(node_id, ())
            # Doubt that comes from a node's own death says nothing against that death.
            if left := [fall for fall in falls if fall not in excused and fall.id != node_id]:
                yield node_id, reason, left

    def _fallen_walls(self) -> Iterator[tuple[str, str, list[Fall]]]:
        links = self._snapshot.links([self._words.rel.blocked])
        fallen = self._explainer.grounds.fallen if links else {}
        for node_id, _, wall in links:
            if kinds := fallen.get(wall):
                yield (
                    node_id,
                    f"its wall {wall} is {kinds[-1]}",
                    [Fall(wall, kind) for kind in kinds],
                )

    def _doubted_deaths(self) -> Iterator[tuple[str, str, list[Fall]]]:
        snapshot, rel, withdrawal = self._snapshot, self._words.rel, self._words.status.retracted
        withdrawn, doubted = retracted(snapshot), shaky(snapshot)
        if not doubted:
            return
        bases = [
            (to, "the experiment", source)
            for source, _, to in snapshot.links([rel.tests], sources=doubted)
        ]
        for link in snapshot.links([rel.killed, rel.derived], targets=doubted):
            bases.append(
                (link.source, "its gate" if link.rel == rel.killed else "its source", link.to)
            )
        dead = snapshot.statuses(
            Filter(ids={base[0] for base in bases}, statuses=[self._words.status.dead])
        )
        for node_id, role, basis in bases:
            if node_id in dead and basis in withdrawn:
                yield node_id, f"{role} {basis} was retracted", [Fall(basis, withdrawal)]
            elif node_id in dead:
                yield node_id, f"{role} {basis} is in question", self._falls_on(basis, node_id)

    def _falls_on(self, basis: str, node_id: str) -> list[Fall]:
        """One fall is enough, unless it may turn out not to count."""
        grounds, first = self._explainer.grounds, in_question(self._snapshot)[basis]
        if first != node_id and not grounds.despite.get(node_id):
            return [Fall(first, kind) for kind in grounds.fallen[first]]
        return [Fall(chain.fallen, chain.kind) for chain in self._explainer.chains(basis)]

    @functools.cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self._snapshot)
