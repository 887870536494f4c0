"""One node in full."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from knoten import extensions
from knoten.analysis.chains import Chain, Explainer
from knoten.console.command import Command
from knoten.console.flags import grouped, show_all
from knoten.console.prose import badge, fact, route, some
from knoten.console.run_prose import run_position
from knoten.daily.run_details import body_with_edit, is_run_detail, run_detail_lines
from knoten.daily.summary import Summary, summarise, verdict_link_lines
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.extensions import AnswerPart
from knoten.model.amendments import AMENDED, describe_amendment
from knoten.model.holds import HELD, Hold
from knoten.model.node import ORIGIN, OWN_KEY, Node
from knoten.model.run_edits import EDIT, edit_text
from knoten.model.snapshot import Snapshot
from knoten.text.markdown import one_line, trim
from knoten.text.values import Value, as_text

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

_LISTED = 20
"""How many falls, seeds, parameters and backlinks of one relation are listed without `--all`."""
_SHOWN_APART = (OWN_KEY, "id", "type", "status", "cause", "links", "attachments")


@dataclass
class AttachmentFile:
    path: str
    size_kb: float | None = None
    missing: bool | None = None


@dataclass(kw_only=True)
class NodeDetail(Report, Summary):
    """A node's summary, with all that its file holds and the links that point at it."""

    path: str | None
    frontmatter: dict[str, Value]
    links: list[dict[str, Value]]
    backlinks: list[dict[str, str]]
    body: str
    covers: str | None = None
    attachment_files: list[AttachmentFile] | None = None
    chains: list[Chain] | None = None
    """If it is in question, how each fall reaches it."""
    commits: list[Value] | None = None
    """For a claim made in commits, those commits and their footers."""
    sealed_by: str | None = None
    """In a governed graph, who sealed its last change."""
    unsealed: bool | None = None
    """In a governed graph, whether it was edited by hand."""
    missing_commit: str | None = None
    """The commit that its code is restored from, if no repository nearby has it."""
    edit: str | None = None
    """For a run, the diff from the code that it built on. It is empty if that is the same."""
    origin: str | None = None
    """For a statement of a blueprint, its file and line."""
    dead_ends: list[Summary] | None = None
    """For a statement of a blueprint, the fallen nodes in files that link to it."""


@operation("show")
def show(call: Call, node: str, **scope: Unpack[Scope]) -> NodeDetail:
    """The whole of one node: its fields, its links both ways, its prose and its files."""
    snapshot = call.read(about=[node], **scope)
    words = snapshot.config.words
    found = snapshot.require(node)
    summary = summarise(found, snapshot)
    from_features: dict[str, Any] = {}
    for part in extensions.active(AnswerPart, call.store.root, snapshot.config.settings):
        from_features |= part.node_details(call, snapshot, found)
    files = [_attachment_file(path, snapshot) for path in summary.attachments or []]
    return NodeDetail(
        **from_features,
        **vars(summary),
        path=found.path,
        origin=found.origin or None,
        frontmatter=found.fields,
        links=[link for link in found.listed("links") if isinstance(link, dict)],
        backlinks=[
            {"rel": words.inverse(link.rel), "to": link.source}
            for link in snapshot.links(targets=[found.id])
        ],
        body=trim(found.body),
        covers=found.says(words.heading.covers),
        attachment_files=files or None,
        chains=Explainer(snapshot).chains(found.id) if summary.in_question else None,
        commits=None if found.path else found.listed("commits"),
        edit=edit_text(found, snapshot) if _has_edit(found, snapshot) else None,
    )


def _has_edit(node: Node, snapshot: Snapshot) -> bool:
    return node.type == snapshot.config.words.type.run or EDIT[1] in node.mapping(OWN_KEY)


def _attachment_file(path: str, snapshot: Snapshot) -> AttachmentFile:
    size = snapshot.size(path)
    if size is None:
        return AttachmentFile(path, missing=True)
    return AttachmentFile(path, size_kb=round(size / 1024, 1))


def _prose(node: NodeDetail, limit: int | None) -> Iterator[str]:
    place = f"{node.type or 'no type'}, {node.path or node.origin or 'made in commits'}"
    yield f"[{badge(node)}] {node.id}  ({place})"
    yield from _fall_lines(node.chains or [], limit)
    yield from _verdict_lines(node)
    yield from _dead_end_lines(node.dead_ends or [], limit)
    yield from run_detail_lines(node, limit)
    yield from _own_record_lines(node.frontmatter.get(OWN_KEY))
    yield from _field_lines(node)
    yield from _mapping_lines("results", node.results)
    yield from _mapping_lines("repro", node.repro)
    if node.missing_commit:
        yield f"    ! the commit {node.missing_commit[:12]} is in no repository here"
    yield from _link_lines(node, limit)
    yield from _attachment_lines(node.attachment_files or [])
    if node.commits:
        yield "  commits:"
        for commit in node.commits:
            yield from _commit_lines(commit)
    if body := body_with_edit(node, limit):
        yield from ["", *body.split("\n")]


