"""The verb `neighbors`: the records one edge away."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Rows, Viewpoint
from knoten.features.entities.spelling import BOTH
from knoten.features.entities.walk import MOST_NODES, Step, Walker, brief, find_start
from knoten.model.identity import uuid_of
from knoten.model.node import Node


@operation("neighbors")
def neighbors(
    call: Call,
    node_id: str | None = None,
    *,
    id: str | None = None,
    direction: str = BOTH,
    relations: Sequence[str] | None = None,
    min_weight: float = 0,
    limit: int = MOST_NODES,
    include_entity_type: bool = False,
    **where: Unpack[Viewpoint],
) -> Rows:
    """The records one edge away, the heaviest edge first."""
    if (node_id is None) == (id is None):
        raise InvalidInput("neighbors needs node_id, or else id")
    records = Records(call, **where)
    walker = Walker(records, direction, relations, min_weight)
    origin = find_start(call, records, node_id or id or "")
    if origin is None:
        return Rows([], 0)
    steps = walker.steps(origin)
    shown = steps[: max(0, limit)]
    return Rows((_row(records, origin, step, include_entity_type) for step in shown), len(steps))


def _row(records: Records, origin: Node, step: Step, include_entity_type: bool) -> Json:
    edge = records.shape(step.edge)
    row = {"origin_id": uuid_of(origin), **brief(records, step.neighbor), "edge_id": edge["id"]}
    row |= {key: edge[key] for key in ("relation", "weight", "source_id", "target_id")}
    if include_entity_type:
        row["entity_type"] = step.neighbor.fields.get("entity_type")
    return row
