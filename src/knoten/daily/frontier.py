"""What should I work on next?"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Unpack

from knoten import extensions
from knoten.analysis import compression, metrics
from knoten.analysis.compression import Cluster
from knoten.analysis.doubt import challengers, in_question
from knoten.analysis.loops.runs import Run, as_run, remember_about_runs
from knoten.analysis.loops.series_summaries import Series, all_series
from knoten.analysis.metrics import MetricSummary
from knoten.analysis.unblocked import unblocked
from knoten.analysis.unsupported import unsupported
from knoten.console.command import Command
from knoten.console.flags import capped
from knoten.console.prose import CHALLENGED, TITLE_WIDTH, counted, some, table
from knoten.console.run_prose import run_position, run_rows, tally
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.extensions import FrontierPart
from knoten.model.holds import Hold
from knoten.model.names import DRAFT_PREFIX
from knoten.model.node import KILL_IF, OWN_KEY, Head, Link
from knoten.model.snapshot import Filter, Snapshot, file_order
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.uncommitted import uncommitted
from knoten.text.markdown import one_line

_NOTE = "knoten does not judge whether a condition for reopening is met. That is the research."
_ROWS = 10
_CLUSTER_IDS = 8
_REOPEN_WIDTH = 120
_HEADINGS = {
    "in_question": "IN QUESTION: settle each, or record update ID --despite FALLEN=reason",
    "unsupported": "UNSUPPORTED: test each again, set it back to open, or record --despite",
    "challenged": "CHALLENGED: settle each, or retract the challenge",
    "compressible": "COMPRESSIBLE: could one general claim stand for these?",
    "unblocked": "UNBLOCKED: what stopped these may not hold",
    "open": "OPEN: started and not settled",
    "unchecked": "UNCHECKED: alive, but through no gate",
    "reopenable": "REOPENABLE: dead, with a way back",
    "untested_gates": "UNTESTED GATES: no claim has faced them",
    "runs": "RUNS: a near miss, many keeps ago, is worth another try. `knoten digest` tells more",
}


@dataclass
class Shape:
    """How far the findings are generalised, and the best value of each metric."""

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
    """Why it is in question, unsupported, unblocked or ready, or need not stay open."""
    challenged_by: list[str] | None = None
    run: Run | None = None
    held_by: str | None = None
    held_until: str | None = None


@dataclass
class Progress:
    """A few facts of a series' digest."""

    flat_for: int
    """The runs since the last keep."""
    start: float | None = None
    """The value that it started from."""
    noise_sd: float | None = None
    noise_runs: int | None = None
    """The measurements that the noise was learnt from. 0 if it was declared."""
    keeps_within_noise: int | None = None


@dataclass
class Frontier(Report):
    """The work that is waiting, in lists that are called bands."""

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
    progress: dict[str, Progress] = field(default_factory=dict)
    """For each series of `runs`, by its name."""
    unsupported: list[FrontierRow] = field(default_factory=list)
    """Alive claims whose experiments have all been retracted."""


@operation("frontier")
def frontier(call: Call, *, limit: int | None = None, **scope: Unpack[Scope]) -> Frontier:
    """Claims in question, open work, dead ends that could reopen, and findings to generalise.

    Bands are in id order. With `limit`, each keeps only that many of its most recent rows.
    Of a blueprint's open statements, those that are ready come first, as `lean next` ranks them.
    """
    check_limit(limit)
    snapshot = call.read(**scope)
    result = survey(snapshot, limit)
    _mark_holds(result.open, snapshot, call.workspace.clock())
    result.progress = _progress(result.runs, snapshot)
    store = call.store
    if isinstance(snapshot, CachedSnapshot) and not call.moment and store.place.has_files:
        result.uncommitted = [] if store.parent else uncommitted(store.root, snapshot)
        result.drafts = sorted(
            name for name in os.listdir(store.root) if name.startswith(DRAFT_PREFIX)
        )
    return result


def survey(snapshot: Snapshot, limit: int | None) -> Frontier:
    """All of the frontier that depends on neither the time nor git."""
    rules, specifics, clusters = snapshot.remember("compression", lambda: _compression(snapshot))
    bands = _band_filters(snapshot)
    heads = {name: _band_heads(snapshot, members, limit) for name, members in bands.items()}
    ready = {
        id: why for each in snapshot.config.sources for id, why in each.ready(snapshot).items()
    }
    if ready:
        heads["open"] = _ready_first(snapshot.heads(bands["open"], recent_first=True), ready)[
            :limit
        ]
    rows = {name: _band_rows(snapshot, heads[name], members) for name, members in bands.items()}
    totals = {name: snapshot.count(members) for name, members in bands.items()}
    _add_reasons(rows, snapshot, ready)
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