def _fall_lines(chains: list[Chain], limit: int | None) -> Iterator[str]:
    for chain in chains[:limit]:
        yield from fact(
            "in question", f"{route(chain.route, chain.relations)}, which is {chain.kind}"
        )
    if limit and len(chains) > limit:
        yield f"  … and {len(chains) - limit} more falls; --all lists them"


def _dead_end_lines(dead_ends: list[Summary], limit: int | None) -> Iterator[str]:
    for dead in dead_ends[:limit]:
        yield from fact("dead end", f"{dead.id}: {one_line(dead.title)}")
        yield from fact("why it died", one_line(dead.why_it_died or ""), "    ")
        yield from fact("reopen if", one_line(dead.what_would_reopen_this or ""), "    ")
    if limit and len(dead_ends) > limit:
        yield f"  … and {len(dead_ends) - limit} more dead ends; --all lists them"


def _verdict_lines(node: NodeDetail) -> Iterator[str]:
    sealed_by = "nobody: it was edited by hand" if node.unsealed else node.sealed_by
    yield from fact("sealed by", sealed_by)
    yield from fact("run", run_position(node.run))
    yield from verdict_link_lines(node, "  ")
    yield from fact("UNBLOCKED", node.unblocked)
    yield from fact("cause", node.cause)
    yield from fact("reopen if", one_line(node.what_would_reopen_this or "", None))


def _own_record_lines(records: Value) -> Iterator[str]:
    """What knoten has recorded under its own key. Anything malformed is shown as it is."""
    if not isinstance(records, dict):
        return
    hold = Hold.of(records)
    for key, value in records.items():
        if key == "despite" and isinstance(value, dict):
            yield from _despite_lines(value)
        elif key == AMENDED[1] and isinstance(value, list):
            yield from _amendment_lines(value)
        elif key == HELD[1] and hold:
            yield from fact("held by", f"{hold.by} until {hold.until}")
        elif key != ORIGIN[1] and not is_run_detail(key, value):
            yield from fact(key, as_text(value))


def _despite_lines(entries: dict[str, Value]) -> Iterator[str]:
    for fallen, entry in entries.items():
        reason = entry.get("reason") if isinstance(entry, dict) else entry
        yield from fact("despite", f"{fallen}: {as_text(reason)}")


def _amendment_lines(entries: list[Value]) -> Iterator[str]:
    for entry in entries:
        text = describe_amendment(entry, None) if isinstance(entry, dict) else as_text(entry)
        yield from fact("amended", text)


def _field_lines(node: NodeDetail) -> Iterator[str]:
    for key, value in node.frontmatter.items():
        if not _is_shown_apart(node, key, value):
            yield from fact(key, as_text(value))


def _is_shown_apart(node: NodeDetail, key: str, value: Value) -> bool:
    """Whether another part of the prose shows this key of the frontmatter."""
    if key in ("results", "repro"):
        return isinstance(value, dict)
    if key in ("series", "step"):
        return node.run is not None
    if key == "commits":
        return node.commits is not None
    return key in _SHOWN_APART


def _mapping_lines(heading: str, values: dict[str, Value] | None) -> Iterator[str]:
    if values:
        yield f"  {heading}:"
        for key, value in values.items():
            yield f"    {key}: {as_text(value)}"


def _link_lines(node: NodeDetail, limit: int | None) -> Iterator[str]:
    if node.links or node.backlinks:
        yield "  links:"
    for link in node.links:
        line = f"    → {link['rel']} {link['to']}"
        other_keys = {key: value for key, value in link.items() if key not in ("rel", "to")}
        yield f"{line}  {as_text(other_keys)}" if other_keys else line
    backlinks = grouped((link["rel"], link["to"]) for link in node.backlinks)
    for rel, sources in backlinks.items():
        advice = " (--all lists them)" if limit and len(sources) > limit else ""
        yield f"    ← {rel} {some(sources, limit)}{advice}"


def _attachment_lines(files: list[AttachmentFile]) -> Iterator[str]:
    if files:
        yield "  attachments:"
    for file in files:
        size = "MISSING" if file.missing else f"{file.size_kb} kB"
        yield f"    {file.path}  ({size})"


def _commit_lines(commit: Any) -> Iterator[str]:
    line = commit["subject"]
    if commit["hash"]:
        line = f"{commit['hash'][:7]} {commit['date'][:10]} {commit['author']}: {line}"
    if commit["status"]:
        line += f"  [{commit['status']}]"
    yield f"    {line}"
    for key, text in commit["footers"].items():
        yield f"      {key}: {one_line(text)}"


def _run(invocation: Invocation, node: str, everything: bool, **scope: Unpack[Scope]) -> None:
    limit = None if everything else _LISTED
    detail = show.run(invocation.workspace, node, **scope)
    invocation.report(detail, functools.partial(_prose, limit=limit))


COMMAND = Command(
    show,
    help="Print the whole of one node, with the links that point at it.",
    examples=["hyp-restarts"],
    flags={
        "everything": show_all(
            "Shorten nothing: every link, fallen node and seed, and a run's whole edit."
        )
    },
    run=_run,
)
