"""A declared metric as a series of points, oldest first, and who holds its record."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from knoten.analysis.doubt import in_question, retracted
from knoten.model.config import Goal
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import is_number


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
    verdict: str
    counts: bool
    """False for a point that can hold no record, because it is retracted or in question."""
    builds_on: list[str] = field(default_factory=list)


@dataclass
class MetricSummary:
    name: str
    goal: Goal
    count: int
    best: float | None
    best_id: str | None
    best_created: str | None


def points(snapshot: Snapshot, name: str) -> list[Point]:
    values = {
        node_id: value
        for node_id, results in snapshot.field_values("results")
        if isinstance(results, dict) and is_number(value := results.get(name))
        if math.isfinite(value)
    }
    heads = snapshot.heads(Filter(ids=values))
    heads.sort(key=lambda head: (not head.created, head.created, head.id))
    withdrawn = retracted(snapshot) | in_question(snapshot).keys()
    sign = -1 if snapshot.config.metrics[name] == "min" else 1
    series = []
    top: float | None = None
    for head in heads:
        value, counts = values[head.id], head.id not in withdrawn
        best = counts and (top is None or sign * value >= sign * top)
        delta = None if top is None else difference(value, top)
        verdict = snapshot.config.words.verdict(head.status)
        series.append(
            Point(head.id, head.type, head.created or None, value, delta, best, verdict, counts)
        )
        top = value if best else top
    return series


def record_holder(series: list[Point]) -> Point | None:
    """The first point to reach the best value."""
    return next((point for point in reversed(series) if point.best and point.delta != 0), None)


def summaries(snapshot: Snapshot) -> list[MetricSummary]:
    def compute() -> list[list[object]]:
        rows: list[list[object]] = []
        for name, goal in snapshot.config.metrics.items():
            top = record_holder(series := points(snapshot, name))
            record = [top.value, top.id, top.created] if top else [None] * 3
            rows.append([name, goal, len(series), *record])
        return rows

    rows: list[Any] = snapshot.remember("metrics", compute) if snapshot.config.metrics else []
    return [MetricSummary(*row) for row in rows]


def difference(value: float, other: float) -> float:
    """As on paper: 5.1 less 2.1 is 3, with no binary residue."""
    from decimal import Decimal

    if isinstance(value, int) and isinstance(other, int):
        return value - other
    return float(Decimal(repr(value)) - Decimal(repr(other)))
