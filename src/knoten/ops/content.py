"""What `commit` and `update` put into a node."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.model.violation import Violation
from knoten.ops.arguments import Words, several
from knoten.text.document import is_name
from knoten.text.editor import NodeEditor
from knoten.text.values import Value, as_text, is_missing, key_path, lookup, same

Sections = Mapping[str, Words]
"""Headings with their text, or with several paragraphs."""
Links = Mapping[str, Words] | Sequence[tuple[str, str]]
"""Relations with their targets, or (relation, target) pairs."""
Fields = Mapping[str, Value]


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


def add_content(
    editor: NodeEditor, *, tags: Words, links: Links, results: Fields, sections: Sections
) -> None:
    node = Node("", None, editor.document())
    if new_tags := [tag for tag in several(tags) if tag not in node.tags]:
        editor.frontmatter.extend("tags", list(new_tags))
    present = {(link.rel, link.to) for link in node.links}
    if new_links := [pair for pair in link_pairs(links) if pair not in present]:
        editor.frontmatter.extend("links", [{"rel": rel, "to": to} for rel, to in new_links])
    for name, value in results.items():
        set_value(editor, ("results", name), value)
    for heading, text in sections.items():
        for paragraph in several(text):
            editor.add_to_section(heading, paragraph)


def rewritten_results(old: Node, new: Node) -> list[Violation]:
    """A recorded number stays. Filling in a missing one is no rewriting."""
    return [
        Violation.on(
            old,
            "rewritten-result",
            f"The result '{name}' is on record as {as_text(value)}, and stays. Record a new "
            "measurement under another name, or retract this node and file a correction.",
            key="results",
            subject=name,
        )
        for name, value in old.results.items()
        if not _preserved(value, new.results.get(name))
    ]


def _preserved(old: Value, new: Value) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(_preserved(value, new.get(name)) for name, value in old.items())
    return is_missing(old) or same(old, new)
