"""Digests from the cache. Only an answer that is not there yet imports what computes it."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any

from knoten.analysis.runs import by_series, runs
from knoten.model.plain import plain
from knoten.model.run_edits import edit_stamps
from knoten.model.snapshot import Snapshot


def last_runs(snapshot: Snapshot) -> dict[str, str]:
    """The id of each series' last run."""

    def compute() -> dict[str, str]:
        return {name: each[-1].id for name, each in by_series(runs(snapshot).values()).items()}

    return snapshot.remember("last runs", compute)


def digest_data(snapshot: Snapshot, series: str) -> dict[str, Any]:
    """The JSON of a series' digest."""

    def compute() -> Any:
        from knoten.features.runs.lessons.summary import digest_of

        return plain(digest_of(snapshot, series))

    data: dict[str, Any] = _remember(snapshot, "digest", series, compute)
    return data


def progress_data(snapshot: Snapshot) -> dict[str, dict[str, Any]]:
    """What the frontier shows of each series' digest."""

    def compute() -> Any:
        from knoten.features.runs.lessons.summary import progress_of_each

        return progress_of_each(snapshot)

    data: dict[str, dict[str, Any]] = _remember(snapshot, "progress of series", "", compute)
    return data


def _remember(snapshot: Snapshot, name: str, about: str, compute: Callable[[], Any]) -> Any:
    """Memoises the latest answer of this name, until a node or an attached edit changes."""
    edits = zlib.crc32(" ".join(edit_stamps(snapshot).values()).encode())
    return snapshot.remember_while(name, f"{edits} {about!a}", compute)
