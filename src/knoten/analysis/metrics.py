"""A declared metric as a series of points, oldest first, and who holds its record."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from knoten.analysis.chronology import oldest_first
from knoten.analysis.doubt import challengers, retracted_or_in_question
from knoten.analysis.loops.runs import Run, runs
from knoten.model.node import Head
from knoten.model.numbers import Goal, difference, is_measure, is_nameless, score
from knoten.model.snapshot import Filter, Snapshot


@dataclass
class Point:
    """One node's value for a metric."""

    id: str
    type: str
    created: str | None
    value: float
    delta: float | None
    """The value less the best one before it."""
    best: bool
    """At least as good as every earlier point that counts."""
    status: str
    verdict: str
    counts: bool
    """False if it is retracted, in question, a replication or a run that was not kept."""
    challenged: bool
    builds_on: list[str] = field(default_factory=list)
    run: Run | None = None
    apart: str | None = None
    """Its series, if that is compared with nothing else."""


@dataclass
class MetricSummary:
    name: str
    goal: Goal
    count: int
    best: float | None
    best_id: str | None
    best_created: str | None
    best_run: Run | None = None
    """The holder of the record, if it is a run. `metric` fills it in."""


def points(snapshot: Snapshot, name: str, series: str | None = None) -> list[Point]:
    """The values of a metric, oldest first. With `series`, only those of its runs."""
    words, goal, every_run = snapshot.config.words, snapshot.config.metrics[name], runs(snapshot)
    values = snapshot.keep(f"values of {name!a}", lambda: _values(snapshot, name))
    if series is not None:
        members = {run.id for run in every_run.values() if run.series == series}
        values = {node_id: value for node_id, value in values.items() if node_id in members}
    latest = {run.series: run for run in every_run.values()}
    spoiled, challenged = retracted_or_in_question(snapshot), challengers(snapshot)
    found = []
    records: dict[str | None, float] = {}
    for head in oldest_first(snapshot.heads(Filter(ids=values)), every_run, snapshot):
        run, value = every_run.get(head.id), values[head.id]
        apart, toward = _comparison(latest[run.series], name, goal) if run else (None, goal)
        counts = head.id not in spoiled and _may_hold_records(head, snapshot)
        record = records.get(apart)
        best = counts and (record is None or score(value, toward) >= score(record, toward))
        if best:
            records[apart] = value
        point = Point(
            id=head.id,
            type=head.type,
            created=head.created or None,
            value=value,
            delta=None if record is None else difference(value, record),
            best=best,
            status=head.status,
            verdict=words.verdict(head.status),
            counts=counts,
            challenged=head.id in challenged,
            run=run,
            apart=apart,
        )
        found.append(point)
    return found


def _values(snapshot: Snapshot, name: str) -> dict[str, float]:
    """Each node that has a number for this result, with that number."""
    values: dict[str, float] = {}
    for node_id, results in snapshot.field_values("results"):
        value = results.get(name) if isinstance(results, dict) else None
        if is_measure(value):
            values[node_id] = value
    return values


def _comparison(latest: Run, name: str, goal: Goal) -> tuple[str | None, Goal]:
    """How a series is ranked, given its latest run: its name if it stands apart, and its goal."""
    # A later segment measures something else, and so may any series of a nameless metric.
    other_metric = latest.metric is not None and (latest.metric, latest.goal) != (name, goal)
    stands_apart = latest.segment or other_metric or is_nameless(name)
    apart = latest.series if stands_apart else None
    if latest.goal and latest.metric == name:
        return apart, latest.goal
    return apart, goal


def _may_hold_records(head: Head, snapshot: Snapshot) -> bool:
    words = snapshot.config.words
    lost = head.type == words.type.run and head.status in words.outcomes
    return head.type != words.type.replication and not (lost and head.status != words.outcome.kept)


def record_holder(found: list[Point], name: str) -> Point | None:
    """The first point to reach the best value, among those that compare with the latest.

    A series that only logged the metric on the side counts only if nothing pursues it.
    """
    records = {point.apart: point for point in found if point.best and point.delta != 0}
    counting = [point for point in found if point.counts]
    pursuing = [point for point in counting if not point.run or point.run.metric in (None, name)]
    latest = max(reversed(pursuing or counting), key=_recency, default=None)
    return records[latest.apart] if latest else None


def _recency(point: Point) -> tuple[str, int]:
    """Within a day, a later segment of a log is the later."""
    return point.created or "", (point.run.segment or 0) if point.run else 0


def summaries(snapshot: Snapshot, series: str | None = None) -> list[MetricSummary]:
    """Each declared metric with its record. With `series`, only those that its runs measure."""

    def compute() -> list[list[object]]:
        rows: list[list[object]] = []
        for name, goal in snapshot.config.metrics.items():
            found = points(snapshot, name, series)
            if found or series is None:
                top = record_holder(found, name)
                record = [top.value, top.id, top.created] if top else [None, None, None]
                rows.append([name, goal, len(found), *record])
        return rows

    remembered = series is None and snapshot.config.metrics
    rows: list[Any] = snapshot.remember("metrics", compute) if remembered else compute()
    return [MetricSummary(*row) for row in rows]
