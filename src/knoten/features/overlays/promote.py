"""Offering an overlay's changes to its parent."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from knoten.analysis.versions import versions_between
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation, procedure
from knoten.engine.workspace import Workspace
from knoten.features.overlays.layers import Layers
from knoten.features.overlays.overlay import layers_of, renames
from knoten.features.team.merge_nodes import merge_nodes, merge_settings
from knoten.model import names
from knoten.model.change import Edit, without_carriage_returns
from knoten.model.config import CONFIG_FILE
from knoten.model.violation import Violation
from knoten.rules.record import check_record
from knoten.store import journal
from knoten.store.git.driver import merge_by_lines
from knoten.store.lock import locked


@dataclass
class Promoted(Written):
    parent: str
    """Its `changed` are paths there."""


@procedure("promote")
def promote(workspace: Workspace, *, dry_run: bool = False) -> Promoted:
    """Offer an overlay's changes to its parent, as one write through the parent's gate.

    A node that both have changed is merged. Once it has landed, the overlay is empty again.
    """
    with locked(workspace.root):
        journal.recover(workspace.root)
        layers = _offered.run(workspace)
        edits = [*layers.changes().values()]
        promoted = _receive.run(workspace.of(layers.parent.root), edits, dry_run=dry_run)
        if not dry_run:
            journal.publish(workspace.root, layers.clearing(layers.touched()))
    return promoted


@operation("offered")
def _offered(call: Call) -> Layers:
    layers = layers_of(call)
    for fault in call.read().unreadable:
        raise fault.error()
    return layers


@operation("promote", writes=True)
def _receive(call: Call, edits: list[Edit], dry_run: bool = False) -> Promoted:
    draft, ids = Draft(call, dry_run), []
    by_id = {names.node_id(edit.path): edit for edit in edits if names.is_node_path(edit.path)}
    origins = {by_id[new].path: by_id[old] for old, new in renames(edits).items()}
    for edit in sorted(edits, key=lambda each: (each.after is not None, each.path == CONFIG_FILE)):
        present = draft.before.read(edit.path)
        subject = names.node_id(edit.path) if names.is_node_path(edit.path) else edit.path
        if present and edit in origins.values():
            edit = edit._replace(before=present)  # the parent's edits follow it to its new id
        elif present is None and (origin := origins.get(edit.path)):
            edit, present = edit._replace(before=origin.before), draft.before.read(origin.path)
        with refusing(subject):
            try:
                draft.replace(edit.path, _merged(edit, present), executable=edit.executable)
            except _Clash as clash:
                message = (
                    f"The parent has {clash}. `knoten discard {shlex.quote(subject)}` "
                    "in the overlay goes with the parent's, "
                    "and you can then make your change again."
                )
                draft.objections.append(Violation(subject, "conflict", message))
        ids += [subject] * names.is_node_path(edit.path)
    draft.refusal_hint = (
        "Nothing was written. Mend the above in the overlay, or `discard` it there."
    )
    after = draft.after()
    draft.objections += check_record(
        draft.before, after, versions_between(draft.before, after, ids)
    )
    return draft.submit(Promoted(call.store.root), ids or [CONFIG_FILE])


class _Clash(Exception):
    pass


def _merged(edit: Edit, present: bytes | None) -> bytes | None:
    base, mine, theirs = (
        data and without_carriage_returns(data) for data in (edit.before, edit.after, present)
    )
    if theirs in (base, mine):
        return edit.after if theirs == base else present
    if base and mine and theirs and names.is_node_path(edit.path):
        merged = merge_nodes(base, mine, theirs, merge_by_lines)
        if merged.clean:
            return merged.data
    if edit.path == CONFIG_FILE and (
        joined := merge_settings(base or b"", mine or b"", theirs or b"")
    ):
        return joined
    deed = "filed another" if base is None else "removed it" if theirs is None else "changed it too"
    raise _Clash(deed)
