"""What became of a node, as `query` and `show` tell it."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.analysis.doubt import challengers, in_question, retractors
from knoten.analysis.runs import Run, as_run
from knoten.analysis.unblocked import unblocked
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.text.values import Value, as_text

_EXCERPT = 400


@dataclass(kw_only=True)
class Summary:
    id: str
    type: str
    status: str
    verdict: str
    title: str
    in_question: bool
    retracted: bool
    """By its status, or by an alive node."""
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
    replacing = [words.rel.supersedes, *words.relations_that("replaces")]
    superseded_by = [other for rel in replacing for other in snapshot.whole.citers(node.id, rel)]
    warning = None
    if retracted_by:
        warning = f"Retracted by {', '.join(retracted_by)}. Do not build on it."
    elif superseded_by:
        warning = f"Superseded by {', '.join(superseded_by)}. Build on that instead."
    return Summary(
        id=node.id,
        type=node.type,
        status=node.status,
        verdict=words.verdict(node.status),
        title=node.title,
        in_question=node.id in in_question(snapshot),
        retracted=node.status == words.status.retracted
        or bool(retracted_by and node.id in retractors(snapshot)),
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
        warning=warning,
        why_it_died=node.says(words.heading.death, _EXCERPT),
        what_would_reopen_this=node.says(words.heading.reopen, _EXCERPT),
        results=node.results or None,
        repro=node.mapping("repro") or None,
        attachments=[snapshot.attachment(node, name) for name in node.attachments] or None,
    )
