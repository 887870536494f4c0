"""The verb `context`: some entities and their surroundings, cut to fit a prompt."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Viewpoint
from knoten.features.entities.spelling import BOTH, parse_kinds
from knoten.features.entities.text_search import text_hits
from knoten.features.entities.walk import Step, Walker, brief
from knoten.model.entity_text import NameAndText
from knoten.model.identity import uuid_of
from knoten.model.node import Node
from knoten.model.vocabulary import ENTITY, NOTE

_ANCHOR_KEYS = ("id", "node", "name", "kind", "description", "properties")


@operation("context")
def context(
    call: Call,
    query: str | None = None,
    *,
    entity_ids: Sequence[str] = (),
    hops: int = 1,
    budget: int = 4096,
    limit: int = 5,
    fanout: int = 10,
    relations: Sequence[str] | None = None,
    direction: str = BOTH,
    **where: Unpack[Viewpoint],
) -> Json:
    """Some entities and what surrounds them, in at most `budget` characters of JSON."""
    if not (query or entity_ids):
        raise InvalidInput("context needs a query, or entity_ids")
    records = Records(call, **where)
    anchors = _anchors(records, query or "", entity_ids, _clamped(limit, 1, 20))
    walker = Walker(records, direction, relations)
    surroundings = _Surroundings(records, walker, anchors, _clamped(fanout, 1, 50))
    room = _Budget(_clamped(budget, 256, 65536))
    listed = []
    for anchor in anchors:
        shape = records.shape(anchor)
        entity = {key: shape.get(key) for key in _ANCHOR_KEYS} | records.cautions(anchor)
        anchor_fits = room.spend(entity, "anchors")
        around = surroundings.of(anchor, _clamped(hops, 0, 2))
        neighbors = [row for row in around if room.spend(row, "neighbors")]
        if anchor_fits:
            listed.append({"entity": entity, "neighbors": neighbors})

    stage = None
    if room.is_exceeded:
        stage = "budget"
    elif surroundings.beyond_fanout:
        stage = "fanout"
    dropped = {
        "anchors": room.dropped["anchors"],
        "neighbors": room.dropped["neighbors"] + len(surroundings.beyond_fanout),
        "stage": stage,
    }
    return {"anchors": listed, "truncated": stage is not None, "dropped": dropped}


def _anchors(records: Records, query: str, entity_ids: Sequence[str], limit: int) -> list[Node]:
    """The entities that are named, and then those that the query finds, each one once."""
    hits = text_hits(records, query, parse_kinds(records.config, ENTITY), limit)
    nodes = [*map(records.require, entity_ids), *(hit.node for hit in hits)]
    return list({node.id: node for node in nodes}.values())


class _Budget:
    """Counts characters of JSON. Once a row does not fit, no later one does."""

    def __init__(self, characters: int) -> None:
        self._left = characters
        self.dropped: Counter[str] = Counter()

    @property
    def is_exceeded(self) -> bool:
        return self._left < 0

    def spend(self, row: Json, counted_as: str) -> bool:
        """Takes a row's length from the budget, and says whether the row fits."""
        self._left -= len(json.dumps(row, ensure_ascii=False, separators=(",", ":")))
        if self.is_exceeded:
            self.dropped[counted_as] += 1
        return not self.is_exceeded


class _Surroundings:
    """Finds the entities around anchors. Each is listed once, under the first to reach it."""

    def __init__(self, records: Records, walker: Walker, anchors: list[Node], fanout: int) -> None:
        self._records = records
        self._walker = walker
        self._fanout = fanout
        self._seen = {anchor.id for anchor in anchors}
        self.beyond_fanout: set[str] = set()

    def of(self, anchor: Node, hops: int) -> Iterator[Json]:
        parents = [anchor]
        for hop in range(1, hops + 1):
            found = [(parent, step) for parent in parents for step in self._new_steps(parent)]
            found.sort(key=lambda pair: pair[1].heaviest_first())
            for parent, step in found:
                yield {
                    **brief(self._records, step.neighbor),
                    "description": NameAndText.of(step.neighbor).text or None,
                    "relation": step.edge.rel,
                    "direction": step.direction,
                    "weight": step.edge.weight,
                    "hop": hop,
                    "via": None if hop == 1 else uuid_of(parent),
                }
            parents = [step.neighbor for _, step in found]

    def _new_steps(self, node: Node) -> list[Step]:
        """The heaviest steps to nodes not yet seen, up to the fanout. Notes are left out."""
        unseen: dict[str, Step] = {}
        for step in self._walker.steps(node):
            neighbor = step.neighbor
            if neighbor.id not in self._seen and self._records.substrate(neighbor) != NOTE:
                unseen.setdefault(neighbor.id, step)
        taken = list(unseen)[: self._fanout]
        self._seen.update(taken)
        self.beyond_fanout.update(unseen)
        self.beyond_fanout.difference_update(taken)
        return [unseen[key] for key in taken]


def _clamped(value: int, least: int, most: int) -> int:
    return max(least, min(value, most))
