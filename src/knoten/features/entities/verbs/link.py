"""The verb `link`: new edges."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.bulk import check_bulk, run_each
from knoten.features.entities.edges import (
    DEPENDENCY_KIND,
    add_edge,
    check_pair,
    edge_attributes,
    existing_edge,
    rewrite_edge,
)
from knoten.features.entities.editing import without_nulls
from knoten.features.entities.events import find_event
from knoten.features.entities.records import Records, unknown
from knoten.features.entities.rows import Json, Space
from knoten.features.entities.substrates import EDGE, EVENT
from knoten.model.identity import uuid_of
from knoten.model.node import Node
from knoten.model.times import timestamp
from knoten.model.vocabulary import NOTE
from knoten.text.values import Value


@operation("link", writes=True)
def link(
    call: Call,
    source_id: str | None = None,
    target_id: str | None = None,
    relation: str | None = None,
    *,
    weight: float = 1.0,
    metadata: Mapping[str, Value] | None = None,
    dependency_kind: str | None = None,
    links: Sequence[Json] | None = None,
    atomic: bool = True,
    verbose: bool = False,
    **space: Unpack[Space],
) -> Json:
    """Make an edge, or replace its weight and metadata. `links` takes up to 1,000 at once."""
    if links is not None:
        single = {
            "source_id": source_id,
            "target_id": target_id,
            "relation": relation,
            "metadata": metadata,
            DEPENDENCY_KIND: dependency_kind,
            "weight": None if weight == 1 else weight,
        }
        check_bulk("links", links, single)
        list_as = "edges" if verbose else None
        return run_each(call, link_one, links, space, atomic=atomic, list_as=list_as)
    if not (source_id and target_id and relation):
        raise InvalidInput("link needs source_id, target_id and relation, or else links")
    return link_one.function(
        call, source_id, target_id, relation, weight, metadata, dependency_kind, **space
    )


@operation("link", writes=True)
def link_one(
    call: Call,
    source_id: str,
    target_id: str,
    relation: str,
    weight: float = 1.0,
    metadata: Mapping[str, Value] | None = None,
    dependency_kind: str | None = None,
    **space: Unpack[Space],
) -> Json:
    """Makes one edge. Its signature is what each of `links` is checked against."""
    records, draft = Records(call, **space), Draft(call, dry_run=False)
    rel, source = records.relation(relation), records.require(source_id)
    target = _target(records, source, rel, target_id)
    if isinstance(target, Node) and records.is_symmetric(rel) and uuid_of(target) < uuid_of(source):
        source, target = target, source
    all_metadata = dict(metadata or {})
    if dependency_kind:
        all_metadata[DEPENDENCY_KIND] = dependency_kind
    attributes = edge_attributes(records, source, rel, target, weight, all_metadata)
    now = timestamp(call.workspace.tick())
    if old := existing_edge(records, source, rel, target):
        edge = rewrite_edge(draft, old, attributes, now)
    else:
        to: dict[str, Value] = {"to": target.id} if isinstance(target, Node) else dict(target)
        raw = {"rel": rel, **to, **without_nulls(attributes), "created": now}
        edge = add_edge(draft, source, raw)
    draft.land([edge.holder.id])
    return records.shape(edge)


def _target(records: Records, source: Node, rel: str, name: str) -> Node | dict[str, str]:
    """The node to link to. For a note about an edge or an event, the keys that stand for that."""
    is_annotation = rel == records.roles["annotates"] and records.substrate(source) == NOTE
    found = records.node_or_edge(name) if is_annotation else records.require(name)
    if isinstance(found, Node):
        check_pair(records, source, rel, found)
        return found
    if found:
        return {"to": records.uuid(found), "about": EDGE}
    if event := find_event(records.snapshot, name):
        return {"to": event["id"], "about": EVENT}
    raise unknown(name)
