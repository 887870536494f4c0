"""Making entities and notes."""

from __future__ import annotations

import uuid
from collections.abc import Mapping, Sequence
from typing import Unpack

from knoten.engine.batch import Batch
from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.json_schema import checked
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.bulk import check_bulk, counters, each_item, numbered
from knoten.features.entities.link import link, link_from, without_nulls
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Space
from knoten.features.entities.search import found_by
from knoten.features.entities.words import kinds_meant, one_of
from knoten.model.identity import UUID_KEY, uuid_of
from knoten.model.names import slug
from knoten.model.node import Node
from knoten.model.packs import Kind
from knoten.model.things import LOCAL, UNTITLED, Wording
from knoten.model.times import timestamp
from knoten.model.vocabulary import ENTITY, NOTE
from knoten.text.values import Value
from knoten.text.yaml_write import node_file

FIELDS = {
    ENTITY: ("name", "description", "entity_type", "tags", "properties"),
    NOTE: ("name", "content", "salience", "decay_factor", "tags", "properties"),
}

_SLUG_LENGTH = 48
_SIMILAR = 5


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
    given: Json = {"kind": kind, "entity_kind": entity_kind, "note_kind": note_kind, "name": name}
    given |= {"description": description, "content": content, "entity_type": entity_type}
    given |= {
        "tags": tags,
        "properties": properties,
        "salience": salience,
        "decay_factor": decay_factor,
    }
    if items is not None:
        check_bulk("items", items, given | {"kind": None, "annotates": annotates, "edges": edges})
        return _create_many(
            call,
            [{"kind": kind, **item} if kind else item for item in items],
            space,
            atomic,
            verbose,
        )
    if kind is None:
        raise InvalidInput("create needs a kind, or else items")
    records = Records(call, **space)
    similar = _similar(records, name or "") if not skip_dedup_check and content is None else []
    if not (annotates or edges):
        made = _create_one.function(call, **given, **space)
    else:
        batch = Batch(call)
        with batch.as_one():
            made = batch.run(_create_one, **given, **space)
            for target in annotates:
                batch.run(
                    link,
                    source_id=made["node"],
                    target_id=target,
                    relation=records.roles["annotates"],
                )
        made |= link_from(batch, made["node"], edges) if edges else {}
    return made | ({"similar_existing": similar} if similar else {})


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
    given = {key: value for key, value in locals().items() if key != "call"}
    records, draft = Records(call), Draft(call, dry_run=False)
    node = _draft_record(call, draft, given)
    draft.land([node.id])
    return records.shape(node)


def _create_many(call: Call, items: list[Json], space: Space, atomic: bool, verbose: bool) -> Json:
    if not atomic:
        return each_item(call, _create_one, items, space, atomic, "entities" * verbose)
    records, draft, nodes = Records(call), Draft(call, dry_run=False), []
    for index, item in enumerate(items):
        with numbered("item", index):
            nodes.append(_draft_record(call, draft, checked(_create_one, {**space, **item})))
    draft.land([node.id for node in nodes])
    return counters([records.shape(node) for node in nodes], "entities" * verbose)


def _draft_record(call: Call, draft: Draft, given: Json) -> Node:
    values = {key: value for key, value in given.items() if value is not None}
    named = [values.pop(key, None) for key in ("kind", "entity_kind", "note_kind")]
    kind, *others = kinds_meant(draft.config, *named)
    if others and kind.substrate == ENTITY:
        raise InvalidInput("an entity needs its entity_kind")
    namespace = values.pop("namespace", LOCAL)
    wording, fields = sorted_out(kind, values, Wording(None, ""))
    if kind.substrate == NOTE and "content" not in values:
        raise InvalidInput("a note needs its content")
    identity = str(uuid.uuid4())
    words = slug(wording.name or wording.text, _SLUG_LENGTH)
    ids = ("-".join(filter(None, [slug(kind.type), words, identity[:size]])) for size in (4, 8, 36))
    node_id = next(key for key in ids if not (draft.before.resolve(key) or draft.node(key)))
    own: Json = {"type": kind.type, UUID_KEY: identity, "created": timestamp(call.workspace.tick())}
    own |= {
        "namespace": None if namespace == LOCAL else namespace,
        UNTITLED: wording.needs_marking or None,
    }
    filled = {
        key: value for key, value in without_nulls(own | fields).items() if value not in ([], {})
    }
    draft.create(node_id, node_file(filled, wording.body))
    return draft.require(node_id)


def sorted_out(kind: Kind, given: Json, wording: Wording) -> tuple[Wording, Json]:
    """What of the given values is prose, laid over `wording`, and what is frontmatter."""
    legal = FIELDS[kind.substrate]
    for key in (key for key in given if key not in legal):
        raise InvalidInput(f"{kind.name} has no {key}", hint=f"It has: {', '.join(legal)}.")
    fields = dict(given)
    name = (fields.pop("name", wording.name) or "").strip() or None
    text = fields.pop("description", fields.pop("content", wording.text)) or ""
    if name is None and kind.substrate == ENTITY:
        raise InvalidInput("an entity needs a name")
    if fields.get("entity_type") is not None:
        what = f"entity_type of {kind.name} called"
        fields["entity_type"] = one_of(fields["entity_type"], what, kind.entity_types)
    if "properties" in fields:
        fields["properties"] = properties = dict(fields["properties"] or {})
        if kind.substrate == NOTE and isinstance(properties.get("tags"), list):
            fields["tags"] = [
                *dict.fromkeys([*(fields.get("tags") or ()), *map(str, properties.pop("tags"))])
            ]
    if "tags" in fields:
        fields["tags"] = list(fields["tags"] or ())
    return Wording(name, text), fields


def _similar(records: Records, name: str) -> list[Json]:
    hits = found_by(records, name, kinds_meant(records.config, ENTITY), _SIMILAR)
    return [{"id": uuid_of(node), "name": node.title, "score": score} for node, score in hits]
