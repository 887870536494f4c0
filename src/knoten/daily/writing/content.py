"""What `commit` and `update` put into a node."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict

from knoten.daily.writing.typed_fields import built_in_value, demanded_types, typed_value
from knoten.engine.arguments import Words, several
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.model.validity import FROM, TO, instant
from knoten.text.document import is_name
from knoten.text.editor import NodeEditor
from knoten.text.python_values import as_value
from knoten.text.tags import comma_warnings
from knoten.text.values import Value, as_text, is_missing, key_path, lookup, same

Sections = Mapping[str, Words]
"""Headings with their text, or with several paragraphs."""
Fields = Mapping[str, Value]
Links = Mapping[str, Words] | Sequence[tuple[str, str]] | Sequence[Fields]
"""Relations with their targets, (relation, target) pairs, or `{rel, to}` as in a node's file."""


class Additions(TypedDict, total=False):
    """What a write can add to any node. `valid_from` and `valid_to` say when the `links` hold."""

    status: str | None
    title: str | None
    sections: Sections | None
    links: Links
    valid_from: str | None
    valid_to: str | None
    results: Fields | None
    fields: Fields | None
    tags: Words


class Content(Additions, total=False):
    """All that can be said of a new node. `frontmatter` and `body` are the halves of `text`."""

    type: str | None
    frontmatter: str | None
    body: str | None
    text: str | None


def fill(editor: NodeEditor, draft: Draft, content: Content) -> None:
    """Writes the content into a node, and dates the node if it has no `created` yet."""
    named = {"type": content.get("type"), "status": content.get("status")}
    set_fields(editor, {key: word for key, word in named.items() if word is not None})
    if not editor.fields().get("created"):
        set_fields(editor, {"created": draft.today})
    title = content.get("title")
    if title is not None:
        editor.set_title(title)
    set_fields(editor, content.get("fields") or {})
    extend_node(editor, content, draft.before)
    finish_node(editor, draft, content)


def finish_node(editor: NodeEditor, draft: Draft, additions: Additions) -> None:
    """Gives the added fields the types that the rules demand, and warns of tags with commas.

    It comes last, since a node's type, status and links decide which rules apply to it.
    """
    notes = comma_warnings(several(additions.get("tags", ())))
    draft.call.notes += [note for note in notes if note not in draft.call.notes]
    if fields := additions.get("fields"):
        types = demanded_types(Node("", "", editor.document()), draft.rules)
        for name, value in fields.items():
            if isinstance(value, str) and name in types:
                set_fields(editor, {name: typed_value(value.strip(), types[name])})


def extend_node(editor: NodeEditor, additions: Additions, snapshot: Snapshot) -> None:
    """Adds the tags, links, results and sections, which a new and an old node take alike."""
    _add_tags(editor, additions.get("tags", ()))
    interval = {FROM: additions.get("valid_from"), TO: additions.get("valid_to")}
    add_links(editor, additions.get("links", ()), interval, snapshot)
    for name, value in (additions.get("results") or {}).items():
        set_value(editor, ("results", name), value)
    for heading, text in (additions.get("sections") or {}).items():
        for paragraph in several(text):
            editor.add_to_section(heading, paragraph)


def link_records(links: Links) -> list[Fields]:
    """Links in any form as `{rel, to}`, each with any other key that it has, such as `note`."""
    if isinstance(links, Mapping):
        return [{"rel": rel, "to": to} for rel, targets in links.items() for to in several(targets)]
    return [_link_record(link) for link in links]


def _link_record(link: tuple[str, str] | Fields) -> Fields:
    if not isinstance(link, Mapping):
        rel, to = link
        return {"rel": rel, "to": to}
    if not all(link.get(key) and isinstance(link[key], str) for key in ("rel", "to")):
        raise InvalidInput(f"a link needs one `rel` and one `to`, which {dict(link)} lacks")
    return link


def link_pairs(links: Links) -> list[tuple[str, str]]:
    """Links in any form as (relation, target) pairs, without repeats."""
    return list(dict.fromkeys(map(_pair, link_records(links))))


