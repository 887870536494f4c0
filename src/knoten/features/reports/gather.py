"""Gathers the structured form of a write-up."""

from __future__ import annotations

from collections import defaultdict

from knoten.analysis.loops.runs import by_series, runs
from knoten.features.reports.entries import Entries
from knoten.features.reports.outline import Outline, Part
from knoten.features.reports.passages import described, mention, passages, source
from knoten.features.reports.selection import Selection
from knoten.features.reports.write_up import Claim, Described, SeriesReport, WriteUp
from knoten.features.runs.lessons.answer import digest_from
from knoten.features.runs.lessons.cached import digest_data
from knoten.model.node import Node
from knoten.text.values import as_text, is_missing


def gather(outline: Outline, selection: Selection, title: str, date: str) -> WriteUp:
    entries, period = Entries(outline, selection), selection.period
    claims = [entries.claim(key) for key in selection.entries]
    parts: dict[Part, list[Claim]] = defaultdict(list)
    for claim in claims:
        parts[outline.parts[claim.id]].append(claim)
    cited = dict.fromkeys(key for claim in claims for key in claim.sources)
    removed = [node for node in period.removed if outline.is_claim(node)] if period else []
    return WriteUp(
        title=title,
        description=as_text(outline.snapshot.config.settings.get("description")) or None,
        date=date,
        since=period.start if period else None,
        tags=selection.tags,
        questions=_questions(outline),
        holds=parts["holds"],
        conditional=parts["conditional"],
        in_question=parts["in_question"],
        died=parts["died"],
        retracted=parts["retracted"],
        open=parts["open"],
        other=parts["other"],
        other_experiments=list(map(entries.measurement, _loose_experiments(outline, selection))),
        held_before=[
            mention(outline.nodes[key])
            for key in selection.unchanged
            if outline.parts[key] == "holds"
        ],
        removed=[mention(node) for node in removed if selection.has_tag([node])],
        series=_series(outline, selection, claims),
        gates=_gates(outline, claims),
        sources=[source(node) for key in cited if (node := outline.node(key))],
    )


def _questions(outline: Outline) -> list[Described]:
    """The questions that are written down and have not fallen, the oldest first."""
    found = [
        node
        for node in outline.nodes.values()
        if node.type == outline.words.type.question and node.id not in outline.states.fallen
        if not is_missing(node.title)
    ]
    return [described(node) for node in sorted(found, key=lambda node: node.head.created)]


def _loose_experiments(outline: Outline, selection: Selection) -> list[Node]:
    """The experiments that belong to no claim."""
    members = (node for key in outline.parts for node in outline.members(key))
    placed = {test.id for node in members for test in outline.evidence(node)}.union(outline.parts)
    return [
        node
        for node in outline.nodes.values()
        if node.type == outline.words.type.experiment and node.id not in placed
        if selection.has_tag([node]) and selection.has_changed([node])
    ]


def _series(outline: Outline, selection: Selection, claims: list[Claim]) -> list[SeriesReport]:
    """The series that have the tags and ran within the period, and those that a claim cites."""
    cited, period = {test.id for claim in claims for test in claim.experiments}, selection.period
    found = []
    for name, members in by_series(runs(outline.snapshot).values()).items():
        nodes = [outline.nodes[run.id] for run in members if run.id in outline.nodes]
        is_selected = selection.has_tag(nodes) and selection.has_changed(nodes)
        if is_selected or any(run.id in cited for run in members):
            new_runs = sum(run.id in period.new for run in members) if period else None
            found.append(SeriesReport(digest_from(digest_data(outline.snapshot, name)), new_runs))
    return found


def _gates(outline: Outline, claims: list[Claim]) -> list[Described]:
    """The gates that the claims name, each with its rule."""
    named = {gate.id: gate for claim in claims for gate in (*claim.survived, *claim.killed_by)}
    found = []
    for key, gate in named.items():
        node = outline.node(key)
        said = passages(node, [outline.words.heading.reason]) if node else []
        found.append(Described(key, gate.title, said[:1]))
    return found
