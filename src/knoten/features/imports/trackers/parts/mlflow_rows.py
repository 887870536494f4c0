"""What MLflow's two CSVs share: which rows are runs, their states and their order."""

from __future__ import annotations

from knoten.features.imports.dialects.table import Table
from knoten.features.imports.segments import Row
from knoten.features.imports.trackers.parts.cells import Columns, left_out
from knoten.features.imports.trackers.parts.mlflow_records import STATES, RunRecord, study_of
from knoten.features.imports.trackers.study import State, Study


def rows_of_runs(table: Table, id_column: str) -> tuple[list[Row], list[str]]:
    """The rows that have a run's id and status, and a remark if others have not."""
    columns = Columns(table)
    rows, odd_lines = [], []
    for row in table.rows:
        if columns.text(row, id_column) and _status(columns, row) in STATES:
            rows.append(row)
        else:
            odd_lines.append(row.line)
    return rows, left_out(odd_lines, "a run's id or status")


def state_in(columns: Columns, row: Row) -> State:
    return STATES[_status(columns, row)]


def study_in_export(name: str | None, runs: list[RunRecord]) -> Study:
    """`study_of`, for rows that have the newest first, unless their times say otherwise."""
    first, last = runs[0].start, runs[-1].start
    return study_of(name, runs if first and last and first < last else reversed(runs))


def _status(columns: Columns, row: Row) -> str:
    return columns.text(row, "status").upper() if columns.has("status") else "FINISHED"