def _pair(link: Fields) -> tuple[str, str]:
    return as_text(link["rel"]), as_text(link["to"])


def set_value(editor: NodeEditor, path: tuple[str, ...], value: Value) -> None:
    """Sets one value in the frontmatter. An equal value that is there keeps its spelling."""
    if not all(key.strip() for key in path):
        raise InvalidInput("a field or result needs a name")
    if is_name(path) and not isinstance(value, list | dict | None):
        value = as_text(value)
    value = as_value(value, ".".join(path))
    fields = editor.fields()
    parent = lookup(fields, path[:-1]) if len(path) > 1 else None
    if isinstance(parent, str) and is_missing(parent):  # such as `repro: TODO`
        editor.frontmatter.set(path[:-1], None)
    if value is None or not same(lookup(fields, path), value):
        editor.frontmatter.set(path, value)


def set_fields(editor: NodeEditor, fields: Fields) -> None:
    """Sets values in the frontmatter. A key may be dotted, as `repro.cmd` is."""
    for dotted, value in fields.items():
        path = key_path(editor.fields(), dotted.strip())
        meant = built_in_value(dotted.strip(), value.strip()) if isinstance(value, str) else value
        set_value(editor, path, meant)


def add_links(editor: NodeEditor, links: Links, interval: Fields, snapshot: Snapshot) -> None:
    """Adds the links that the node lacks.

    `interval` says when they hold. It closes a link that is there, or starts that link anew.
    """
    bounds = {key: as_text(value) for key, value in interval.items() if value is not None}
    if bounds and not links:
        hint = f"For the node's own interval, write --field {next(iter(bounds))}=DATE."
        raise InvalidInput("an interval was given, but no link to give it to", hint=hint)
    node = snapshot.resolved(Node("", None, editor.document()))
    last_positions = {(link.rel, link.to): position for position, link in enumerate(node.links)}
    new_links: list[Value] = []
    for (rel, to), other_keys in _other_keys(links, snapshot).items():
        keys, position = {**other_keys, **bounds}, last_positions.get((rel, to))
        if position is None or _starts_after_end(keys, _link_at(node, position)):
            new_links.append({"rel": rel, "to": to, **keys})
        else:
            _set_link_keys(editor, node, position, keys)
    if new_links:
        editor.frontmatter.extend(("links",), new_links)


def resolved_pairs(links: Links, snapshot: Snapshot) -> list[tuple[str, str]]:
    """Links as (relation, target) pairs, with each known target under its present id."""
    return [(rel, snapshot.identify(to) or to) for rel, to in link_pairs(links)]


def _other_keys(links: Links, snapshot: Snapshot) -> dict[tuple[str, str], dict[str, Value]]:
    """For each of the `resolved_pairs`, what its link has besides `rel` and `to`."""
    found: dict[tuple[str, str], dict[str, Value]] = {}
    for link in link_records(links):
        (pair,) = resolved_pairs([link], snapshot)
        others = {key: as_value(link[key], key) for key in link if key not in ("rel", "to")}
        found.setdefault(pair, {}).update(others)
    return found


def _link_at(node: Node, position: int) -> dict[str, Value]:
    link = node.listed("links")[position]
    assert isinstance(link, dict)
    return link


def _starts_after_end(bounds: Fields, link: dict[str, Value]) -> bool:
    end = as_text(link.get(TO))
    return bool(end) and FROM in bounds and instant(as_text(bounds[FROM])) >= instant(end)


def _set_link_keys(editor: NodeEditor, node: Node, position: int, keys: Fields) -> None:
    link = _link_at(node, position)
    for key, value in keys.items():
        if as_text(value) != as_text(link.get(key)):
            editor.frontmatter.set(("links", position, key), value)


def _add_tags(editor: NodeEditor, tags: Words) -> None:
    node = Node("", None, editor.document())
    new_tags: list[Value] = [tag for tag in several(tags) if tag not in node.tags]
    if new_tags:
        editor.frontmatter.extend(("tags",), new_tags)
