"""Digests from the cache. Only an answer that is not there yet imports what computes it."""

from __future__ import annotations

from typing import Any

from knoten.analysis.loops.runs import by_series, remember_about_runs, runs
from knoten.model.plain import plain
from knoten.model.snapshot import Snapshot


def last_runs(snapshot: Snapshot) -> dict[str, str]:
    """The id of each series' last run."""

    def compute() -> dict[str, str]:
        return {name: each[-1].id for name, each in by_series(runs(snapshot).values()).items()}

    return snapshot.remember("last runs", compute)


def digest_data(snapshot: Snapshot, series: str) -> dict[str, Any]:
    """The JSON of a series' digest. It is cached until a node or an edit changes."""

    def compute() -> Any:
        from knoten.features.runs.lessons.summary import digest_of

        return plain(digest_of(snapshot, series))

    data: dict[str, Any] = remember_about_runs(snapshot, f"digest of {series!a}", compute)
    return data
