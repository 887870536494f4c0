"""Removing nodes that were filed by accident, and bringing them back."""

from __future__ import annotations

import functools
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from knoten.console.command import Command, Flag
from knoten.console.flags import NODES
from knoten.console.prose import counted, some, write_report_lines
from knoten.daily.removal.copies import Copies, Copy
from knoten.daily.removal.obstacles import check_removable, links_from_others, still_linked
from knoten.daily.removal.protection import offences_of_removing, protected
from knoten.daily.writing.supersede import retire_targets
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.node import Node
from knoten.model.snapshot import Filter
from knoten.store.cache.snapshot import CachedSnapshot

_NODES_SHOWN = 10


@dataclass
class Removed(Written):
    nodes: list[str]
    """Those that were removed, or with `undo`, brought back."""
    copy: str | None = None
    """The folder, within the graph's, that keeps the removed files."""


# No server offers it: on a shared one, what is uncommitted may be another client's work.
@operation("remove", writes=True, local=True, unwrapped=True)
def remove(call: Call, nodes: Words = (), *, undo: bool = False, dry_run: bool = False) -> Removed:
    """Remove nodes that were filed by accident, with their attachments, all or none.

    A node that is committed with a verdict or results stays. A copy of each is kept outside git:
    `undo` brings back the named nodes, or else those of the last removal.
    """
    wanted, copies = several(nodes), Copies(call.store.root)
    step = _bring_back if undo else _take_out
    outcome = call.wrapped(functools.partial(step, call, wanted, copies, dry_run))
    # The copies land in the same change, but are no part of the graph: no verdict names them.
    if call.change and not dry_run:
        copies.hide_from_git()
        call.change = call.change._replace(edits=[*call.change.edits, *copies.edits])
    return outcome


def _take_out(call: Call, wanted: list[str], copies: Copies, dry_run: bool) -> Removed:
    with refusing(wanted[0] if wanted else ""):
        files = _files_by_node(Draft(call, dry_run), wanted)
        offences = offences_of_removing(call.store, [own[0] for own in files.values()])
        draft, ids = Draft(call, dry_run), [node.id for node in files]
        links = links_from_others(draft, set(ids))
        if offences:
            raise protected(draft, files, offences, is_linked=bool(links))
        if links:
            raise still_linked(draft, links)
        for node, (_, *attachments) in files.items():
            draft.remove(node)
            for path in attachments:
                draft.put(path, None)
            copies.keep(node, files[node], draft.before)
        _revive_superseded(draft, [*files])
        return draft.submit(Removed(ids, None if dry_run else copies.next_folder), ids)


def _files_by_node(draft: Draft, wanted: list[str]) -> dict[Node, list[str]]:
    """The named nodes, each with the path of its file and then those of its attachments."""
    if not wanted:
        raise InvalidInput("no node was named")
    nodes = {node.id: node for node in map(draft.before.require, wanted)}.values()
    for node in nodes:
        check_removable(draft, node)
    return {node: [node.path or "", *_attachments(node, draft.before)] for node in nodes}


def _attachments(node: Node, snapshot: CachedSnapshot) -> list[str]:
    """The files that a node lists, and any others in its folder of attachments."""
    listed = (snapshot.attachment(node, name) for name in node.attachments)
    paths = {*listed, *snapshot.listing(f"{names.ATTACHMENTS}/{node.id}")}
    # An alias may name another node, whose files must stay.
    own = (path for path in paths if snapshot.resolve(path.split("/")[1]) == node.id)
    return sorted(path for path in own if snapshot.size(path) is not None)


def _revive_superseded(draft: Draft, removed: list[Node]) -> None:
    """Takes back what filing a removed node did to those that it alone superseded."""
    words, after = draft.words, draft.after()
    targets = {to for node in removed for to in node.targets(words.rel.supersedes)}
    retired = after.nodes(Filter(targets, statuses=[words.status.superseded]))
    revived = [node for node in retired if not after.citers(node.id, words.rel.supersedes)]
    marks = tuple(f"superseded by {node.id} on " for node in removed)
    for node in revived:
        editor = draft.edit(node)
        editor.frontmatter.set(("status",), words.status.alive)
        for line in (node.section(words.heading.superseded) or "").splitlines():
            if line.startswith(marks):
                editor.remove_line(line, words.heading.superseded)
        draft.stamp(node.id)
    if revived:
        ids = [node.id for node in revived]
        draft.call.notes.append(f"No longer superseded: {some(ids, _NODES_SHOWN)}")


def _bring_back(call: Call, wanted: list[str], copies: Copies, dry_run: bool) -> Removed:
    draft = Draft(call, dry_run)
    with refusing(wanted[0] if wanted else ""):
        chosen = copies.named(wanted) if wanted else copies.of_last_removal()
        for copy in chosen:
            _check_free(draft, copy)
            for edit in copies.take(copy):
                draft.replace(edit.path, edit.after, executable=edit.executable)
        for node in draft.edited_nodes():
            if node.status not in draft.words.fallen:
                retire_targets(draft, node)
        draft.refusal_hint = f"Nothing was written. The copy to mend is in {chosen[0].folder}/."
        ids = [copy.id for copy in chosen]
        return draft.submit(Removed(ids), ids)


def _check_free(draft: Draft, copy: Copy) -> None:
    taken = [path for path in copy.paths if draft.before.size(path) is not None]
    if taken:
        raise InvalidInput(
            f"{taken[0]} exists again",
            hint=f"Make way with `knoten rename {shlex.quote(copy.id)} NEW`. The removed one is "
            f"kept as {copy.stored(taken[0])}.",
        )


def _prose(result: Removed) -> Iterator[str]:
    if result.diff is None:
        line = some(result.nodes, _NODES_SHOWN)
        attached = sum(not names.is_node_path(path) for path in result.changed)
        if attached:
            line += f", with {counted(attached, 'attachment')}"
        yield f"- {line}" if result.copy else f"+ {line}"
    yield from write_report_lines(result)
    if result.copy:
        yield "To take this back: knoten remove --undo"


COMMAND = Command(
    remove,
    _prose,
    help="""Remove nodes that were filed by accident, with their attachments, all or none.

    - reads their ids from stdin. A node that is committed with a verdict or results stays.
    """,
    flags={
        "nodes": NODES,
        "undo": Flag("Bring back these nodes, or else those of the last removal."),
    },
)
