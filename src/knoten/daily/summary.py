"""What became of a node, as `query` and `show` tell it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from knoten.analysis.doubt import challengers, in_question, retractors
from knoten.analysis.loops.runs import Run, as_run
from knoten.analysis.unblocked import unblocked
from knoten.console.prose import fact, some
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.text.values import Value, as_text

_EXCERPT = 400
_IDS_SHOWN = 8


@dataclass(kw_only=True)
class Summary:
    """A node's verdict, and the nodes and reasons that led to it."""

    id: str
    type: str
    status: str
    verdict: str
    title: str
    in_question: bool
    retracted: bool
    """Whether it is retracted, by its status or by an alive node."""
    challenged: bool
    challenged_by: list[str] | None = None
    run: Run | None = None
    rests_on_fallen: str | None = None
    """If it is in question, a fallen node that puts it there."""
    unblocked: str | None = None
    """Why its wall or its death may no longer hold."""
    cause: str | None = None
    killed_by: list[str] | None = None
    survived_gates: list[str] | None = None
    retracts: list[str] | None = None
    blocked_by: list[str] | None = None
    retracted_by: list[str] | None = None
    superseded_by: list[str] | None = None
    warning: str | None = None
    why_it_died: str | None = None
    what_would_reopen_this: str | None = None
    results: dict[str, Value] | None = None
    repro: dict[str, Value] | None = None
    attachments: list[str] | None = None


def summarise(node: Node, snapshot: Snapshot) -> Summary:
    words = snapshot.config.words
    retracted_by = snapshot.whole.citers(node.id, words.rel.retracts)
    superseded_by = _superseded_by(node, snapshot)
    return Summary(
        id=node.id,
        type=node.type,
        status=node.status,
        verdict=words.verdict(node.status),
        title=node.caption,
        in_question=node.id in in_question(snapshot),
        retracted=_is_retracted(node, retracted_by, snapshot),
        challenged=node.id in challengers(snapshot),
        challenged_by=challengers(snapshot).get(node.id),
        run=as_run(snapshot, node.id, node.status),
        rests_on_fallen=in_question(snapshot).get(node.id),
        unblocked=unblocked(snapshot).get(node.id),
        cause=as_text(node.fields.get("cause")) or None,
        killed_by=node.targets(words.rel.killed) or None,
        survived_gates=node.targets(words.rel.survived) or None,
        retracts=node.targets(words.rel.retracts) or None,
        blocked_by=node.targets(words.rel.blocked) or None,
        retracted_by=retracted_by or None,
        superseded_by=superseded_by or None,
        warning=_warning(retracted_by, superseded_by),
        why_it_died=node.says(words.heading.death, _EXCERPT),
        what_would_reopen_this=node.says(words.heading.reopen, _EXCERPT),
        results=node.results or None,
        repro=node.mapping("repro") or None,
        attachments=[snapshot.attachment(node, name) for name in node.attachments] or None,
    )


def _superseded_by(node: Node, snapshot: Snapshot) -> list[str]:
    words = snapshot.config.words
    replacing = [words.rel.supersedes, *words.relations_that("replaces")]
    return [other for rel in replacing for other in snapshot.whole.citers(node.id, rel)]


def _is_retracted(node: Node, retracted_by: list[str], snapshot: Snapshot) -> bool:
    if node.status == snapshot.config.words.status.retracted:
        return True
    return bool(retracted_by) and node.id in retractors(snapshot)


def _warning(retracted_by: list[str], superseded_by: list[str]) -> str | None:
    if retracted_by:
        return f"Retracted by {', '.join(retracted_by)}. Do not build on it."
    if superseded_by:
        return f"Superseded by {', '.join(superseded_by)}. Build on that instead."
    return None


def verdict_link_lines(summary: Summary, indent: str) -> Iterator[str]:
    """A line for each kind of link that bears on the node's verdict."""
    for label, ids in (
        ("killed by", summary.killed_by),
        ("survived", summary.survived_gates),
        ("blocked by", summary.blocked_by),
        ("retracts", summary.retracts),
        ("RETRACTED by", summary.retracted_by),
        ("superseded by", summary.superseded_by),
        ("challenged by", summary.challenged_by),
    ):
        yield from fact(label, some(ids or [], _IDS_SHOWN), indent)
