"""Updating, deleting and restoring records."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from knoten.analysis.doubt import in_question
from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.create import sorted_out
from knoten.features.entities.events import EDGE, NODE, ExtraHappenings, Happening
from knoten.features.entities.link import check_pair, edge_traits, existing, rewrite
from knoten.features.entities.records import UNLINKED, Edge, Records, unknown
from knoten.features.entities.rows import Json, Space
from knoten.features.entities.words import kinds_meant
from knoten.model.identity import UUID_KEY, uuid_of
from knoten.model.node import DELETED, Node
from knoten.model.things import UNTITLED, Wording
from knoten.model.times import timestamp
from knoten.model.violation import Refused
from knoten.rules.record import check_deletion
from knoten.text.values import Value, same

KEEP: Any = ...
"""The default of an argument for which null means to clear it."""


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
        k: v
        for k, v in arguments.items()
        if v is not KEEP and k not in ("call", "id", "kind", "space")
    }
    records, draft = Records(call, **space), Draft(call, dry_run=False)
    record, now = _record(records, id, kind), timestamp(call.workspace.tick())
    if not given:
        raise InvalidInput("there is nothing to change")
    if isinstance(record, Edge):
        edge = _update_edge(records, draft, record, given, now)
        draft.land([edge.holder.id])
        return records.shape(edge)
    wording, fields = sorted_out(records.config.kinds[record.type], given, Wording.of(record))
    if given.get("properties") is not None:
        fields["properties"] = record.mapping("properties") | fields["properties"]
    write_over(draft, record, wording, fields, now)
    draft.land([record.id])
    return records.shape(draft.require(record.id))


def write_over(draft: Draft, node: Node, wording: Wording, fields: Json, now: str) -> None:
    """A field whose value is empty is taken out."""
    editor = draft.edit(node)
    for key, value in (fields | {UNTITLED: wording.needs_marking or None}).items():
        old = node.fields.get(key)
        if value in (None, [], {}):
            if key in node.fields:
                editor.frontmatter.delete((key,))
        elif isinstance(old, dict) and isinstance(value, dict):
            for inner in (k for k in value if k not in old or not same(old[k], value[k])):
                editor.frontmatter.set((key, inner), value[inner])
        elif not same(old, value):
            editor.frontmatter.set((key,), value)
    if wording != Wording.of(node):
        editor.set_body(wording.body)
    draft.stamp(node.id, now)


def _update_edge(records: Records, draft: Draft, edge: Edge, given: Json, now: str) -> Edge:
    for key in given.keys() - {"relation", "weight", "properties"}:
        raise InvalidInput(f"an edge has no {key}", hint="It has: relation, weight, properties.")
    rel, target = records.relation(given.get("relation", edge.rel)), records.load([edge.to])
    changes: dict[str, Value] = {}
    if rel != edge.rel:
        if not target:
            raise InvalidInput(f"only {edge.rel} can lead to an edge or an event")
        check_pair(records, edge.holder, rel, target[0])
        if twin := existing(records, edge.holder, rel, target[0]):
            raise InvalidInput(f"that edge exists already, as {records.uuid(twin)}")
        changes = {"rel": rel, UUID_KEY: records.uuid(edge)}
    metadata = dict(given.get("properties", edge.raw.get("metadata")) or {})
    weight = given.get("weight", edge.weight)
    changes |= edge_traits(records, edge.holder, rel, next(iter(target), None), weight, metadata)
    return rewrite(draft, edge, changes, now)


@operation("delete", writes=True)
def delete(
    call: Call, id: str, *, kind: str | None = None, hard: bool = False, **space: Unpack[Space]
) -> Json:
    """Hide a record until `restore`, or with `hard`, remove it and every edge that touches it."""
    records, draft = Records(call, **space), Draft(call, dry_run=False)
    record, now = _record(records, id, kind, deleted=hard), timestamp(call.workspace.tick())
    if isinstance(record, Edge):
        remove_edges(records, draft, [record], cascade=hard)
        if not hard:
            draft.edit(record.holder).frontmatter.extend(UNLINKED, [record.raw | {"deleted": now}])
    elif hard:
        _remove(records, draft, record)
    else:
        draft.edit(record).frontmatter.set(DELETED, now)
    if isinstance(record, Node):
        _check_deletable(records, record)
    draft.land([id])
    return {"deleted": True, "id": id, "kind": kind}


def _check_deletable(records: Records, node: Node) -> None:
    """Neither a verdict nor the way by which doubt reaches other nodes may go out of sight."""
    snapshot, words = records.snapshot, records.config.words
    for found in check_deletion(node, words):
        found.message = "It has a verdict or results, which stay on record. Retract it instead."
        raise Refused.because(node.id, [found], "Nothing was written.")
    if fallen := in_question(snapshot).get(node.id):
        links = snapshot.links(words.relations_that("carries"), targets=[node.id])
        for citer in (link.source for link in links if link.source in in_question(snapshot)):
            hint = (
                f"Settle that first: knoten update {shlex.quote(node.id)} "
                f"--despite {shlex.quote(fallen)}=REASON"
            )
            raise InvalidInput(f"the fall of {fallen} reaches {citer} through it", hint=hint)


def _remove(records: Records, draft: Draft, node: Node) -> None:
    edges, lost = records.touching(node), defaultdict(list)
    for claim in (edge.holder for edge in edges if records.substrate(edge.holder) == NODE):
        hint = "Retract it instead, or first remove that link with knoten.update."
        raise InvalidInput(f"'{claim.id}' links to it, and would lose that record", hint=hint)
    for edge in (edge for edge in edges if edge.rel in records.roles["losses"]):
        lost[edge.rel].append(records.shape(edge))
    for rel, shapes in lost.items():
        warning = {"severity": "warning", "warning": records.roles["losses"][rel], "relation": rel}
        warning |= {"deleted_id": uuid_of(node), "edge_count": len(shapes), "edges": shapes}
        draft.kept(ExtraHappenings).append(
            Happening("audit", records.substrate(node), uuid_of(node), warning)
        )
    remove_edges(records, draft, edges, cascade=True)
    for path in (draft.before.attachment(node, name) for name in node.attachments):
        draft.put(path, None)
    draft.remove(node)


def remove_edges(records: Records, draft: Draft, edges: Iterable[Edge], *, cascade: bool) -> None:
    """With `cascade`, the edges that annotate them go too."""
    doomed = list(edges)
    if cascade:
        doomed += [remark for edge in doomed for remark in records.remarks_on(records.uuid(edge))]
    places = {(edge.holder.id, edge.place): edge for edge in doomed}
    for key in sorted(places, reverse=True):  # from the end of each list
        draft.edit(places[key].holder).frontmatter.delete(places[key].place)


@operation("restore", writes=True)
def restore(call: Call, id: str, *, kind: str | None = None, **space: Unpack[Space]) -> Json:
    """Undo a soft delete."""
    records, draft = Records(call, **space), Draft(call, dry_run=False)
    record = _record(records, id, kind, deleted=True)
    if not record.is_deleted:
        raise InvalidInput(f"'{id}' is not deleted")
    if isinstance(record, Edge):
        record = rewrite(draft, record, {}, timestamp(call.workspace.tick()))
    else:
        ends = (edge for edge in records.written_in(record) if edge.leads_to_a_node)
        orphans = [edge for edge in ends if not records.snapshot.resolve(edge.to)]
        call.notes += [f"Its edge to {edge.to}, which is gone, was dropped." for edge in orphans]
        remove_edges(records, draft, orphans, cascade=False)
        draft.edit(record).frontmatter.delete(DELETED)
        record = draft.require(record.id)
    draft.land([id])
    return records.shape(record)


def _record(records: Records, name: str, kind: str | None, *, deleted: bool = False) -> Node | Edge:
    if (record := records.node_or_edge(name, deleted=deleted)) is None:
        raise unknown(name)
    if isinstance(record, Node):
        check_kind(records, record, kind)
    elif kind not in (None, EDGE):
        raise InvalidInput(f"'{name}' is an edge, and no {kind}")
    return record


def check_kind(records: Records, node: Node, kind: str | None) -> None:
    if records.substrate(node) == NODE:
        hint = "Change it with knoten.update, which can retract it too."
        raise InvalidInput(f"'{node.id}' is of type {node.type}, and no entity or note", hint=hint)
    if kind and (
        kind == EDGE or all(k.type != node.type for k in kinds_meant(records.config, kind))
    ):
        raise InvalidInput(f"'{node.id}' is of kind {records.kind(node)}, and not {kind}")
