"""The verb `restore`: bringing back a hidden record."""

from __future__ import annotations

from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.edges import remove_edges, rewrite_edge
from knoten.features.entities.editing import require_editable
from knoten.features.entities.records import Edge, Records
from knoten.features.entities.rows import Json, Space
from knoten.model.node import DELETED
from knoten.model.times import timestamp


@operation("restore", writes=True)
def restore(call: Call, id: str, *, kind: str | None = None, **space: Unpack[Space]) -> Json:
    """Undo a soft delete."""
    records, draft = Records(call, **space), Draft(call, dry_run=False)
    record = require_editable(records, id, kind, deleted=True)
    if not record.is_deleted:
        raise InvalidInput(f"'{id}' is not deleted")
    if isinstance(record, Edge):
        record = rewrite_edge(draft, record, {}, timestamp(call.workspace.tick()))
    else:
        edges = (edge for edge in records.written_in(record) if edge.leads_to_a_node)
        orphans = [edge for edge in edges if not records.snapshot.resolve(edge.to)]
        call.notes += [f"Its edge to {edge.to}, which is gone, was dropped." for edge in orphans]
        remove_edges(records, draft, orphans, cascade=False)
        draft.edit(record).frontmatter.delete(DELETED)
        record = draft.require(record.id)
    draft.land([id])
    return records.shape(record)
