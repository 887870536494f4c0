"""The numbers that a graph is trying to move."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from knoten.analysis.lineage import ancestors
from knoten.analysis.loops.runs import by_series, runs
from knoten.analysis.metrics import MetricSummary, Point, points, record_holder, summaries
from knoten.console.command import Command, Flag
from knoten.console.flags import show_all
from knoten.console.gain_prose import record_caveats
from knoten.console.prose import CHALLENGED, counted, some, table
from knoten.console.run_prose import WITHIN_NOISE, signed
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import NotFound, suggest
from knoten.model.numbers import Goal, score
from knoten.model.snapshot import Snapshot
from knoten.text.markdown import one_line

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

_LINEAGE_HOPS = 6
_POINTS_SHOWN = 200
_DECLARE = "Declare one in graph.yaml: `metrics: {NAME: {goal: max}}`."


@dataclass
class Metrics(Report):
    metrics: list[MetricSummary]
    note: str


@dataclass
class MetricSeries(Report):
    """All the points of one metric, from the oldest on."""

    name: str
    goal: Goal
    points: list[Point]
    best: Point | None
    records: dict[str, Point]
    """The best point of each series of runs."""


@operation("metric")
def metric(
    call: Call, name: str | None = None, *, series: str | None = None, **scope: Unpack[Scope]
) -> Metrics | MetricSeries:
    """The record of every declared metric, or with `name`, all its points from the oldest on."""
    snapshot = call.read(**scope)
    declared = snapshot.config.metrics
    if series is not None:
        _require_series(snapshot, series)
    if name is None:
        note = "`knoten metric NAME` lists the points." if declared else f"No metrics. {_DECLARE}"
        found = summaries(snapshot, series)
        for summary in found:
            summary.best_run = runs(snapshot).get(summary.best_id or "")
        return Metrics(found, note)
    if name not in declared:
        hint = suggest(name, declared) if declared else _DECLARE
        raise NotFound(f"no metric '{name}'", hint=hint, declared=list(declared))
    return track(snapshot, name, series)


def _require_series(snapshot: Snapshot, series: str) -> None:
    known = by_series(runs(snapshot).values())
    if series not in known:
        raise NotFound(f"no series '{series}'", hint=suggest(series, known), available=list(known))


def track(snapshot: Snapshot, name: str, series: str | None) -> MetricSeries:
    """The points of a declared metric, in the whole graph or in one series of runs."""
    found = points(snapshot, name, series)
    _mark_lineage(found, snapshot)
    goals = {
        point.run.series: point.run.goal
        for point in found
        if point.run and point.run.metric == name
    }
    goal = goals.get(series or "") or snapshot.config.metrics[name]
    return MetricSeries(
        name, goal, found, record_holder(found, name), _best_by_series(found, goals, goal)
    )


def _mark_lineage(found: list[Point], snapshot: Snapshot) -> None:
    """Tells each point which of the earlier ones it builds on."""
    ancestors_of = ancestors(snapshot, [point.id for point in found], _LINEAGE_HOPS)
    earlier: set[str] = set()
    for point in found:
        point.builds_on = sorted(ancestors_of[point.id] & earlier)
        earlier.add(point.id)


def _best_by_series(
    found: list[Point], goals: dict[str, Goal | None], default_goal: Goal
) -> dict[str, Point]:
    best: dict[str, Point] = {}
    for point in found:
        if point.run and point.counts:
            series = point.run.series
            goal = goals.get(series) or default_goal
            if series not in best or score(point.value, goal) > score(best[series].value, goal):
                best[series] = point
    return best


def _prose(result: Metrics | MetricSeries, everything: bool) -> Iterator[str]:
    if isinstance(result, Metrics):
        yield from table([_summary_cells(summary) for summary in result.metrics])
        yield result.note
    else:
        yield from _series_lines(result, everything)


def _summary_cells(summary: MetricSummary) -> tuple[str, ...]:
    best = f"best {summary.best} by {summary.best_id}" if summary.best_id else ""
    best += record_caveats(summary.best_run, summary.name)
    return f"{summary.name} ({summary.goal})", counted(summary.count, "point"), best


def _series_lines(series: MetricSeries, everything: bool) -> Iterator[str]:
    record = _record(series.best, series.name) if series.best else "no record yet"
    yield f"{series.name} ({series.goal}): {record}"
    if len(series.records) > 1:
        rows = [_record_cells(name, best, series.name) for name, best in series.records.items()]
        yield from table(rows, "  ")
    shown = series.points if everything else series.points[-_POINTS_SHOWN:]
    if earlier := len(series.points) - len(shown):
        yield f"  … {earlier} earlier; --all lists them"
    yield from table([_point_cells(point, series.name) for point in shown], "  ")


def _record(best: Point, metric: str) -> str:
    return f"best {best.value} by {best.id}{record_caveats(best.run, metric)}"


def _record_cells(series: str, best: Point, metric: str) -> tuple[str, ...]:
    remark = "stands apart" if best.apart else ""
    return f"series {series}", _record(best, metric), remark


def _point_cells(point: Point, metric: str) -> tuple[str, ...]:
    value = f"{point.value} ★" if point.best else str(point.value)
    remark = _remark(point)
    if point.challenged:
        remark = f"{CHALLENGED}  {remark}"
    return point.created or "undated", value, _difference(point, metric), point.id, remark


def _difference(point: Point, metric: str) -> str:
    """How far a point moved the metric. A run is compared with the run that it built on."""
    if point.type == "replication":
        return "rerun"
    run = point.run
    if run and run.metric == metric:
        if run.difference is not None:
            mark = f" {WITHIN_NOISE}" if run.within_noise else ""
            return signed(run.difference) + mark
        if run.step == 1:
            return "baseline"
        if point.delta is None:
            return ""
    return "baseline" if point.delta is None else signed(point.delta)


def _remark(point: Point) -> str:
    run = point.run
    if run and (point.counts or run.status != "kept"):
        return f"{run.status}, {counted(run.keeps_since, 'keep')} since: {one_line(run.title, 60)}"
    if not point.counts:
        reason = "a replication" if point.type == "replication" else "retracted or in question"
        return f"{reason}: holds no record"
    return f"builds on {some(point.builds_on, 3)}" if point.builds_on else ""


def _run(invocation: Invocation, everything: bool, **arguments: Any) -> None:
    result = metric.run(invocation.workspace, **arguments)
    invocation.report(result, functools.partial(_prose, everything=everything))


COMMAND = Command(
    metric,
    help="Each declared metric's record, or all the points of one. A star marks the best so far.",
    flags={
        "everything": show_all(f"Every point, not the last {_POINTS_SHOWN}."),
        "series": Flag("Only the runs of this series.", "NAME"),
    },
    run=_run,
)
