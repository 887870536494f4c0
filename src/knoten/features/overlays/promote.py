"""Offering an overlay's changes to its parent."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from knoten.analysis.versions import versions_between
from knoten.console.command import Command
from knoten.console.prose import some, write_report_lines
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation, procedure
from knoten.engine.workspace import Workspace
from knoten.features.overlays.changes import node_edits, renames
from knoten.features.overlays.layers import Layers
from knoten.features.overlays.layout import layers_of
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
    """The parent's folder. The paths in `changed` lie in it."""


@procedure("promote")
def promote(workspace: Workspace, *, dry_run: bool = False) -> Promoted:
    """Offer an overlay's changes to its parent, as one write through the parent's gate.

    A node that both have changed is merged. Once it has landed, the overlay is empty again.
    """
    with locked(workspace.root):
        journal.recover(workspace.root)
        layers = _readable_layers.run(workspace)
        edits = [*layers.changes().values()]
        promoted = _write_to_parent.run(workspace.of(layers.parent.root), edits, dry_run=dry_run)
        if not dry_run:
            journal.publish(workspace.root, layers.reverting_edits(layers.touched_paths()))
    return promoted


@operation("offered")
def _readable_layers(call: Call) -> Layers:
    """The overlay's layers. An overlay with an unreadable file cannot be promoted."""
    layers = layers_of(call)
    if unreadable := call.read().unreadable:
        raise unreadable[0].error()
    return layers


@operation("promote", writes=True)
def _write_to_parent(call: Call, edits: list[Edit], dry_run: bool = False) -> Promoted:
    draft, by_id = Draft(call, dry_run), node_edits(edits)
    removals = {by_id[new].path: by_id[old] for old, new in renames(edits).items()}
    ordered = sorted(edits, key=_removals_first)
    for edit in ordered:
        _add_to_draft(draft, *_following_renames(edit, removals, draft))
    draft.refusal_hint = (
        "Nothing was written. Mend the above in the overlay, or `discard` it there."
    )
    ids = [names.node_id(edit.path) for edit in ordered if names.is_node_path(edit.path)]
    after = draft.after()
    versions = versions_between(draft.before, after, ids)
    draft.objections += check_record(draft.before, after, versions)
    return draft.submit(Promoted(call.store.root), ids or [CONFIG_FILE])


def _removals_first(edit: Edit) -> tuple[bool, bool]:
    """A sort key that puts removals first, and graph.yaml last."""
    return edit.after is not None, edit.path == CONFIG_FILE


def _following_renames(
    edit: Edit, removals: dict[str, Edit], draft: Draft
) -> tuple[Edit, bytes | None]:
    """An edit and the parent's version to merge it with, which follows a node to its new id.

    `removals` has, for the new path of each renamed node, the edit that removes its old file.
    """
    in_parent = draft.before.read(edit.path)
    if in_parent and edit in removals.values():
        return edit._replace(before=in_parent), in_parent
    if in_parent is None and edit.path in removals:
        removal = removals[edit.path]
        return edit._replace(before=removal.before), draft.before.read(removal.path)
    return edit, in_parent


def _add_to_draft(draft: Draft, edit: Edit, in_parent: bytes | None) -> None:
    """Puts the merged file into the draft, or else an objection that names the conflict."""
    subject = names.node_id(edit.path) if names.is_node_path(edit.path) else edit.path
    with refusing(subject):
        try:
            draft.replace(edit.path, _merged(edit, in_parent), executable=edit.executable)
        except _Conflict as conflict:
            message = (
                f"The parent has {conflict}. `knoten discard {shlex.quote(subject)}` "
                "in the overlay goes with the parent's, and you can then make your change again."
            )
            draft.objections.append(Violation(subject, "conflict", message))


class _Conflict(Exception):
    """A file cannot be merged. The text says what the parent has done to it."""


def _merged(edit: Edit, in_parent: bytes | None) -> bytes | None:
    """A file with both the overlay's edit and the parent's changes. None if it is to be removed."""
    base, mine, theirs = (
        data and without_carriage_returns(data) for data in (edit.before, edit.after, in_parent)
    )
    if theirs == base:
        return edit.after
    if theirs == mine:
        return in_parent
    if edit.path == CONFIG_FILE:
        if settings := merge_settings(base or b"", mine or b"", theirs or b""):
            return settings
    elif base and mine and theirs and names.is_node_path(edit.path):
        node = merge_nodes(base, mine, theirs, merge_by_lines)
        if node.clean:
            return node.data
    raise _Conflict(_what_parent_did(base, theirs))


def _what_parent_did(base: bytes | None, theirs: bytes | None) -> str:
    if base is None:
        return "filed another"
    return "removed it" if theirs is None else "changed it too"


def _prose(result: Promoted) -> Iterator[str]:
    if not result.changed:
        yield "Nothing to promote."
    elif result.diff is None:
        yield f"✓ Promoted to {result.parent}: {some(result.changed, 10)}"
    yield from write_report_lines(result)


COMMAND = Command(
    promote,
    _prose,
    help="Offer this overlay's changes to its parent, as one write through the parent's gate.",
)
