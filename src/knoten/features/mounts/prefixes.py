"""A mounted graph's nodes as the mounting graph sees them: with `NAME:` before every id."""

from __future__ import annotations

from knoten.model.node import OWN_KEY, Head, Link, Node
from knoten.text.values import Value, as_text, comma_list


def prefixed_node(node: Node, prefix: str) -> Node:
    if not prefix:
        return node
    fields = {key: prefixed_field(key, value, prefix) for key, value in node.fields.items()}
    written = [as_text(raw["to"]) for raw in node.listed("links") if isinstance(raw, dict)]
    aliases = {prefix + to: prefix + link.to for to, link in zip(written, node.links, strict=True)}
    path = node.path and prefix + node.path
    return Node(prefix + node.id, path, node.document._replace(fields=fields), aliases)


def prefixed_field(key: str, value: Value, prefix: str) -> Value:
    """A frontmatter value with the prefix before each id in it.

    A series gets the prefix too, so that the runs of two graphs stay apart.
    """
    if key in ("id", "series"):
        return prefix + as_text(value)
    if key == "links" and isinstance(value, list):
        return [raw | {"to": prefix + as_text(raw["to"])} for raw in value if isinstance(raw, dict)]
    if key == OWN_KEY and isinstance(value, dict):
        return _prefixed_own_key(value, prefix)
    return value


def _prefixed_own_key(value: dict[str, Value], prefix: str) -> Value:
    own = dict(value)
    if "aliases" in own:
        own["aliases"] = [prefix + name for name in comma_list(own["aliases"])]
    excused = own.get("despite")
    if isinstance(excused, dict):
        own["despite"] = {prefix + fallen: entry for fallen, entry in excused.items()}
    return own


def prefixed_ids(ids: list[str], prefix: str) -> list[str]:
    return [prefix + node_id for node_id in ids]


def prefixed_path(path: str, prefix: str) -> str:
    return prefix + path


def prefixed_head(head: Head, prefix: str) -> Head:
    return Head(prefix + head.id, *head[1:]) if prefix else head


def prefixed_link(link: Link, prefix: str) -> Link:
    return Link(prefix + link.source, link.rel, prefix + link.to)
