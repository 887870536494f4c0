"""What the page's charts draw: each metric's points and records, as `knoten metric` has them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from knoten.analysis.loops.contrast import series_noise
from knoten.analysis.loops.noise import ERRORS_OF_NOISE, measurements, pooled
from knoten.analysis.loops.run_facts import seed_draws
from knoten.analysis.metrics import Point, record_holder
from knoten.daily.metric import track
from knoten.model.numbers import Goal
from knoten.model.plain import plain
from knoten.model.snapshot import Filter, Snapshot

Json = dict[str, Any]


def metric_data(snapshot: Snapshot, name: str) -> Json:
    """A metric's points, and its pools: the groups of points that are compared with each other.

    Each series of runs is a pool. So are all the points that do not stand apart, as the series "".
    """
    whole = track(snapshot, name, None)
    shared = [point for point in whole.points if point.apart is None]
    pools = [_pool(snapshot, name, "", whole.goal, shared)]
    for series in dict.fromkeys(point.run.series for point in whole.points if point.run):
        own = track(snapshot, name, series)
        pools.append(_pool(snapshot, name, series, own.goal, own.points))
    spreads = _seed_spreads(snapshot, name, whole.points)
    return {
        "name": name,
        "goal": whole.goal,
        "best": whole.best.id if whole.best else None,
        "points": [_point(point, spreads.get(point.id)) for point in whole.points],
        "pools": pools,
    }


def _point(point: Point, spread: list[float] | None) -> Json:
    fields = {
        "counts": point.counts,
        "apart": point.apart,
        "buildsOn": None if point.run else point.builds_on,
        "spread": spread,
    }
    return {"id": point.id, "value": plain(point.value)} | {k: v for k, v in fields.items() if v}


def _seed_spreads(snapshot: Snapshot, name: str, points: list[Point]) -> dict[str, list[float]]:
    """The lowest and the highest seed of each point that is a mean of several."""
    spreads = {}
    for node in snapshot.nodes(Filter(ids=[point.id for point in points])):
        values = [value for _, value in seed_draws(node, name)]
        if len(values) > 1:
            spreads[node.id] = plain([min(values), max(values)])
    return spreads


def _pool(snapshot: Snapshot, name: str, series: str, goal: Goal, points: list[Point]) -> Json:
    best = record_holder(points, name)
    return {
        "series": series,
        "goal": goal,
        "best": best.id if best else None,
        "records": [point.id for point in points if point.best],
        "noise": list(_noise_changes(snapshot, name, points)),
    }


def _noise_changes(
    snapshot: Snapshot, name: str, points: list[Point]
) -> Iterator[tuple[str, float]]:
    """How far a point may lie from the record before it and be within noise, or 0 if unknown.

    It is given for each point at which it changes.
    """
    holder, last = None, 0.0
    for point in points:
        margin = _margin(snapshot, name, point, holder) if holder else 0.0
        if margin != last:
            yield point.id, margin
        last = margin
        if point.best:
            holder = point


def _margin(snapshot: Snapshot, name: str, point: Point, holder: Point) -> float:
    if point.run is None or point.run.metric != name:
        return 0.0
    evidence = pooled(snapshot)
    noise = series_noise(point.run.series, name, snapshot)
    if noise is None:
        return 0.0
    holder_count = measurements(evidence.facts[holder.id]) if holder.run else 1
    return ERRORS_OF_NOISE * noise.error(measurements(evidence.facts[point.id]), holder_count)
