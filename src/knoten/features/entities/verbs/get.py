"""The verb `get`: one record of any sort."""

from __future__ import annotations

from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.features.entities.events import find_event
from knoten.features.entities.proposals import find_proposal
from knoten.features.entities.records import Edge, Records, unknown
from knoten.features.entities.rows import Json, Viewpoint
from knoten.features.entities.substrates import EDGE
from knoten.model.node import Node


@operation("get")
def get(call: Call, id: str, *, include_deleted: bool = False, **where: Unpack[Viewpoint]) -> Json:
    """One entity, note, edge, event or proposal, or any other node."""
    records = Records(call, **where)
    record = records.node_or_edge(id, deleted=include_deleted)
    if isinstance(record, Node):
        return records.shape(record) | records.cautions(record)
    if record:
        return records.shape(record) | {"kind": EDGE, "annotations": _annotations(records, record)}
    if found := find_proposal(call, records, id) or find_event(records.snapshot, id):
        return found
    raise unknown(id)


def _annotations(records: Records, edge: Edge) -> list[Json]:
    """The notes about an edge."""
    return [
        records.shape(remark.holder) | {"annotation_edge_id": records.uuid(remark)}
        for remark in records.live(records.remarks_on(records.uuid(edge)))
    ]
