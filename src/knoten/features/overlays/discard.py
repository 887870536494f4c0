"""Taking back a change that was made in an overlay."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from knoten.console.command import Command
from knoten.console.invocation import Invocation
from knoten.console.prose import some
from knoten.engine.arguments import Words, several
from knoten.engine.operation import operation, procedure
from knoten.engine.result import Result
from knoten.engine.workspace import Workspace
from knoten.errors import NotFound, suggest
from knoten.features.overlays.changes import renames
from knoten.features.overlays.layers import owner_of
from knoten.features.overlays.layout import layers_of
from knoten.model.short_ids import id_among
from knoten.store import journal
from knoten.store.lock import locked

_open_layers = operation("layers")(layers_of)


@dataclass
class Discarded(Result):
    changed: list[str]
    """The files that are now as in the parent."""
    remaining: list[str]
    """Those that the overlay still changes."""


@procedure("discard")
def discard(workspace: Workspace, nodes: Words, *, dry_run: bool = False) -> Discarded:
    """In an overlay, drop what was done to these nodes, or to `graph.yaml`."""
    with locked(workspace.root):
        journal.recover(workspace.root)
        layers = _open_layers.run(workspace)
        changes = layers.changes()
        renamed = renames(changes.values())
        dropped: set[str] = set()
        owners = set(map(owner_of, changes))
        for name in several(nodes):
            node_id = id_among(name, owners) or name
            dropped |= _paths_of(node_id, changes.keys(), renamed)
        if not dry_run:
            journal.publish(workspace.root, layers.reverting_edits(dropped))
    return Discarded(sorted(dropped), sorted(changes.keys() - dropped))


def _paths_of(name: str, changed: Collection[str], renamed: dict[str, str]) -> set[str]:
    """The changed files that belong to a node, under both of its ids if it was renamed."""
    owners = {name}
    for old, new in renamed.items():
        if name in (old, new):
            owners |= {old, new}
    paths = {path for path in changed if owner_of(path) in owners}
    if not paths:
        hint = suggest(name, dict.fromkeys(map(owner_of, changed)))
        raise NotFound(f"this overlay has not changed '{name}'", hint=hint)
    return paths


def _prose(result: Discarded, dry_run: bool) -> Iterator[str]:
    yield f"{'Would be' if dry_run else '✓ Now'} as in the parent: {some(result.changed, 10)}"
    if result.remaining:
        yield f"Still changed here: {some(result.remaining, 10)}"


def _run(invocation: Invocation, nodes: Words, dry_run: bool) -> None:
    result = discard.run(invocation.workspace, nodes, dry_run=dry_run)
    invocation.report(result, lambda _: _prose(result, dry_run))


COMMAND = Command(
    discard, help="In an overlay, drop what was done to these nodes, or to graph.yaml.", run=_run
)
