"""The CSV that MLflow's web page downloads. Its parameters, metrics and tags look alike."""

from __future__ import annotations

import re

from knoten.features.imports.dialects.table import Table
from knoten.features.imports.trackers.parts.cells import Columns, filled
from knoten.features.imports.trackers.parts.mlflow_records import RunRecord, is_own_tag
from knoten.features.imports.trackers.parts.mlflow_rows import (
    rows_of_runs,
    state_in,
    study_in_export,
)
from knoten.features.imports.trackers.parts.times import TimeColumn
from knoten.features.imports.trackers.study import Study

_OWN = ("start time", "duration", "run id", "name", "source type", "source name", "user", "status")
_SECONDS = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": 86_400}


def read_table(table: Table) -> list[Study] | None:
    columns = Columns(table)
    if not (columns.has("run id", "source type") or columns.has("run id", "source name")):
        return None
    rows, remarks = rows_of_runs(table, "run id")
    if not rows:
        return []
    times = TimeColumn(columns.cell(row, "start time") for row in rows)
    tags = {name: name for name in table.names if is_own_tag(name)}
    unmarked = {name: name for name in columns.besides(*_OWN) if name not in tags}
    runs = [
        RunRecord(
            run_id=columns.text(row, "run id"),
            state=state_in(columns, row),
            name=columns.text(row, "name"),
            start=times.read(columns.cell(row, "start time")),
            seconds=_seconds(columns.text(row, "duration")),
            tags=filled(row, tags),
            unmarked=filled(row, unmarked),
            line=row.line,
        )
        for row in rows
    ]
    study = study_in_export(None, runs)
    study.remarks += remarks + times.remarks
    return [study]


def _seconds(duration: str) -> float | None:
    """The length of a duration such as `1.2min`."""
    found = re.fullmatch(r"(\d+\.?\d*) ?(ms|s|min|h|d)", duration)
    return round(float(found[1]) * _SECONDS[found[2]], 3) if found else None
