"""What the view of runs shows of each series: its digest, its table, and the sides to compare."""

from __future__ import annotations

from typing import Any

from knoten.analysis.loops.contrast import series_noise
from knoten.analysis.loops.runs import Run, by_series, runs
from knoten.features.page.runs.cells import columns
from knoten.features.page.runs.digest import digest_fields
from knoten.features.page.runs.sides import sides
from knoten.features.runs.lessons.answer import digest_from
from knoten.features.runs.lessons.cached import digest_data
from knoten.model.snapshot import Snapshot

Json = dict[str, Any]


def series_data(snapshot: Snapshot) -> list[Json]:
    """Each series, that with the latest last run first. A run's row is its place in `ids`."""
    groups = list(by_series(runs(snapshot).values()).values())
    if not groups:
        return []
    groups.sort(key=lambda members: snapshot.require(members[-1].id).head.created, reverse=True)
    side_of = sides(snapshot)
    return [
        _series(snapshot, members) | {"sides": [side_of[run.id] for run in members]}
        for members in groups
    ]


def _series(snapshot: Snapshot, members: list[Run]) -> Json:
    digest = digest_from(digest_data(snapshot, members[0].series))
    rows = {run.id: row for row, run in enumerate(members)}
    noise = series_noise(digest.series, digest.metric or "", snapshot)
    return {
        "name": digest.series,
        "ids": list(rows),
        "metric": digest.metric,
        "goal": digest.goal,
        "start": digest.start.id if digest.start else None,
        "best": digest.best.id if digest.best else None,
        "isSweep": digest.is_sweep,
        "noise": {"sd": noise.sd, "runs": noise.runs} if noise else None,
        "columns": columns(snapshot, members),
        **digest_fields(digest, rows, snapshot.config.words.outcome.crashed),
    }
