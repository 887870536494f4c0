"""A snapshot with files laid over it, whatever they hold."""

from __future__ import annotations

from collections.abc import Mapping

from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.patched import PatchedSnapshot
from knoten.model.snapshot import Filter, Snapshot, Unreadable
from knoten.text.document import parse
from knoten.text.files import decode


def with_files(
    base: Snapshot, files: Mapping[str, bytes | None], config: Config | None = None
) -> PatchedSnapshot:
    """`base` as it would be with these files written. None removes a file.

    A file that cannot be a node is listed as unreadable.
    """
    nodes, faults = _parse_nodes(base, files)
    for citer in base.nodes(Filter(ids=_redirected(base, nodes))):
        nodes.setdefault(citer.id, Node(citer.id, citer.path, citer.document))
    resolver = PatchedSnapshot(base, nodes)
    resolved = {node_id: node and resolver.resolved(node) for node_id, node in nodes.items()}
    overlay = PatchedSnapshot(base, resolved, files, config)
    overlay.unreadable += faults
    return overlay


def _parse_nodes(
    base: Snapshot, files: Mapping[str, bytes | None]
) -> tuple[dict[str, Node | None], list[Unreadable]]:
    """The nodes that these files write or remove, by id, and the files that cannot be read."""
    nodes: dict[str, Node | None] = {}
    faults = []
    # Removals come first, so that a node which moves to another folder finds its id free.
    for path in sorted(filter(names.is_node_path, files), key=lambda path: files[path] is not None):
        node_id, data = names.node_id(path), files[path]
        if node_id in nodes:
            earlier = nodes[node_id]
            taken_by = earlier.path if earlier else None
        else:
            taken_by = base.path(node_id)
        try:
            if taken_by in (None, path):
                nodes[node_id] = None if data is None else Node(node_id, path, parse(decode(data)))
            elif data is not None:
                raise InvalidInput(f"duplicate id '{node_id}': {taken_by} has it too")
        except InvalidInput as error:
            faults.append(Unreadable.because(path, error))
    return nodes, faults


def _redirected(base: Snapshot, nodes: Mapping[str, Node | None]) -> set[str]:
    """The nodes whose links may lead elsewhere after the change, since a name changes hands."""
    targets: list[str] = []
    for node_id, new in nodes.items():
        old = base.node(node_id)
        old_names = old.other_names if old else []
        new_names = new.other_names if new else []
        if old_names != new_names:
            targets += [node_id, *old_names, *new_names]
        elif not base.path(node_id) and (former_owner := base.alias_of(node_id)):
            targets.append(former_owner)
    return {link.source for link in base.links(targets=targets)} if targets else set()
