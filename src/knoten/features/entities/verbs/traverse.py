"""The verb `traverse`: all that some records lead to, breadth first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.records import Edge, Records
from knoten.features.entities.rows import Json, Viewpoint
from knoten.features.entities.spelling import BOTH
from knoten.features.entities.walk import MOST_NODES, Walker, brief, find_start
from knoten.model.identity import uuid_of
from knoten.model.node import Node

_MOST_ROOTS, _DEEPEST = 100, 10


class _Visit(NamedTuple):
    """A node, and how the walk first came to it."""

    node: Node
    depth: int = 0
    via: Edge | None = None
    weight: float = 0.0
    """The sum over the edges from the root."""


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
    _check_range("the number of roots", len(roots), _MOST_ROOTS)
    _check_range("max_depth", max_depth, _DEEPEST)
    _check_range("limit", limit, MOST_NODES)
    records = Records(call, **where)
    walker = Walker(records, direction, relations, min_weight)
    starts = [find_start(call, records, name) for name in roots]
    distinct_roots = {node.id: node for node in starts if node}
    walks = []
    for root in distinct_roots.values():
        visits = _breadth_first(walker, root, max_depth, limit)
        shown = visits[1 : limit + 1]
        if include_roots:
            shown.insert(0, visits[0])
        walks.append(
            {
                "root_id": uuid_of(root),
                "total_weight": max((visit.weight for visit in shown), default=0.0),
                "nodes": [_row(records, visit, include_properties) for visit in shown],
                "truncated": len(visits) > limit + 1,
            }
        )
    return walks


def _check_range(what: str, value: int, most: int) -> None:
    if not 0 <= value <= most:
        raise InvalidInput(f"{what} must be from 0 to {most}, and not {value}")


def _breadth_first(walker: Walker, root: Node, max_depth: int, limit: int) -> list[_Visit]:
    """The root and what it leads to. The walk ends once it has found more than `limit` others."""
    visits, seen = [_Visit(root)], {root.id}
    for visit in visits:  # the list grows as it is walked
        if visit.depth >= max_depth or len(visits) > limit + 1:
            break
        for edge, neighbor, _ in walker.steps(visit.node):
            if neighbor.id not in seen:
                seen.add(neighbor.id)
                visits.append(_Visit(neighbor, visit.depth + 1, edge, visit.weight + edge.weight))
    return visits


def _row(records: Records, visit: _Visit, include_properties: bool) -> Json:
    via_edge = records.uuid(visit.via) if visit.via else None
    row = {**brief(records, visit.node), "depth": visit.depth, "via_edge": via_edge}
    if include_properties:
        row["properties"] = records.shape(visit.node)["properties"]
    return row
