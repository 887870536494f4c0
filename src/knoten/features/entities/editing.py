"""What the verbs that write entities and notes share: checking values, and storing them."""

from __future__ import annotations

from collections.abc import Mapping

from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.entities.records import Edge, Records, unknown
from knoten.features.entities.rows import Json
from knoten.features.entities.spelling import one_of, parse_kinds
from knoten.features.entities.substrates import EDGE, NODE
from knoten.model.entity_text import UNTITLED, NameAndText
from knoten.model.node import Node
from knoten.model.packs import Kind
from knoten.model.vocabulary import ENTITY, NOTE
from knoten.text.values import Value, same

_FIELDS = {
    ENTITY: ("name", "description", "entity_type", "tags", "properties"),
    NOTE: ("name", "content", "salience", "decay_factor", "tags", "properties"),
}


def require_editable(
    records: Records, name: str, kind: str | None, *, deleted: bool = False
) -> Node | Edge:
    """The entity, note or edge of this name, which must be of `kind` if one is given."""
    record = records.node_or_edge(name, deleted=deleted)
    if record is None:
        raise unknown(name)
    if isinstance(record, Node):
        check_kind(records, record, kind)
    elif kind not in (None, EDGE):
        raise InvalidInput(f"'{name}' is an edge, and no {kind}")
    return record


def check_kind(records: Records, node: Node, kind: str | None) -> None:
    """Refuses a node that is no entity or note, or that is not of the given `kind`."""
    if records.substrate(node) == NODE:
        hint = "Change it with knoten.update, which can retract it too."
        raise InvalidInput(f"'{node.id}' is of type {node.type}, and no entity or note", hint=hint)
    if not kind:
        return
    kinds = [] if kind == EDGE else parse_kinds(records.config, kind)
    if all(one.type != node.type for one in kinds):
        raise InvalidInput(f"'{node.id}' is of kind {records.kind(node)}, and not {kind}")


def split_values(kind: Kind, given: Json, wording: NameAndText) -> tuple[NameAndText, Json]:
    """Splits the given values into prose, which is laid over `wording`, and frontmatter."""
    legal = _FIELDS[kind.substrate]
    for key in given:
        if key not in legal:
            raise InvalidInput(f"{kind.name} has no {key}", hint=f"It has: {', '.join(legal)}.")
    fields = dict(given)
    name = (fields.pop("name", wording.name) or "").strip() or None
    text = fields.pop("content" if kind.substrate == NOTE else "description", wording.text) or ""
    if name is None and kind.substrate == ENTITY:
        raise InvalidInput("an entity needs a name")
    _normalize(kind, fields)
    return NameAndText(name, text), fields


def _normalize(kind: Kind, fields: Json) -> None:
    """Brings frontmatter into its stored form. Tags in a note's properties join its own."""
    if fields.get("entity_type") is not None:
        what = f"entity_type of {kind.name} called"
        fields["entity_type"] = one_of(fields["entity_type"], what, kind.entity_types)
    if "tags" in fields:
        fields["tags"] = list(fields["tags"] or ())
    if "properties" in fields:
        fields["properties"] = properties = dict(fields["properties"] or {})
        if kind.substrate == NOTE and isinstance(properties.get("tags"), list):
            tags = [*fields.get("tags", ()), *map(str, properties.pop("tags"))]
            fields["tags"] = list(dict.fromkeys(tags))


def write_over(draft: Draft, node: Node, wording: NameAndText, fields: Json, now: str) -> None:
    """Gives a node this wording and these fields. A field whose value is empty is taken out."""
    editor = draft.edit(node)
    for key, value in (fields | {UNTITLED: wording.needs_marking or None}).items():
        old = node.fields.get(key)
        if is_empty(value):
            if key in node.fields:
                editor.frontmatter.delete((key,))
        elif isinstance(old, dict) and isinstance(value, dict):
            for inner in new_or_changed_keys(old, value):
                editor.frontmatter.set((key, inner), value[inner])
        elif not same(old, value):
            editor.frontmatter.set((key,), value)
    if wording != NameAndText.of(node):
        editor.set_body(wording.body)
    draft.stamp(node.id, now)


def new_or_changed_keys(old: Mapping[str, Value], new: Mapping[str, Value]) -> list[str]:
    return [key for key in new if key not in old or not same(old[key], new[key])]


def is_empty(value: object) -> bool:
    return value in (None, [], {})


def without_nulls(values: Mapping[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in values.items() if value is not None}