def _band_filters(snapshot: Snapshot) -> dict[str, Filter]:
    """Which nodes belong in each band of nodes, by its field of `Frontier`."""
    words = snapshot.config.words
    standing = [*words.statuses_meaning(words.status.alive), words.outcome.kept]
    unchecked = snapshot.remember("unchecked", lambda: _unchecked_claims(snapshot))
    untested = snapshot.remember("untested", lambda: _untested_gates(snapshot))
    return {
        "in_question": Filter(ids=in_question(snapshot)),
        "unsupported": Filter(ids=unsupported(snapshot)),
        "challenged": Filter(ids=challengers(snapshot), statuses=standing),
        "unblocked": Filter(ids=unblocked(snapshot)),
        "open": Filter(statuses=words.statuses_meaning(words.status.open)),
        "unchecked": Filter(ids=unchecked),
        "reopenable": Filter(statuses=words.fallen, reopenable=True),
        "untested_gates": Filter(ids=untested),
    }


def _band_heads(snapshot: Snapshot, members: Filter, limit: int | None) -> list[Head]:
    heads = snapshot.heads(members, limit=limit, recent_first=limit is not None)
    return sorted(heads, key=lambda head: file_order(head.id))


def _ready_first(heads: list[Head], ready: dict[str, str]) -> list[Head]:
    """Work that someone has started has a date. It stays ahead of what is ready to start."""
    ranks = {node_id: rank for rank, node_id in enumerate(ready)}
    return sorted(heads, key=lambda head: -1 if head.moved else ranks.get(head.id, len(ranks)))


def _band_rows(snapshot: Snapshot, heads: list[Head], members: Filter) -> list[FrontierRow]:
    conditions = {}
    if members.reopenable:
        conditions = snapshot.reopen_conditions(Filter(ids=[head.id for head in heads]))
    challenged_by = challengers(snapshot)
    return [
        FrontierRow(
            head.id,
            head.title,
            moved=head.moved or None,
            reopen_if=conditions.get(head.id),
            challenged_by=challenged_by.get(head.id),
            run=as_run(snapshot, head.id, head.status),
        )
        for head in heads
    ]


def _add_reasons(
    rows: dict[str, list[FrontierRow]], snapshot: Snapshot, ready: dict[str, str]
) -> None:
    fallen_under, why_unblocked = in_question(snapshot), unblocked(snapshot)
    met_criteria = snapshot.remember("killed", lambda: _met_kill_criteria(snapshot))
    for row in rows["in_question"]:
        row.because = f"it rests on {fallen_under[row.id]}, which fell"
    for row in rows["unsupported"]:
        withdrawn = some(unsupported(snapshot)[row.id], 3)
        row.because = f"every experiment that tested it was retracted: {withdrawn}"
    for row in rows["unblocked"]:
        row.because = why_unblocked[row.id]
    for row in rows["open"]:
        row.because = met_criteria.get(row.id) or ready.get(row.id)


def _mark_holds(rows: list[FrontierRow], snapshot: Snapshot, now: datetime) -> None:
    holders = snapshot.nodes(Filter(ids=[row.id for row in rows], field=OWN_KEY))
    records = {node.id: node.fields[OWN_KEY] for node in holders}
    for row in rows:
        hold = Hold.of(records.get(row.id))
        if hold and hold.lasts_at(now):
            row.held_by, row.held_until = hold.by, hold.until


def _progress(shown: list[Series], snapshot: Snapshot) -> dict[str, Progress]:
    if not shown:
        return {}

    def from_features() -> dict[str, dict[str, Any]]:
        parts = extensions.every(FrontierPart)
        return {name: row for part in parts for name, row in part.progress(snapshot).items()}

    # It is cached here, so that a warm frontier imports no feature.
    rows = remember_about_runs(snapshot, "progress of series", from_features)
    return {each.name: Progress(**rows[each.name]) for each in shown if each.name in rows}


def _compression(snapshot: Snapshot) -> list[Any]:
    """The numbers of rules and specifics, and the clusters, as plain data for the cache."""
    clusters = [vars(cluster) for cluster in compression.clusters(snapshot)]
    return [*compression.rules_and_specifics(snapshot), clusters]


def _met_kill_criteria(snapshot: Snapshot) -> dict[str, str]:
    """The open nodes that meet their kill criterion, each with a sentence that says so."""
    waiting = Filter(statuses=[snapshot.config.words.status.open], field=KILL_IF)
    if not snapshot.count(waiting):
        return {}
    from knoten.analysis.evidence import killing_trial

    trials = {node.id: killing_trial(node, snapshot) for node in snapshot.nodes(waiting)}
    return {key: f"its kill criterion is met: {trial}" for key, trial in trials.items() if trial}


def _unchecked_claims(snapshot: Snapshot) -> list[str]:
    words = snapshot.config.words
    claims = Filter(
        types=[words.type.hypothesis, words.type.finding], statuses=[words.status.alive]
    )
    checked = {link.source for link in _survivals(snapshot)}
    return [node_id for node_id in snapshot.ids(claims) if node_id not in checked]


