"""Scratch graphs: starting one, hiding a parent's node in it, and taking a change back."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation, procedure
from knoten.engine.result import Result
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, NotFound, suggest
from knoten.features.overlays.layers import Layers, rebound
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.config import CONFIG_FILE
from knoten.model.node import Node
from knoten.store import journal
from knoten.store.folder import Folder
from knoten.store.locate import is_graph, is_overlay
from knoten.store.lock import locked
from knoten.text.editor import NodeEditor
from knoten.text.files import decode, encode
from knoten.text.yaml_write import pair


@dataclass
class Hidden(Written):
    nodes: list[str]


@dataclass
class Discarded(Result):
    changed: list[str]
    """The files that are now as in the parent."""
    remaining: list[str]
    """Those that the overlay still changes."""


def overlay_files(root: Path, name: str, parent: Path) -> dict[str, bytes]:
    """None are left to write if it is bound to that parent already."""
    parent = parent.expanduser().resolve()
    if not is_graph(str(parent)):
        raise NotFound(f"no {CONFIG_FILE} in {parent}")
    if is_overlay(str(parent)):
        raise InvalidInput(f"{parent} is an overlay itself", hint="Promote it, or name its parent.")
    if is_overlay(str(root)):
        bound = decode((root / names.BINDING).read_bytes()).strip()
        if (root / bound).resolve() != parent:
            raise rebound(bound, str(parent))
        return {}
    if any(
        root.resolve().is_relative_to(parent / part) for part in (names.NODES, names.ATTACHMENTS)
    ):
        raise InvalidInput("an overlay cannot lie among its parent's files")
    way = os.path.relpath(parent, root.resolve()).replace(os.sep, "/")
    settings = f"{pair('name', name)}\n{pair('overlay', way)}\n"
    return {CONFIG_FILE: encode(settings), names.BINDING: encode(f"{way}\n"), ".gitignore": b"*\n"}


@operation("hide", writes=True)
def hide(call: Call, nodes: Words, *, dry_run: bool = False) -> Hidden:
    """In an overlay, go on as if these nodes, and the links to them, were not there."""
    draft, wanted = Draft(call, dry_run), several(nodes)
    with refusing(wanted[0] if wanted else ""):
        if not call.store.parent:
            hint = "Here, retract it. `knoten init NAME --overlay .` makes a scratch graph."
            raise InvalidInput("only an overlay can hide a node", hint=hint)
        if not (hidden := {node.id: node for node in map(draft.before.require, wanted)}):
            raise InvalidInput("no node was named")
        for source in {link.source for link in draft.before.links(targets=hidden)} - hidden.keys():
            editor = draft.edit(citer := draft.before.require(source))
            for position in reversed(
                [n for n, link in enumerate(citer.links) if link.to in hidden]
            ):
                editor.frontmatter.delete(("links", position))
        for node in hidden.values():
            draft.remove(node)
            for name in node.attachments:
                draft.put(draft.before.attachment(node, name), None)
        return draft.submit(Hidden([*hidden]), [*hidden])


@procedure("discard")
def discard(workspace: Workspace, nodes: Words, *, dry_run: bool = False) -> Discarded:
    """In an overlay, drop what was done to these nodes, or to `graph.yaml`."""
    with locked(workspace.root):
        journal.recover(workspace.root)
        layers = _layers.run(workspace)
        changes, dropped = layers.changes(), set()
        moved = renames(changes.values())
        for name in several(nodes):
            same = {name}.union(*(pair for pair in moved.items() if name in pair))
            if not (paths := {path for path in changes if _owner(path) in same}):
                hint = suggest(name, dict.fromkeys(map(_owner, changes)))
                raise NotFound(f"this overlay has not changed '{name}'", hint=hint)
            dropped |= paths
        if not dry_run:
            journal.publish(workspace.root, layers.clearing(dropped))
    return Discarded(sorted(dropped), sorted(changes.keys() - dropped))


def layers_of(call: Call) -> Layers:
    if not (parent := call.store.parent):
        hint = "Start one: knoten init NAME --overlay PARENT"
        raise InvalidInput("this graph is no overlay", hint=hint)
    return Layers(Folder(call.store.root), parent)


_layers = operation("layers")(layers_of)


def renames(edits: Collection[Edit]) -> dict[str, str]:
    """From each former id to the new one."""
    nodes = {names.node_id(edit.path): edit for edit in edits if names.is_node_path(edit.path)}
    gone = {key for key, edit in nodes.items() if edit.after is None}
    moved: dict[str, str] = {}
    for key, edit in nodes.items():
        if gone and edit.after and edit.before is None:
            with contextlib.suppress(InvalidInput):  # a broken file can be discarded too
                former = Node(key, edit.path, NodeEditor(edit.after).document()).other_names
                moved |= dict.fromkeys(gone.intersection(former), key)
    return moved


def _owner(path: str) -> str:
    if path.startswith(f"{names.ATTACHMENTS}/"):
        return path.split("/")[1]
    return names.node_id(path) if names.is_node_path(path) else path
