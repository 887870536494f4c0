"""What should I work on next?"""

from __future__ import annotations

import os
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Unpack

from knoten.analysis import compression, metrics
from knoten.analysis.compression import Cluster
from knoten.analysis.doubt import challengers, in_question
from knoten.analysis.metrics import MetricSummary
from knoten.analysis.runs import Run, Series, all_series, as_run
from knoten.analysis.unblocked import unblocked
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.model.names import DRAFT_PREFIX
from knoten.model.node import KILL_IF, OWN_KEY, Link
from knoten.model.records import Hold
from knoten.model.snapshot import Filter, Snapshot, file_order
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.uncommitted import uncommitted

_NOTE = "knoten does not judge whether a condition for reopening is met. That is the research."


@dataclass
class Shape:
    rules: int
    specifics: int
    metrics: list[MetricSummary]
    clusters: int


@dataclass
class FrontierRow:
    id: str
    title: str
    moved: str | None = None
    """The later of `created` and `updated`."""
    reopen_if: str | None = None
    because: str | None = None
    """Why it is in question or unblocked, or need not stay open."""
    challenged_by: list[str] | None = None
    run: Run | None = None
    held_by: str | None = None
    held_until: str | None = None


@dataclass
class Frontier(Report):
    shape: Shape
    in_question: list[FrontierRow]
    challenged: list[FrontierRow]
    compressible: list[Cluster]
    unblocked: list[FrontierRow]
    open: list[FrontierRow]
    unchecked: list[FrontierRow]
    reopenable: list[FrontierRow]
    untested_gates: list[FrontierRow]
    runs: list[Series]
    totals: dict[str, int]
    """How many rows each band has, with or without a limit."""
    note: str
    uncommitted: list[str]
    """The files that differ from the last commit."""
    drafts: list[str]
    """The folders of runs that are under way, or were never filed."""


@operation("frontier")
def frontier(call: Call, *, limit: int | None = None, **scope: Unpack[Scope]) -> Frontier:
    """Claims in question, open work, dead ends that could reopen, and findings to generalise.

    Bands are in id order. With `limit`, each keeps only that many of its most recent rows.
    """
    check_limit(limit)
    snapshot = call.read(**scope)
    result = survey(snapshot, limit)
    _mark_holds(result.open, snapshot, call.workspace.clock())
    if isinstance(snapshot, CachedSnapshot) and not call.moment and call.store.place.has_files:
        result.uncommitted = [] if call.store.parent else uncommitted(call.store.root, snapshot)
        result.drafts = sorted(n for n in os.listdir(call.store.root) if n.startswith(DRAFT_PREFIX))
    return result


def survey(snapshot: Snapshot, limit: int | None) -> Frontier:
    """All of the frontier that depends on neither the time nor git."""
    words = snapshot.config.words
    rules, specifics, clusters = snapshot.remember("compression", lambda: _compression(snapshot))
    doubted, freed = in_question(snapshot), unblocked(snapshot)
    standing = [*words.statuses_meaning(words.status.alive), words.outcome.kept]
    bands = {
        "in_question": Filter(ids=doubted),
        "challenged": Filter(ids=challengers(snapshot), statuses=standing),
        "unblocked": Filter(ids=freed),
        "open": Filter(statuses=words.statuses_meaning(words.status.open)),
        "unchecked": Filter(ids=snapshot.remember("unchecked", lambda: _unchecked(snapshot))),
        "reopenable": Filter(statuses=words.fallen, reopenable=True),
        "untested_gates": Filter(ids=snapshot.remember("untested", lambda: _untested(snapshot))),
    }
    rows = {name: _rows(snapshot, members, limit) for name, members in bands.items()}
    totals = {name: snapshot.count(members) for name, members in bands.items()}
    for row in rows["in_question"]:
        row.because = f"it rests on {doubted[row.id]}, which fell"
    for row in rows["unblocked"]:
        row.because = freed[row.id]
    killed = snapshot.remember("killed", lambda: _killed(snapshot))
    for row in rows["open"]:
        row.because = killed.get(row.id)
    series = all_series(snapshot)
    return Frontier(
        uncommitted=[],
        drafts=[],
        shape=Shape(rules, specifics, metrics.summaries(snapshot), len(clusters)),
        compressible=[Cluster(**cluster) for cluster in clusters[:limit]],
        runs=series[:limit],
        totals={"compressible": len(clusters), **totals, "runs": len(series)},
        note=_NOTE,
        **rows,  # type: ignore[arg-type]
    )


def _mark_holds(rows: list[FrontierRow], snapshot: Snapshot, now: datetime) -> None:
    records = dict(snapshot.field_values(OWN_KEY))
    for row in rows:
        if (hold := Hold.of(records.get(row.id))) and hold.lasts_at(now):
            row.held_by, row.held_until = hold.by, hold.until


def _compression(snapshot: Snapshot) -> list[Any]:
    clusters = [vars(cluster) for cluster in compression.clusters(snapshot)]
    return [*compression.rules_and_specifics(snapshot), clusters]


def _killed(snapshot: Snapshot) -> dict[str, str]:
    waiting = Filter(statuses=[snapshot.config.words.status.open], field=KILL_IF)
    if not snapshot.count(waiting):
        return {}
    from knoten.analysis.evidence import killing_trial

    trials = {node.id: killing_trial(node, snapshot) for node in snapshot.nodes(waiting)}
    return {key: f"its kill criterion is met: {trial}" for key, trial in trials.items() if trial}


def _unchecked(snapshot: Snapshot) -> list[str]:
    words = snapshot.config.words
    claims = Filter(
        types=[words.type.hypothesis, words.type.finding], statuses=[words.status.alive]
    )
    checked = {link.source for link in _survivals(snapshot)}
    return [node_id for node_id in snapshot.ids(claims) if node_id not in checked]


def _untested(snapshot: Snapshot) -> list[str]:
    rel = snapshot.config.words.rel
    gates = snapshot.ids(Filter(types=[snapshot.config.gate_type]))
    tested = {link.to for link in _survivals(snapshot)}
    idle = [gate for gate in gates if gate not in tested]
    killers = {link.to for link in snapshot.links([rel.killed], targets=idle)}
    return [gate for gate in idle if gate not in killers]


def _survivals(snapshot: Snapshot) -> list[Link]:
    survived = [snapshot.config.words.rel.survived]
    links: list[Link] = snapshot.keep("survivals", lambda: snapshot.links(survived))
    return links


def _rows(snapshot: Snapshot, members: Filter, limit: int | None) -> list[FrontierRow]:
    heads = snapshot.heads(members, limit=limit, recent_first=limit is not None)
    heads.sort(key=lambda head: file_order(head.id))
    shown = members if limit is None else Filter(ids=[head.id for head in heads])
    offers = snapshot.reopen_conditions(shown) if members.reopenable else {}
    return [
        FrontierRow(
            *(head.id, head.title, head.moved or None, offers.get(head.id)),
            challenged_by=challengers(snapshot).get(head.id),
            run=as_run(snapshot, head.id, head.status),
        )
        for head in heads
    ]
