"""What `commit` and `update` put into a node."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict

from knoten.engine.arguments import Words, several
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.model.validity import FROM, TO, instant
from knoten.text.document import is_name
from knoten.text.editor import NodeEditor
from knoten.text.values import Value, as_text, is_missing, key_path, lookup, same

Sections = Mapping[str, Words]
"""Headings with their text, or with several paragraphs."""
Links = Mapping[str, Words] | Sequence[tuple[str, str]]
"""Relations with their targets, or (relation, target) pairs."""
Fields = Mapping[str, Value]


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
    named = {"type": content.get("type"), "status": content.get("status")}
    set_fields(editor, {key: word for key, word in named.items() if word is not None})
    if not editor.fields().get("created"):
        set_fields(editor, {"created": draft.today})
    if (title := content.get("title")) is not None:
        editor.set_title(title)
    set_fields(editor, content.get("fields") or {})
    add_tags(editor, content.get("tags", ()))
    bounds = {FROM: content.get("valid_from"), TO: content.get("valid_to")}
    add_links(editor, content.get("links", ()), bounds, draft.before)
    add_content(editor, content.get("results") or {}, content.get("sections") or {})


def link_pairs(links: Links) -> list[tuple[str, str]]:
    if isinstance(links, Mapping):
        return [(rel, to) for rel, targets in links.items() for to in several(targets)]
    return list(dict.fromkeys((rel, to) for rel, to in links))


def set_value(editor: NodeEditor, path: tuple[str, ...], value: Value) -> None:
    """A value that is there already keeps its spelling."""
    if not all(key.strip() for key in path):
        raise InvalidInput("a field or result needs a name")
    if is_name(path) and not isinstance(value, list | dict | None):
        value = as_text(value)
    fields = editor.fields()
    if (
        len(path) > 1
        and isinstance(holder := lookup(fields, path[:-1]), str)
        and is_missing(holder)
    ):
        editor.frontmatter.set(path[:-1], None)
    if value is None or not same(lookup(fields, path), value):
        editor.frontmatter.set(path, value)


def set_fields(editor: NodeEditor, fields: Fields) -> None:
    for dotted, value in fields.items():
        path = key_path(editor.fields(), dotted.strip())
        set_value(editor, path, value.strip() if isinstance(value, str) else value)


def add_links(editor: NodeEditor, links: Links, bounds: Fields, snapshot: Snapshot) -> None:
    """`bounds` is their interval. It closes a link that is there, or starts that link anew."""
    given = {key: as_text(value) for key, value in bounds.items() if value is not None}
    if given and not links:
        hint = f"For the node's own interval, write --field {next(iter(given))}=DATE."
        raise InvalidInput("an interval was given, but no link to give it to", hint=hint)
    node = snapshot.resolved(Node("", None, editor.document()))
    latest = {link[1:]: position for position, link in enumerate(node.links)}
    new: list[Value] = []
    for rel, to in dict.fromkeys(
        (rel, snapshot.identify(to) or to) for rel, to in link_pairs(links)
    ):
        position = latest.get((rel, to))
        present = {} if position is None else node.listed("links")[position]
        assert isinstance(present, dict)
        ended = as_text(present.get(TO))
        if position is None or (ended and FROM in given and instant(given[FROM]) >= instant(ended)):
            new.append({"rel": rel, "to": to, **given})
            continue
        for key in (key for key in given if given[key] != as_text(present.get(key))):
            editor.frontmatter.set(("links", position, key), given[key])
    if new:
        editor.frontmatter.extend(("links",), new)


def add_tags(editor: NodeEditor, tags: Words) -> None:
    node = Node("", None, editor.document())
    if new_tags := [tag for tag in several(tags) if tag not in node.tags]:
        editor.frontmatter.extend(("tags",), list(new_tags))


def add_content(editor: NodeEditor, results: Fields, sections: Sections) -> None:
    for name, value in results.items():
        set_value(editor, ("results", name), value)
    for heading, text in sections.items():
        for paragraph in several(text):
            editor.add_to_section(heading, paragraph)
