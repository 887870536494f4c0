"""Making edges."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Unpack

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.json_schema import checked
from knoten.engine.operation import operation
from knoten.errors import InvalidInput, KnotenError
from knoten.features.entities.bulk import check_bulk, each_item
from knoten.features.entities.log import find_event
from knoten.features.entities.records import LINKS, REMARKS, Edge, Records, unknown
from knoten.features.entities.rows import Json, Space
from knoten.features.entities.words import one_of
from knoten.model.identity import uuid_of
from knoten.model.node import Node
from knoten.model.times import timestamp
from knoten.model.vocabulary import NOTE
from knoten.rules.pairs import fraction_fault, pair_fault
from knoten.text.values import Value, as_text, same

DEPENDENCY_KIND = "dependency_kind"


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
        single: Json = {"source_id": source_id, "target_id": target_id, "relation": relation}
        single |= {"metadata": metadata, DEPENDENCY_KIND: dependency_kind}
        check_bulk("links", links, single | {"weight": None if weight == 1 else weight})
        return each_item(call, _link, links, space, atomic, "edges" * verbose)
    if not (source_id and target_id and relation):
        raise InvalidInput("link needs source_id, target_id and relation, or else links")
    return _link.function(
        call, source_id, target_id, relation, weight, metadata, dependency_kind, **space
    )


@operation("link", writes=True)
def _link(
    call: Call,
    source_id: str,
    target_id: str,
    relation: str,
    weight: float = 1.0,
    metadata: Mapping[str, Value] | None = None,
    dependency_kind: str | None = None,
    **space: Unpack[Space],
) -> Json:
    records, draft = Records(call, **space), Draft(call, dry_run=False)
    rel, source = records.relation(relation), records.require(source_id)
    target = _target(records, source, rel, target_id)
    if isinstance(target, Node) and records.is_symmetric(rel) and uuid_of(target) < uuid_of(source):
        source, target = target, source
    given = dict(metadata or {}) | ({DEPENDENCY_KIND: dependency_kind} if dependency_kind else {})
    traits = edge_traits(records, source, rel, target, weight, given)
    now = timestamp(call.workspace.tick())
    if old := existing(records, source, rel, target):
        edge = rewrite(draft, old, traits, now)
    else:
        to: dict[str, Value] = {"to": target.id} if isinstance(target, Node) else dict(target)
        edge = add_edge(draft, source, {"rel": rel, **to, **without_nulls(traits), "created": now})
    draft.land([edge.holder.id])
    return records.shape(edge)


def _target(records: Records, source: Node, rel: str, name: str) -> Node | dict[str, str]:
    """A node, or what stands in a link to an edge or an event."""
    if rel != records.roles["annotates"] or records.substrate(source) != NOTE:
        target = records.require(name)
    elif isinstance(found := records.node_or_edge(name), Node):
        target = found
    elif found:
        return {"to": records.uuid(found), "about": "edge"}
    elif event := find_event(records, name):
        return {"to": event["id"], "about": "event"}
    else:
        raise unknown(name)
    check_pair(records, source, rel, target)
    return target


def check_pair(records: Records, source: Node, rel: str, target: Node) -> None:
    if fault := pair_fault(records.config, rel, source.head, target.head):
        raise InvalidInput(fault)


def edge_traits(
    records: Records,
    source: Node,
    rel: str,
    target: object,
    weight: float,
    metadata: dict[str, Value],
) -> dict[str, Value]:
    """A link's further keys. None stands for one that is not written."""
    if fault := fraction_fault("weight", weight):
        raise InvalidInput(fault)
    roles = records.roles
    if DEPENDENCY_KIND in metadata:
        if rel != roles["depends_on"]:
            raise InvalidInput(f"{DEPENDENCY_KIND} belongs to {roles['depends_on']} alone")
        named = as_text(metadata[DEPENDENCY_KIND])
        metadata[DEPENDENCY_KIND] = one_of(named, DEPENDENCY_KIND, roles["dependency_kinds"])
    elif rel == roles["depends_on"] and isinstance(target, Node):
        usual = roles["usual_dependency_kinds"].get(source.type, {}).get(target.type)
        metadata |= {DEPENDENCY_KIND: usual} if usual else {}
    return {"weight": None if weight == 1 else weight, "metadata": metadata or None}


def existing(
    records: Records, source: Node, rel: str, target: Node | Mapping[str, str]
) -> Edge | None:
    """Deleted or not, and for a symmetric relation, in either file."""
    ways = [(source, target.id if isinstance(target, Node) else target["to"])]
    if isinstance(target, Node) and records.is_symmetric(rel):
        ways.append((target, source.id))
    edges = (e for node, to in ways for e in records.written_in(node) if (e.rel, e.to) == (rel, to))
    return next(edges, None)


def add_edge(draft: Draft, holder: Node, raw: dict[str, Value], to: str | None = None) -> Edge:
    place = REMARKS if raw.get("about") else LINKS
    draft.edit(holder).frontmatter.extend(place, [raw])
    return Edge(holder, (*place, -1), as_text(raw["rel"]), to or as_text(raw["to"]), raw)


def rewrite(draft: Draft, edge: Edge, changes: dict[str, Value], now: str) -> Edge:
    """A deleted edge comes back."""
    raw = without_nulls(edge.raw | changes | {"deleted": None})
    if same(raw, edge.raw):
        return edge
    raw["updated"] = now
    frontmatter = draft.edit(edge.holder).frontmatter
    if edge.is_deleted:
        frontmatter.delete(edge.place)
        return add_edge(draft, edge.holder, raw, edge.to)
    for key in raw | edge.raw:
        if key not in raw:
            frontmatter.delete((*edge.place, key))
        elif not same(raw[key], edge.raw.get(key)):
            frontmatter.set((*edge.place, key), raw[key])
    return edge._replace(rel=as_text(raw["rel"]), raw=raw)


def without_nulls(values: Mapping[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in values.items() if value is not None}


def link_from(batch: Batch, source: str, edges: Sequence[Json]) -> Json:
    """Each that fails is reported, and stops no other."""
    made, errors = [], []
    for index, edge in enumerate(edges):
        try:
            made.append(batch.run(_link, **checked(_link, {**edge, "source_id": source})))
        except KnotenError as error:
            if batch.is_atomic:
                raise
            about = {key: edge.get(key) for key in ("relation", "target_id")}
            errors.append({"index": index, **about, "error": error.with_hint()})
    return {"edges": made, "edge_errors": errors}
