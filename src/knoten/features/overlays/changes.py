"""Which nodes an overlay's changes are about."""

from __future__ import annotations

import contextlib
from collections.abc import Collection

from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.node import Node
from knoten.text.editor import NodeEditor


def node_edits(edits: Collection[Edit]) -> dict[str, Edit]:
    """The edits to node files, by the node's id."""
    return {names.node_id(edit.path): edit for edit in edits if names.is_node_path(edit.path)}


def renames(edits: Collection[Edit]) -> dict[str, str]:
    """The new id of each node that these edits rename, by its former id."""
    by_id = node_edits(edits)
    removed = {node_id for node_id, edit in by_id.items() if edit.after is None}
    if not removed:
        return {}
    renamed: dict[str, str] = {}
    for node_id, edit in by_id.items():
        if edit.after and edit.before is None:
            with contextlib.suppress(InvalidInput):  # a broken file can be discarded too
                node = Node(node_id, edit.path, NodeEditor(edit.after).document())
                renamed |= dict.fromkeys(removed.intersection(node.other_names), node_id)
    return renamed
