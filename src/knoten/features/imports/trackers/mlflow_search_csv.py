"""The CSV of `mlflow.search_runs()` or `mlflow experiments csv`, whose columns have prefixes."""

from __future__ import annotations

import re
from collections import defaultdict

from knoten.features.imports.dialects.table import Table
from knoten.features.imports.segments import Row
from knoten.features.imports.trackers.parts.cells import Columns, filled, odd_results
from knoten.features.imports.trackers.parts.mlflow_records import RUN_ID, RunRecord
from knoten.features.imports.trackers.parts.mlflow_rows import (
    rows_of_runs,
    state_in,
    study_in_export,
)
from knoten.features.imports.trackers.parts.times import TimeColumn, seconds_between
from knoten.features.imports.trackers.study import Study

_KNOWN = re.compile(
    r"(?i)run_id|experiment_(id|name)|status|artifact_uri|(start|end)_time"
    r"|(metrics|params|tags)\..*|index|column_\d+|unnamed: .*"
)


def read_table(table: Table) -> list[Study] | None:
    columns = Columns(table)
    if not _is_export(table, columns):
        return None
    rows, remarks = rows_of_runs(table, "run_id")
    remarks += odd_results(rows, columns.prefixed("metrics."))
    export = _Export(table)
    # An id would name a study only once an export held two, and its name must never change.
    by_name = defaultdict(list)
    for row in rows:
        by_name[columns.text(row, "experiment_name") or None].append(export.run(row))
    studies = [study_in_export(name, runs) for name, runs in by_name.items()]
    experiments = {columns.text(row, "experiment_id") for row in rows}
    if len(experiments) > 1 and not columns.has("experiment_name"):
        remarks.append(f"{len(experiments)} experiments were read as one; export each by itself")
    if studies:
        studies[0].remarks += remarks + export.times.remarks
    return studies


def _is_export(table: Table, columns: Columns) -> bool:
    if not columns.has("run_id"):
        return False
    if columns.prefixed("tags.mlflow.") or columns.has("experiment_id", "artifact_uri"):
        return True
    ids = (columns.text(row, "run_id") for row in table.rows)
    return bool(columns.prefixed("metrics.")) and any(re.fullmatch(RUN_ID, id_) for id_ in ids)


class _Export:
    """What each column of an export holds."""

    def __init__(self, table: Table) -> None:
        self._columns = Columns(table)
        self._params = self._columns.prefixed("params.")
        self._metrics = self._columns.prefixed("metrics.")
        self._tags = self._columns.prefixed("tags.")
        self._added = {name: name for name in table.names if not _KNOWN.fullmatch(name)}
        self.times = TimeColumn(self._columns.cell(row, "start_time") for row in table.rows)

    def run(self, row: Row) -> RunRecord:
        start = self.times.read(self._columns.cell(row, "start_time"))
        return RunRecord(
            run_id=self._columns.text(row, "run_id"),
            state=state_in(self._columns, row),
            start=start,
            seconds=seconds_between(start, self.times.read(self._columns.cell(row, "end_time"))),
            params=filled(row, self._params),
            metrics=filled(row, self._metrics),
            tags=filled(row, self._tags),
            unmarked=filled(row, self._added),
            line=row.line,
        )
