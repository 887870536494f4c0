"""A snapshot with files laid over it, whatever they hold."""

from __future__ import annotations

from collections.abc import Mapping

from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.overlay import Overlay
from knoten.model.snapshot import Filter, Snapshot, Unreadable
from knoten.text.document import parse
from knoten.text.files import decode


def laid_over(
    base: Snapshot, files: Mapping[str, bytes | None], config: Config | None = None
) -> Overlay:
    """None removes a file. One that cannot be a node is listed as unreadable."""
    nodes: dict[str, Node | None] = {}
    faults = []
    for path in sorted(filter(names.is_node_path, files), key=lambda p: files[p] is not None):
        node_id, data = names.node_id(path), files[path]
        laid = nodes.get(node_id)
        holder = (laid and laid.path) if node_id in nodes else base.path(node_id)
        try:
            if holder in (None, path):
                nodes[node_id] = None if data is None else Node(node_id, path, parse(decode(data)))
            elif data is not None:
                raise InvalidInput(f"duplicate id '{node_id}': {holder} has it too")
        except InvalidInput as error:
            faults.append(Unreadable.because(path, error))
    for citer in base.nodes(Filter(_redirected(base, nodes))):
        nodes.setdefault(citer.id, Node(citer.id, citer.path, citer.document))
    resolver = Overlay(base, nodes)
    resolved = {key: node and resolver.resolved(node) for key, node in nodes.items()}
    overlay = Overlay(base, resolved, files, config)
    overlay.unreadable += faults
    return overlay


def _redirected(base: Snapshot, nodes: Mapping[str, Node | None]) -> set[str]:
    """The nodes whose links may lead elsewhere now, since a name has changed hands."""
    moved: list[str] = []
    for key, new in nodes.items():
        was, now = (node.other_names if node else [] for node in (base.node(key), new))
        if was != now:
            moved += [key, *was, *now]
        elif not base.path(key) and (former := base.alias_of(key)):
            moved.append(former)
    return {link.source for link in base.links(targets=moved)} if moved else set()
