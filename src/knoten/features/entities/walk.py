"""Following edges."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.records import Edge, Records, unknown
from knoten.features.entities.rows import Json, Rows, Viewpoint
from knoten.features.entities.search import found_by
from knoten.features.entities.words import BOTH, IN, OUT, direction_meant, kinds_meant
from knoten.model.identity import as_prefix, uuid_of
from knoten.model.node import Node
from knoten.model.things import Wording
from knoten.model.vocabulary import ENTITY, NOTE

_MOST_ROOTS, _DEEPEST, _MOST_NODES, _MOST_STEPS = 100, 10, 1000, 100_000
_WHOLE_UUID = 36


class _Step(NamedTuple):
    edge: Edge
    there: Node
    direction: str


class _Walker:
    def __init__(
        self,
        records: Records,
        direction: str,
        relations: Sequence[str] | None,
        min_weight: float = 0,
    ) -> None:
        self._records = records
        self._direction = direction_meant(direction)
        self._relations = records.relations(relations)
        self._min_weight = min_weight
        self._taken = 0

    def steps(self, node: Node) -> list[_Step]:
        """The heaviest first. A symmetric edge leads both ways."""
        records, steps = self._records, []
        edges = records.live(records.touching(node))
        if (taken := self._taken + len(edges)) > _MOST_STEPS:
            raise InvalidInput(f"the walk is longer than {_MOST_STEPS:,} edges", hint="Narrow it.")
        self._taken = taken
        for edge in (
            edge for edge in edges if edge.leads_to_a_node and edge.weight >= self._min_weight
        ):
            way = (
                BOTH if records.is_symmetric(edge.rel) else OUT if edge.holder.id == node.id else IN
            )
            (there,) = records.load([edge.to if edge.holder.id == node.id else edge.holder.id])
            wanted = BOTH in (way, self._direction) or way == self._direction
            if wanted and (self._relations is None or edge.rel in self._relations):
                steps.append(_Step(edge, there, way))
        return sorted(steps, key=lambda step: (-step.edge.weight, uuid_of(step.there)))


def _start(call: Call, records: Records, name: str) -> Node | None:
    """A whole UUID that is unknown has no edges. Any other unknown name is a slip."""
    if node := records.find(name):
        return node
    if len(as_prefix(name) or "") < _WHOLE_UUID:
        raise unknown(name)
    call.notes.append(f"There is no record {name}.")
    return None


def _brief(records: Records, node: Node) -> Json:
    return {
        "id": uuid_of(node),
        "node": node.id,
        "name": records.name(node),
        "kind": records.kind(node),
        **records.cautions(node),
    }


@operation("neighbors")
def neighbors(
    call: Call,
    node_id: str | None = None,
    *,
    id: str | None = None,
    direction: str = BOTH,
    relations: Sequence[str] | None = None,
    min_weight: float = 0,
    limit: int = _MOST_NODES,
    include_entity_type: bool = False,
    **where: Unpack[Viewpoint],
) -> Rows:
    """The records one edge away, the heaviest edge first."""
    if (node_id is None) == (id is None):
        raise InvalidInput("neighbors needs node_id, or else id")
    records = Records(call, **where)
    walker = _Walker(records, direction, relations, min_weight)
    if not (origin := _start(call, records, node_id or id or "")):
        return Rows([], 0)

    def row(step: _Step) -> Json:
        edge = records.shape(step.edge)
        told = {"origin_id": uuid_of(origin), **_brief(records, step.there), "edge_id": edge["id"]}
        told |= {key: edge[key] for key in ("relation", "weight", "source_id", "target_id")}
        return told | (
            {"entity_type": step.there.fields.get("entity_type")} if include_entity_type else {}
        )

    steps = walker.steps(origin)
    return Rows(map(row, steps[: max(0, limit)]), len(steps))


@operation("traverse")
def traverse(
    call: Call,
    roots: Sequence[str],
    *,
    max_depth: int = 3,
    direction: str = BOTH,
    relations: Sequence[str] | None = None,
    min_weight: float = 0,
    limit: int = 100,
    include_roots: bool = True,
    include_properties: bool = False,
    **where: Unpack[Viewpoint],
) -> list[Json]:
    """What each root leads to, breadth first. `total_weight` is that of its heaviest way out."""
    bounds = {"the number of roots": (len(roots), _MOST_ROOTS), "max_depth": (max_depth, _DEEPEST)}
    for what, (value, most) in (bounds | {"limit": (limit, _MOST_NODES)}).items():
        if not 0 <= value <= most:
            raise InvalidInput(f"{what} must be from 0 to {most}, and not {value}")
    records, walks = Records(call, **where), []
    walker = _Walker(records, direction, relations, min_weight)
    for root in {n.id: n for name in roots if (n := _start(call, records, name))}.values():
        reached: list[tuple[Node, int, Edge | None, float]] = [(root, 0, None, 0.0)]
        seen = {root.id}
        for node, depth, _, weight in reached:
            for edge, there, _ in (
                walker.steps(node) if depth < max_depth and len(seen) <= limit + 1 else ()
            ):
                if there.id not in seen:
                    seen.add(there.id)
                    reached.append((there, depth + 1, edge, weight + edge.weight))
        shown = reached[not include_roots : limit + 1]
        nodes = [
            {**_brief(records, node), "depth": depth, "via_edge": edge and records.uuid(edge)}
            | ({"properties": records.shape(node)["properties"]} if include_properties else {})
            for node, depth, edge, _ in shown
        ]
        heaviest = max((weight for *_, weight in shown), default=0.0)
        walks.append(
            {
                "root_id": uuid_of(root),
                "total_weight": heaviest,
                "nodes": nodes,
                "truncated": len(seen) > limit + 1,
            }
        )
    return walks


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
    hits = found_by(
        records, query or "", kinds_meant(records.config, ENTITY), _clamped(limit, 1, 20)
    )
    anchors = {
        node.id: node for node in (*map(records.require, entity_ids), *(hit[0] for hit in hits))
    }
    around = _Surroundings(
        records, _Walker(records, direction, relations), anchors, _clamped(fanout, 1, 50)
    )
    room, told, dropped = _clamped(budget, 256, 65536), [], {"anchors": 0, "neighbors": 0}

    def fits(record: Json, counted_as: str) -> bool:
        nonlocal room
        room -= len(json.dumps(record, ensure_ascii=False, separators=(",", ":")))
        dropped[counted_as] += room < 0
        return room >= 0

    for anchor in anchors.values():
        shape = records.shape(anchor)
        entity = {
            key: shape.get(key)
            for key in ("id", "node", "name", "kind", "description", "properties")
        } | records.cautions(anchor)
        listed = fits(entity, "anchors")
        near = [each for each in around.of(anchor, _clamped(hops, 0, 2)) if fits(each, "neighbors")]
        told += [{"entity": entity, "neighbors": near}] * listed
    stage = "budget" if room < 0 else "fanout" if around.beyond_fanout else None
    dropped["neighbors"] += len(around.beyond_fanout)
    return {"anchors": told, "truncated": stage is not None, "dropped": {**dropped, "stage": stage}}


class _Surroundings:
    """Each entity is told once, under the first anchor to reach it."""

    def __init__(
        self, records: Records, walker: _Walker, anchors: dict[str, Node], fanout: int
    ) -> None:
        self._records = records
        self._walker = walker
        self._fanout = fanout
        self._seen = set(anchors)
        self.beyond_fanout: set[str] = set()

    def of(self, anchor: Node, hops: int) -> Iterator[Json]:
        edge = [anchor]
        for hop in range(1, hops + 1):
            found = [(parent, step) for parent in edge for step in self._fresh(parent)]
            found.sort(key=lambda pair: (-pair[1].edge.weight, uuid_of(pair[1].there)))
            for parent, (link, there, direction) in found:
                told = {
                    **_brief(self._records, there),
                    "description": Wording.of(there).text or None,
                }
                told |= {"relation": link.rel, "direction": direction, "weight": link.weight}
                yield told | {"hop": hop, "via": None if hop == 1 else uuid_of(parent)}
            edge = [step.there for _, step in found]

    def _fresh(self, node: Node) -> list[_Step]:
        fresh: dict[str, _Step] = {}
        for step in self._walker.steps(node):
            if step.there.id not in self._seen and self._records.substrate(step.there) != NOTE:
                fresh.setdefault(step.there.id, step)
        taken = list(fresh)[: self._fanout]
        self._seen.update(taken)
        self.beyond_fanout = {*self.beyond_fanout, *fresh}.difference(taken)
        return [fresh[key] for key in taken]


def _clamped(value: int, least: int, most: int) -> int:
    return max(least, min(value, most))
