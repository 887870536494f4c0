"""Changing the status of nodes, and adding to them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from knoten.analysis.doubt import retractors
from knoten.analysis.loops.runs import inherited_code
from knoten.console.command import Command, Flag
from knoten.console.flags import NODES, text_file
from knoten.console.gain_prose import gain_lines
from knoten.console.prose import some, write_report_lines
from knoten.daily.commit import next_step
from knoten.daily.writing.amend import record_amendment
from knoten.daily.writing.content import (
    Additions,
    Links,
    extend_node,
    finish_node,
    link_pairs,
    resolved_pairs,
    set_fields,
)
from knoten.daily.writing.content_flags import ADDITION_FLAGS, read_links
from knoten.daily.writing.despite import stand_despite
from knoten.daily.writing.prose import compression_lines
from knoten.daily.writing.supersede import Compression, retire_targets
from knoten.daily.writing.unset import unset_keys
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.errors import InvalidInput, suggest
from knoten.model.holds import HELD, Hold
from knoten.model.node import OWN_KEY, Node
from knoten.rules.record import check_edit
from knoten.text.editor import NodeEditor
from knoten.text.files import BOM
from knoten.text.values import is_missing

if TYPE_CHECKING:
    from knoten.analysis.loops.contrast import Contrast


@dataclass
class Updated(Written):
    status: str
    """UPDATED, or DRY_RUN."""
    node: str
    """The first of `nodes`."""
    node_status: str
    nodes: list[str]
    next: str
    compressed: Compression | None = None
    contrast: Contrast | None = None
    """What `from_runs` found."""


@operation("update", writes=True)
def update(
    call: Call,
    nodes: Words,
    *,
    append: str | None = None,
    unlink: Links = (),
    unset: Words = (),
    despite: Mapping[str, str] | None = None,
    amend: str | None = None,
    from_runs: tuple[str, str] | None = None,
    dry_run: bool = False,
    **additions: Unpack[Additions],
) -> Updated:
    """Change the status of one node or several, and add to them, as one change.

    A section that is missing, empty or TODO is filled, and any other is added to. `title` fills a
    missing or TODO title. A result that is on record cannot be changed. `despite` maps fallen nodes
    to the reason why these nodes stand without them. `valid_from` and `valid_to` say when the
    `links` hold. With the reason `amend`, results, title and sections replace what is there.
    `from_runs` records how much better the second run is than the first, as the results `gain`,
    `gain_se` and `n`, and links to both. `unset` names fields and tags to remove, and with `amend`
    results; a field may be dotted.
    """
    draft = Draft(call, dry_run)
    names = several(nodes)
    with refusing(names[0] if names else ""):
        if not names:
            raise InvalidInput("no node was named")
        if not any([append, unlink, unset, despite, from_runs, *additions.values()]):
            raise _nothing_to_change()
        originals = _editable_nodes(draft, names, additions, drops_link=bool(unlink or despite))
        unwanted_links = _existing_links(draft, originals, unlink)
        unset_keys(draft, originals, several(unset))
        for fallen, reason in (despite or {}).items():
            stand_despite(draft, originals, fallen, reason)
        contrast = None
        if from_runs is not None:
            from knoten.daily.writing.from_runs import with_gain  # statistics is slow to import

            contrast, additions = with_gain(draft, originals, from_runs, additions)
        for original in originals:
            _remove_links(draft.edit(original), original, unwanted_links)
            _edit_node(draft, original, additions, append, amend)
        compressed = _check_and_supersede(draft, originals)
        call.notes += _status_notes(draft, originals, additions.get("status"))
        ids = [original.id for original in originals]
        first = draft.require(ids[0])
        status = "DRY_RUN" if dry_run else "UPDATED"
        outcome = Updated(status, first.id, first.status, ids, next_step(first, draft), compressed)
        outcome.contrast = contrast
        return draft.submit(outcome, ids)


def _nothing_to_change() -> InvalidInput:
    hint = (
        "Give --status, --section, --append, --link, --unlink, --result, --field, --tag or --unset."
    )
    return InvalidInput("there is nothing to change", hint=hint)


def _editable_nodes(
    draft: Draft, names: list[str], additions: Additions, *, drops_link: bool
) -> list[Node]:
    """The named nodes, each once. One without a file is refused, with advice for this change."""
    nodes = {node.id: node for node in map(draft.before.require, names)}
    for node in nodes.values():
        if node.path is None:
            links = link_pairs(additions.get("links", ()))
            raise draft.no_file_error(node, additions.get("status"), links, drops_link=drops_link)
    return list(nodes.values())


def _existing_links(draft: Draft, nodes: list[Node], links: Links) -> list[tuple[str, str]]:
    """The links to remove, as pairs. It is an error if none of the nodes has one of them."""
    present = {f"{link.rel}={link.to}" for node in nodes for link in node.links}
    # A link that leads nowhere is named as it is written, though that may be a short id.
    as_written = [(rel, to) for rel, to in link_pairs(links) if f"{rel}={to}" in present]
    others = [pair for pair in link_pairs(links) if pair not in as_written]
    pairs = as_written + resolved_pairs(others, draft.before)
    for rel, to in pairs:
        link = f"{rel}={to}"
        if link not in present:
            hint = suggest(link, sorted(present))
            raise InvalidInput(f"there is no link {link} to remove", hint=hint)
    return pairs


def _remove_links(editor: NodeEditor, node: Node, unwanted: list[tuple[str, str]]) -> None:
    for position, link in reversed(list(enumerate(node.links))):
        if (link.rel, link.to) in unwanted:
            editor.frontmatter.delete(("links", position))


def _edit_node(
    draft: Draft, original: Node, additions: Additions, append: str | None, amend: str | None
) -> None:
    editor = draft.edit(original)
    status, title = additions.get("status"), additions.get("title")
    fields, sections = additions.get("fields") or {}, additions.get("sections") or {}
    if status:
        set_fields(editor, {"status": status})
    if amend is None:
        fill_title(editor, original, title)
    else:
        additions = {**additions, "sections": None}  # the amendment replaces them instead
    if append:
        editor.append(append.removeprefix(BOM))
    extend_node(editor, additions, draft.before)
    set_fields(editor, fields)
    finish_node(editor, draft, additions)
    if amend is not None:
        record_amendment(draft, original, amend, title, sections)
    release_hold(editor, original, status)
    if "updated" not in fields:
        draft.stamp(original.id)


def _check_and_supersede(draft: Draft, originals: list[Node]) -> Compression | None:
    """Objects to edits that rewrite the record, and retires what the alive nodes supersede."""
    edited_graph = draft.after()
    compressed = None
    for original in originals:
        edited = draft.require(original.id)
        draft.objections += check_edit(original, edited, draft.before, edited_graph)
        if edited.status == draft.words.status.alive:
            compressed = retire_targets(draft, edited) or compressed
    return compressed


def _status_notes(draft: Draft, originals: list[Node], status: str | None) -> Iterator[str]:
    """Notes on what the new status does not achieve."""
    if status == draft.words.status.alive:
        ids = {original.id for original in originals}
        for node_id, retractor in retractors(draft.after()).items():
            if node_id in ids:
                yield (
                    f"{node_id} stays retracted for as long as {retractor} is alive and "
                    "retracts it."
                )
    if status == draft.words.status.retracted:
        first = originals[0]
        if note := inherited_code(draft.before, first.id, first.status):
            yield note


def release_hold(editor: NodeEditor, old: Node, status: str | None) -> None:
    """Ends the hold that `knoten take` put on a node, if its status changes."""
    if status not in (None, old.status) and Hold.of(editor.fields().get(OWN_KEY)):
        editor.frontmatter.delete(HELD)


def fill_title(editor: NodeEditor, node: Node, title: str | None) -> None:
    """Gives a node the title that it lacks. It is an error to change one that it has."""
    if title is None or title.strip() == node.title:
        return
    if not is_missing(node.title):
        raise InvalidInput(
            f"'{node.id}' has a title already, and what was claimed stays",
            hint="Mend a slip with --amend REASON. File a new claim as its own node, which may "
            "supersede or retract this one.",
        )
    editor.set_title(title)


def _prose(result: Updated) -> Iterator[str]:
    if not result.changed:
        yield "Nothing changed: it was so already."
    elif result.diff is None:
        line = f"~ {some(result.nodes, 10)}"
        if len(result.nodes) == 1 and result.node_status:
            line += f" ({result.node_status})"
        yield line
    if result.contrast:
        yield from gain_lines(result.contrast)
        if result.contrast.gain_se is None:
            yield "gain_se is left out, so no check on it can pass."
    yield from compression_lines(result.compressed)
    yield from write_report_lines(result)


COMMAND = Command(
    update,
    _prose,
    help="""Change one node or several, all or none. - reads their ids from stdin.

    --section fills a section that is missing, empty or TODO, and adds to any other. --title fills
    a title that is missing or TODO. A result that is on record changes only with --amend.
    """,
    examples=[
        'idea-near-pairs --section "Plan=Start with ten neighbours."',
        "idea-near-pairs --link prov:used=source-testbed",
    ],
    flags={
        "nodes": NODES,
        **ADDITION_FLAGS,
        "append": text_file("Markdown for the end of the body; - is stdin."),
        "unlink": Flag("Remove a link.", "REL=TO", convert=read_links),
        "unset": Flag("Remove a field or tag, or with --amend a result.", "KEY"),
        "despite": Flag("Record why this node still holds, although FALLEN fell.", "FALLEN=REASON"),
        "from_runs": Flag("Record run B's gain over run A as gain, gain_se and n.", "A B"),
        "amend": Flag(
            "Let --result, --title, --section and --unset mend a slip. The old value is kept.",
            "REASON",
        ),
    },
)
