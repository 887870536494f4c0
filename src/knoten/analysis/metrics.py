"""A declared metric as a series of points, oldest first, and who holds its record."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from knoten.analysis.doubt import challengers, shaky
from knoten.analysis.runs import Run, runs
from knoten.model.node import Head
from knoten.model.numbers import UNNAMED_METRIC, Goal, difference, is_measure, score
from knoten.model.snapshot import Filter, Snapshot


@dataclass
class Point:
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


def points(snapshot: Snapshot, name: str, series: str | None = None) -> list[Point]:
    words, goal, every_run = snapshot.config.words, snapshot.config.metrics[name], runs(snapshot)
    values = {
        node_id: value
        for node_id, results in snapshot.field_values("results")
        if isinstance(results, dict) and is_measure(value := results.get(name))
        if series is None or (node_id in every_run and every_run[node_id].series == series)
    }
    latest = {run.series: run for run in every_run.values()}
    spoiled, challenged = shaky(snapshot), challengers(snapshot)
    found = []
    tops: dict[str | None, float] = {}
    for head in sorted(snapshot.heads(Filter(ids=values)), key=lambda h: _age(h, every_run)):
        run, value = every_run.get(head.id), values[head.id]
        last = latest[run.series] if run else None
        apart = last.series if last and _stands_apart(last, name, goal) else None
        toward = last.goal if last and last.goal and last.metric == name else goal
        counts = head.id not in spoiled and _may_hold_records(head, snapshot)
        top = tops.get(apart)
        best = counts and (top is None or score(value, toward) >= score(top, toward))
        delta = None if top is None else difference(value, top)
        found.append(
            Point(
                *(head.id, head.type, head.created or None, value, delta, best),
                *(head.status, words.verdict(head.status), counts, head.id in challenged),
                run=run,
                apart=apart,
            )
        )
        if best:
            tops[apart] = value
    return found


def _age(head: Head, every_run: dict[str, Run]) -> tuple[bool, str, str, int]:
    run = every_run.get(head.id)
    name, step = (f"{head.type}-{run.series}", run.step) if run else (head.id, 0)
    return not head.created, head.created, name, step


def _stands_apart(run: Run, name: str, goal: Goal) -> bool:
    """A later segment measures something else, and so may any series of a nameless metric."""
    other_metric = run.metric is not None and (run.metric, run.goal) != (name, goal)
    return bool(run.segment) or other_metric or name == UNNAMED_METRIC


def _may_hold_records(head: Head, snapshot: Snapshot) -> bool:
    words = snapshot.config.words
    lost = head.type == words.type.run and head.status in words.outcomes
    return head.type != words.type.replication and not (lost and head.status != words.outcome.kept)


def record_holder(found: list[Point]) -> Point | None:
    """The first point to reach the best value. If all stand apart, it is the first series'."""
    records = {point.apart: point for point in found if point.best and point.delta != 0}
    return records.get(None) or next(iter(records.values()), None)


def summaries(snapshot: Snapshot, series: str | None = None) -> list[MetricSummary]:
    def compute() -> list[list[object]]:
        rows: list[list[object]] = []
        for name, goal in snapshot.config.metrics.items():
            top = record_holder(found := points(snapshot, name, series))
            record = [top.value, top.id, top.created] if top else [None] * 3
            rows += [[name, goal, len(found), *record]] * (series is None or bool(found))
        return rows

    remembered = series is None and snapshot.config.metrics
    rows: list[Any] = snapshot.remember("metrics", compute) if remembered else compute()
    return [MetricSummary(*row) for row in rows]