def _untested_gates(snapshot: Snapshot) -> list[str]:
    rel = snapshot.config.words.rel
    gates = snapshot.ids(Filter(types=[snapshot.config.gate_type]))
    survived = {link.to for link in _survivals(snapshot)}
    never_survived = [gate for gate in gates if gate not in survived]
    killers = {link.to for link in snapshot.links([rel.killed], targets=never_survived)}
    return [gate for gate in never_survived if gate not in killers]


def _survivals(snapshot: Snapshot) -> list[Link]:
    """The links from claims to the gates that they survived."""
    survived = [snapshot.config.words.rel.survived]
    links: list[Link] = snapshot.keep("survivals", lambda: snapshot.links(survived))
    return links


def _prose(result: Frontier) -> Iterator[str]:
    yield _shape_line(result.shape)
    for band, heading in _HEADINGS.items():
        if result.totals[band]:
            yield from ["", heading]
            yield from _band_lines(result, band)
    if not any(result.totals.values()):
        yield 'Nothing is waiting. File an idea: knoten idea "..."'
    if result.drafts:
        yield from ["", f"Runs under way, or never filed: {some(result.drafts, 3)}"]
    if result.uncommitted:
        files = counted(len(result.uncommitted), "file")
        yield from ["", f"Not committed: {files}. `knoten sync` saves the work."]


def _shape_line(shape: Shape) -> str:
    parts = [counted(shape.rules, "general rule"), counted(shape.specifics, "specific finding")]
    if shape.clusters:
        parts.append(counted(shape.clusters, "cluster"))
    for metric in shape.metrics:
        if metric.best_id:
            parts.append(f"best {metric.name} {metric.best} ({metric.best_id})")
    return " · ".join(parts)


def _band_lines(result: Frontier, band: str) -> Iterator[str]:
    members = getattr(result, band)
    if band == "compressible":
        yield from _cluster_lines(members)
    elif band == "runs":
        for series in members:
            yield from _series_lines(series, result.progress.get(series.name))
    else:
        yield from _row_lines(members)
    if more := result.totals[band] - len(members):
        yield f"  … and {more} more; --all lists them"


def _cluster_lines(clusters: list[Cluster]) -> Iterator[str]:
    for cluster in clusters:
        ((kind, key),) = cluster.shared.items()
        members = f"{len(cluster.ids)} × {cluster.type}"
        yield f"  {members} on {cluster.question}, sharing the {kind} {key}"
        yield f"    {some(cluster.ids, _CLUSTER_IDS)}"


def _series_lines(series: Series, progress: Progress | None) -> Iterator[str]:
    counts = tally(series.kept, series.discarded, series.crashed)
    if series.uncited:
        counts += f", {counted(series.uncited, 'discard')} that no claim cites"
    yield f"  {series.name}: {counts}"
    if progress:
        yield f"    {_progress_line(series.best, progress)}"
    latest = [run for run in series.latest_keeps[:1] if run != series.best]
    for label, runs in (("latest keep", latest), ("nearest misses", series.nearest_misses)):
        if runs:
            yield f"    {label}"
            yield from run_rows(runs, "      ")


def _progress_line(best: Run | None, progress: Progress) -> str:
    flat = f"flat for {counted(progress.flat_for, 'run')}"
    flat = flat if progress.flat_for else "the last run was kept"
    if best is None:
        return flat
    start = "" if progress.start in (None, best.value) else f"{progress.start} → "
    return f"{best.metric} {start}{best.value} ({best.id}) · {flat} · {_noise(progress)}"


def _noise(progress: Progress) -> str:
    if progress.noise_sd is None:
        return "noise unknown"
    source = f"from {progress.noise_runs} runs" if progress.noise_runs else "as declared"
    keeps = counted(progress.keeps_within_noise or 0, "keep")
    return f"noise {float(f'{progress.noise_sd:.2g}'):g} {source}, {keeps} within it"


def _row_lines(rows: list[FrontierRow]) -> Iterator[str]:
    rows = sorted(rows, key=lambda row: row.moved or "", reverse=True)
    lines = table([(row.id, one_line(row.title, TITLE_WIDTH)) for row in rows], "  ")
    for row, line in zip(rows, lines, strict=True):
        yield line
        if row.run:
            yield f"    {run_position(row.run)}"
        if row.challenged_by:
            yield f"    {CHALLENGED} by {some(row.challenged_by, 3)}"
        if row.held_by:
            yield f"    held by {row.held_by} until {row.held_until}"
        if row.because:
            yield f"    {row.because}"
        if row.reopen_if:
            yield f"    reopen if : {one_line(row.reopen_if, _REOPEN_WIDTH)}"


COMMAND = Command(
    frontier,
    _prose,
    help="What to work on next, most recent first.",
    flags={"limit": capped(_ROWS, "Show every row, and not only ten of each group.")},
)
