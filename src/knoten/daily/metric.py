"""The numbers that a graph is trying to move."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.lineage import ancestors
from knoten.analysis.metrics import MetricSummary, Point, points, record_holder, summaries
from knoten.analysis.runs import by_series, runs
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import NotFound, suggest
from knoten.model.numbers import Goal, score
from knoten.model.snapshot import Snapshot

_LINEAGE_HOPS = 6
_DECLARE = "Declare one in graph.yaml: `metrics: {NAME: {goal: max}}`."


@dataclass
class Metrics(Report):
    metrics: list[MetricSummary]
    note: str


@dataclass
class MetricSeries(Report):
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
    if series is not None and series not in (known := by_series(runs(snapshot).values())):
        raise NotFound(f"no series '{series}'", hint=suggest(series, known), available=list(known))
    if name is None:
        note = "`knoten metric NAME` lists the points." if declared else f"No metrics. {_DECLARE}"
        return Metrics(summaries(snapshot, series), note)
    if name not in declared:
        hint = suggest(name, declared) if declared else _DECLARE
        raise NotFound(f"no metric '{name}'", hint=hint, declared=list(declared))
    return track(snapshot, name, series)


def track(snapshot: Snapshot, name: str, series: str | None) -> MetricSeries:
    found = points(snapshot, name, series)
    reached = ancestors(snapshot, [point.id for point in found], _LINEAGE_HOPS)
    earlier: set[str] = set()
    for point in found:
        point.builds_on = sorted(reached[point.id] & earlier)
        earlier.add(point.id)
    goals = {p.run.series: p.run.goal for p in found if p.run and p.run.metric == name}
    goal = goals.get(series or "") or snapshot.config.metrics[name]
    return MetricSeries(name, goal, found, record_holder(found), _records(found, goals, goal))


def _records(found: list[Point], goals: dict[str, Goal | None], usual: Goal) -> dict[str, Point]:
    records: dict[str, Point] = {}
    for point in found:
        if point.run and point.counts:
            goal = goals.get(series := point.run.series) or usual
            if score(point.value, goal) > score(records.setdefault(series, point).value, goal):
                records[series] = point
    return records
