"""The verb `update`: changes to an entity, a note or an edge."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.edges import check_pair, edge_attributes, existing_edge, rewrite_edge
from knoten.features.entities.editing import require_editable, split_values, write_over
from knoten.features.entities.records import Edge, Records
from knoten.features.entities.rows import Json, Space
from knoten.model.entity_text import NameAndText
from knoten.model.identity import UUID_KEY
from knoten.model.times import timestamp
from knoten.text.values import Value

KEEP: Any = ...
"""The default of an argument for which null means to clear it."""

_EDGE_FIELDS = ("relation", "weight", "properties")


@operation("update", writes=True)
def update(
    call: Call,
    id: str,
    *,
    kind: str | None = None,
    name: str | None = KEEP,
    description: str | None = KEEP,
    content: str | None = KEEP,
    entity_type: str | None = KEEP,
    tags: Sequence[str] | None = KEEP,
    properties: Mapping[str, Value] | None = KEEP,
    salience: float | None = KEEP,
    decay_factor: float | None = KEEP,
    relation: str = KEEP,
    weight: float = KEEP,
    **space: Unpack[Space],
) -> Json:
    """Change an entity, a note or an edge. Tags are replaced, properties merged, null clears."""
    arguments = dict(locals())
    given = {
        key: value
        for key, value in arguments.items()
        if value is not KEEP and key not in ("call", "id", "kind", "space")
    }
    records, draft = Records(call, **space), Draft(call, dry_run=False)
    record, now = require_editable(records, id, kind), timestamp(call.workspace.tick())
    if not given:
        raise InvalidInput("there is nothing to change")
    if isinstance(record, Edge):
        edge = _update_edge(records, draft, record, given, now)
        draft.land([edge.holder.id])
        return records.shape(edge)
    wording, fields = split_values(records.config.kinds[record.type], given, NameAndText.of(record))
    if given.get("properties") is not None:
        fields["properties"] = record.mapping("properties") | fields["properties"]
    write_over(draft, record, wording, fields, now)
    draft.land([record.id])
    return records.shape(draft.require(record.id))


def _update_edge(records: Records, draft: Draft, edge: Edge, given: Json, now: str) -> Edge:
    for key in given:
        if key not in _EDGE_FIELDS:
            raise InvalidInput(f"an edge has no {key}", hint=f"It has: {', '.join(_EDGE_FIELDS)}.")
    rel = records.relation(given.get("relation", edge.rel))
    target = next(iter(records.load([edge.to])), None)
    changes: dict[str, Value] = {}
    if rel != edge.rel:
        if target is None:
            raise InvalidInput(f"only {edge.rel} can lead to an edge or an event")
        check_pair(records, edge.holder, rel, target)
        if duplicate := existing_edge(records, edge.holder, rel, target):
            raise InvalidInput(f"that edge exists already, as {records.uuid(duplicate)}")
        changes = {"rel": rel, UUID_KEY: records.uuid(edge)}
    metadata = dict(given.get("properties", edge.raw.get("metadata")) or {})
    weight = given.get("weight", edge.weight)
    changes |= edge_attributes(records, edge.holder, rel, target, weight, metadata)
    return rewrite_edge(draft, edge, changes, now)
