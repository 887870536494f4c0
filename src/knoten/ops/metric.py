"""The numbers that a graph is trying to move."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.lineage import ancestors
from knoten.analysis.metrics import MetricSummary, Point, points, record_holder, summaries
from knoten.errors import NotFound, suggest
from knoten.model.config import Goal
from knoten.ops.operation import Call, Report, Scope, operation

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


@operation()
def metric(call: Call, name: str | None = None, **scope: Unpack[Scope]) -> Metrics | MetricSeries:
    """The record of every declared metric, or with `name`, all its points from the oldest on."""
    snapshot = call.read(**scope)
    declared = snapshot.config.metrics
    if name is None:
        note = "`knoten metric NAME` lists the points." if declared else f"No metrics. {_DECLARE}"
        return Metrics(summaries(snapshot), note)
    if name not in declared:
        hint = suggest(name, declared) if declared else _DECLARE
        raise NotFound(f"no metric '{name}'", hint=hint, declared=list(declared))
    series = points(snapshot, name)
    reached = ancestors(snapshot, [point.id for point in series], _LINEAGE_HOPS)
    earlier: set[str] = set()
    for point in series:
        point.builds_on = sorted(reached[point.id] & earlier)
        earlier.add(point.id)
    return MetricSeries(name, declared[name], series, record_holder(series))
