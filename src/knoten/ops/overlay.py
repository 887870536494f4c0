"""Scratch graphs: starting one, hiding a parent's node in it, and offering it to the parent."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from knoten.analysis.versions import versions_between
from knoten.errors import InvalidInput, NotFound
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.config import CONFIG_FILE
from knoten.model.merge import merge_nodes
from knoten.model.verdict import sealed_form
from knoten.model.violation import Violation
from knoten.ops.arguments import Words, several
from knoten.ops.draft import Draft, Written, refusing
from knoten.ops.operation import Call, Procedure, Result, Workspace, operation
from knoten.rules.record import check_record
from knoten.store import journal
from knoten.store.driver import merge_by_lines
from knoten.store.folder import Folder
from knoten.store.layers import BASE, Layers, own_path, rebound
from knoten.store.locate import is_graph, is_overlay
from knoten.store.lock import locked
from knoten.text.files import decode, encode
from knoten.text.yaml_write import pair


@dataclass
class Hidden(Written):
    nodes: list[str]


@dataclass
class Promoted(Written):
    parent: str
    """Its `changed` are paths there."""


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


@operation(writes=True)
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


@Procedure
def promote(workspace: Workspace, *, dry_run: bool = False) -> Promoted:
    """Offer an overlay's changes to its parent, as one write through the parent's gate.

    A node that both have changed is merged. Once it has landed, the overlay is empty again.
    """
    with locked(workspace.root):
        journal.recover(workspace.root)
        offer = _offer.run(workspace)
        promoted = _receive.run(workspace.of(offer.parent), offer.edits, dry_run=dry_run)
        if not dry_run:
            journal.publish(workspace.root, offer.clearing)
    return promoted


@dataclass
class _Offer(Result):
    parent: str
    edits: list[Edit] = field(default_factory=list)
    """Each from the version that the overlay started with."""
    clearing: list[Edit] = field(default_factory=list)


@operation()
def _offer(call: Call) -> _Offer:
    if not (parent := call.store.parent):
        raise InvalidInput(
            "this graph is no overlay", hint="Start one: knoten init NAME --overlay PARENT"
        )
    for fault in call.read().unreadable:
        raise fault.error()
    layers, offer = Layers(upper := Folder(call.store.root), parent), _Offer(parent)
    own = [*upper.stamps(), *upper.listing(names.ATTACHMENTS), *upper.listing(names.PACKS)]
    for path in sorted({CONFIG_FILE, *own, *layers.covered()}):
        stored = {each: upper.read(each) for each in (f"{BASE}/{path}", own_path(path))}
        base, mine = stored.values()
        if base != mine:
            runs = mine is not None and os.access(os.path.join(upper.root, own_path(path)), os.X_OK)
            offer.edits.append(Edit(path, base, mine, runs and os.name != "nt"))
        offer.clearing += [
            Edit(each, data, None) for each, data in stored.items() if data is not None
        ]
    return offer


@operation(writes=True)
def _receive(call: Call, edits: list[Edit], dry_run: bool = False) -> Promoted:
    draft, ids = Draft(call, dry_run), []
    for edit in sorted(edits, key=lambda each: (each.after is not None, each.path == CONFIG_FILE)):
        present = draft.before.read(edit.path)
        subject = names.node_id(edit.path) if names.is_node_path(edit.path) else edit.path
        with refusing(subject):
            try:
                draft.replace(edit.path, _merged(edit, present), executable=edit.executable)
            except _Clash as clash:
                draft.objections.append(Violation(subject, "conflict", str(clash)))
        ids += [subject] * names.is_node_path(edit.path)
    after = draft.after()
    draft.objections += check_record(
        draft.before, after, versions_between(draft.before, after, ids)
    )
    return draft.submit(Promoted(call.store.root), ids or [CONFIG_FILE])


_receive.name = "promote"


class _Clash(Exception):
    pass


def _merged(edit: Edit, present: bytes | None) -> bytes | None:
    base, mine, theirs = (data and sealed_form(data) for data in (edit.before, edit.after, present))
    if theirs in (base, mine):
        return edit.after if theirs == base else present
    if base and mine and theirs and names.is_node_path(edit.path):
        merged = merge_nodes(base, mine, theirs, merge_by_lines)
        if merged.clean:
            return merged.data
    deed = "filed another" if base is None else "removed it" if theirs is None else "changed it too"
    settle = f"delete {own_path(edit.path)} and {BASE}/{edit.path} in the overlay"
    raise _Clash(
        f"The parent has {deed}. To go with the parent's, {settle}. To keep the overlay's, "
        f"make {BASE}/{edit.path} what the parent has now."
    )
