"""Taking fields, tags and results out of nodes."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from knoten.engine.draft import Draft
from knoten.errors import InvalidInput, nearest
from knoten.model.node import OWN_KEY, Node
from knoten.text.values import KeyPath, Value, key_path, lookup

_TAG = "tags."
_KEPT = {
    "type": "Give another with --field type=TYPE.",
    "status": "Give another with --status.",
    "updated": "Every edit sets it.",
    "links": "Remove a link with --unlink REL=TO.",
    "attachments": "Remove a file with `knoten detach NODE FILE`.",
    OWN_KEY: "knoten keeps its own records there.",
}
"""The keys that cannot be unset, each with what to do instead."""
_DESPITE = (OWN_KEY, "despite")


def unset_keys(draft: Draft, nodes: list[Node], keys: list[str]) -> None:
    """Removes each key from the nodes that have it. It is an error if none of them does."""
    for key in dict.fromkeys(key.strip() for key in keys):
        holders = [node for node in nodes if _paths(node, key)]
        if not holders:
            raise _no_such_key(key, nodes)
        for node in holders:
            editor = draft.edit(node)
            for path in reversed(_paths(draft.require(node.id), key)):
                _check_removable(path)
                editor.frontmatter.delete(path)


def _paths(node: Node, key: str) -> list[KeyPath]:
    """Where a node has this key: as a field, or else as a tag or a result."""
    if field := _path_to(node.fields, key):
        return [field]
    tags: list[KeyPath] = [
        ("tags", position) for position, tag in enumerate(node.tags) if key in (tag, _TAG + tag)
    ]
    result = _path_to(node.results, key)
    if tags and result:
        hint = f"Write {shlex.quote(_TAG + key)} or {shlex.quote(f'results.{key}')}."
        raise InvalidInput(f"'{key}' is both a tag and a result of '{node.id}'", hint=hint)
    return [("results", *result)] if result else tags


def _path_to(fields: dict[str, Value], dotted: str) -> KeyPath | None:
    """The path that a dotted key stands for, if the key is there. Its value may be empty."""
    path = key_path(fields, dotted)
    holder = lookup(fields, path[:-1])
    return path if isinstance(holder, dict) and path[-1] in holder else None


def _check_removable(path: KeyPath) -> None:
    if path[0] in _KEPT and path[:2] != _DESPITE:
        dotted = ".".join(map(str, path))
        raise InvalidInput(f"'{dotted}' cannot be unset", hint=_KEPT[str(path[0])])


def _no_such_key(key: str, nodes: list[Node]) -> InvalidInput:
    guess = nearest(key, {name: None for node in nodes for name in _keys_of(node)})
    show = f"`knoten show {shlex.quote(nodes[0].id)}` lists what it has."
    hint = f"Did you mean '{guess}'?" if guess else show
    return InvalidInput(f"there is no field, tag or result '{key}' to remove", hint=hint)


def _keys_of(node: Node) -> Iterator[str]:
    """Every way to name something that can be unset in a node."""
    yield from _dotted({key: value for key, value in node.fields.items() if key not in _KEPT})
    yield from _dotted(node.results)
    for tag in node.tags:
        yield from (tag, _TAG + tag)


def _dotted(fields: dict[str, Value]) -> Iterator[str]:
    for key, value in fields.items():
        yield key
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _dotted(value))
