"""The verb `create`: new entities and notes."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from typing import Unpack

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.json_schema import checked
from knoten.engine.operation import operation
from knoten.errors import InvalidInput, KnotenError
from knoten.features.entities.bulk import bulk_answer, check_bulk, numbered, run_each
from knoten.features.entities.editing import is_empty, split_values
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Space
from knoten.features.entities.spelling import parse_kinds
from knoten.features.entities.text_search import hit_summary, text_hits
from knoten.features.entities.verbs.link import link, link_one
from knoten.model.entity_text import LOCAL, UNTITLED, NameAndText
from knoten.model.identity import UUID_KEY
from knoten.model.names import slug
from knoten.model.node import Node
from knoten.model.packs import Kind
from knoten.model.times import timestamp
from knoten.model.vocabulary import ENTITY, NOTE
from knoten.text.values import Value
from knoten.text.yaml_write import node_file

_SLUG_LENGTH = 48
_MOST_SIMILAR = 5


@operation("create", writes=True)
def create(
    call: Call,
    kind: str | None = None,
    name: str | None = None,
    *,
    entity_kind: str | None = None,
    note_kind: str | None = None,
    description: str | None = None,
    content: str | None = None,
    entity_type: str | None = None,
    tags: Sequence[str] = (),
    properties: Mapping[str, Value] | None = None,
    salience: float | None = None,
    decay_factor: float | None = None,
    annotates: Sequence[str] = (),
    edges: Sequence[Json] = (),
    skip_dedup_check: bool = False,
    items: Sequence[Json] | None = None,
    atomic: bool = True,
    verbose: bool = False,
    **space: Unpack[Space],
) -> Json:
    """Make an entity or a note, with `edges` from it. `items` takes up to 1,000 at once."""
    given: Json = {
        "kind": kind,
        "entity_kind": entity_kind,
        "note_kind": note_kind,
        "name": name,
        "description": description,
        "content": content,
        "entity_type": entity_type,
        "tags": tags,
        "properties": properties,
        "salience": salience,
        "decay_factor": decay_factor,
    }
    if items is not None:
        check_bulk("items", items, given | {"kind": None, "annotates": annotates, "edges": edges})
        if kind:
            items = [{"kind": kind, **item} for item in items]
        return _create_many(call, items, space, atomic, verbose)
    if kind is None:
        raise InvalidInput("create needs a kind, or else items")
    records = Records(call, **space)
    similar = [] if skip_dedup_check or content is not None else _similar(records, name or "")
    if annotates or edges:
        created = _create_with_edges(call, records, {**given, **space}, annotates, edges)
    else:
        created = _create_one.function(call, **given, **space)
    if similar:
        created["similar_existing"] = similar
    return created


@operation("create", writes=True)
def _create_one(
    call: Call,
    kind: str,
    entity_kind: str | None = None,
    note_kind: str | None = None,
    name: str | None = None,
    description: str | None = None,
    content: str | None = None,
    entity_type: str | None = None,
    tags: Sequence[str] = (),
    properties: Mapping[str, Value] | None = None,
    salience: float | None = None,
    decay_factor: float | None = None,
    namespace: str = LOCAL,
) -> Json:
    """Makes one record. Its signature is what each of `items` is checked against."""
    given = {key: value for key, value in locals().items() if key != "call"}
    records, draft = Records(call), Draft(call, dry_run=False)
    node = _draft_record(call, draft, given)
    draft.land([node.id])
    return records.shape(node)


def _create_many(
    call: Call, items: Sequence[Json], space: Space, atomic: bool, verbose: bool
) -> Json:
    list_as = "entities" if verbose else None
    if not atomic:
        return run_each(call, _create_one, items, space, atomic=False, list_as=list_as)
    records, draft = Records(call), Draft(call, dry_run=False)
    nodes = []
    for index, item in enumerate(items):
        with numbered("item", index):
            nodes.append(_draft_record(call, draft, checked(_create_one, {**space, **item})))
    draft.land([node.id for node in nodes])
    return bulk_answer([records.shape(node) for node in nodes], list_as)


def _create_with_edges(
    call: Call, records: Records, given: Json, annotates: Sequence[str], edges: Sequence[Json]
) -> Json:
    """Makes a record together with what it annotates, and then each of its other edges."""
    batch = Batch(call)
    with batch.atomically():
        created = batch.run(_create_one, **given)
        for target in annotates:
            relation = records.roles["annotates"]
            batch.run(link, source_id=created["node"], target_id=target, relation=relation)
    if edges:
        created |= _link_from(batch, created["node"], edges)
    return created


def _link_from(batch: Batch, source: str, edges: Sequence[Json]) -> Json:
    """Makes edges from one node. Each that fails is reported, and stops no other."""
    created, errors = [], []
    for index, edge in enumerate(edges):
        try:
            created.append(batch.run(link_one, **checked(link_one, {**edge, "source_id": source})))
        except KnotenError as error:
            if batch.is_atomic:
                raise
            about = {key: edge.get(key) for key in ("relation", "target_id")}
            errors.append({"index": index, **about, "error": error.with_hint()})
    return {"edges": created, "edge_errors": errors}


def _draft_record(call: Call, draft: Draft, given: Json) -> Node:
    """Adds the file of a new entity or note to the draft."""
    values = {key: value for key, value in given.items() if value is not None}
    kind_words = [values.pop(key, None) for key in ("kind", "entity_kind", "note_kind")]
    kind, *other_kinds = parse_kinds(draft.config, *kind_words)
    if other_kinds and kind.substrate == ENTITY:
        raise InvalidInput("an entity needs its entity_kind")
    namespace = values.pop("namespace", LOCAL)
    wording, fields = split_values(kind, values, NameAndText(None, ""))
    if kind.substrate == NOTE and "content" not in values:
        raise InvalidInput("a note needs its content")
    identity = str(uuid.uuid4())
    node_id = _unused_id(draft, kind, wording, identity)
    frontmatter: Json = {
        "type": kind.type,
        UUID_KEY: identity,
        "created": timestamp(call.workspace.tick()),
        "namespace": None if namespace == LOCAL else namespace,
        UNTITLED: wording.needs_marking or None,
        **fields,
    }
    filled = {key: value for key, value in frontmatter.items() if not is_empty(value)}
    draft.create(node_id, node_file(filled, wording.body))
    return draft.require(node_id)


def _unused_id(draft: Draft, kind: Kind, wording: NameAndText, identity: str) -> str:
    """An id such as `concept-lora-3f2a`, with as much of the UUID as makes it unique."""
    slugs = (slug(kind.type), slug(wording.name or wording.text, _SLUG_LENGTH))
    words = [word for word in slugs if word]
    ids = ("-".join([*words, identity[:length]]) for length in (4, 8, 36))
    return next(key for key in ids if not (draft.before.resolve(key) or draft.node(key)))


def _similar(records: Records, name: str) -> list[Json]:
    hits = text_hits(records, name, parse_kinds(records.config, ENTITY), _MOST_SIMILAR)
    return [hit_summary(hit) for hit in hits]
