"""Weights & Biases: tables that a script made from `Api().runs`.

Such a table has the dictionaries `summary` and `config` in its cells, or a column for each key.
"""

from __future__ import annotations

import ast
import contextlib
import itertools
import re
from collections.abc import Mapping

from knoten.features.imports.dialects.table import Table
from knoten.features.imports.segments import Row
from knoten.features.imports.trackers.parts.bookkeeping import (
    add_params,
    add_results,
    add_unmarked,
    flattened,
    has_decisions,
)
from knoten.features.imports.trackers.parts.cells import Columns, filled, number
from knoten.features.imports.trackers.parts.times import read_time
from knoten.features.imports.trackers.parts.wandb_runs import STATES, study_of, without_media
from knoten.features.imports.trackers.study import Study, Trial
from knoten.text.values import Value, as_text, measurement

_NAMES = ("name", "run_name", "run")
_IDS = ("run_id", "id")
_WORTH_KEEPING = ("notes", "tags", "sweep", "sweep_id", "group", "job_type")
_OWN_COLUMNS = (
    *(*_NAMES, *_IDS, *_WORTH_KEEPING, "state", "created_at", "commit"),
    *("entity", "project", "url", "path", "heartbeat_at", "column_1", "unnamed: 0"),
)
_SIGN = re.compile(r"(?i)(summary[./_])?(_runtime|_step|_timestamp|_wandb)\b.*")
_SIGN_IN_CELL = re.compile(r"""['"]_(runtime|step|timestamp|wandb)['"]:""")
_MARKED = re.compile(r"(?is)(config|summary)[./](.+)")
_DICTIONARIES = ("config", "summary")
_FEWEST_STEPS = 3  # for each run, in a table of steps


def read_table(table: Table) -> list[Study] | None:
    columns = Columns(table)
    if not _is_export(table, columns):
        return None
    rows, remarks = table.rows, []
    if histories := _histories(table, columns):
        rows = [_last_cells(history) for history in histories]
        remarks.append("the rows are steps, so each run was read by its last values")
    data = columns.besides(*_OWN_COLUMNS)
    trials, unreadable = [], []
    for row in rows:
        try:
            trials.append(_trial(row, columns, _expanded(filled(row, data))))
        except (SyntaxError, ValueError, RecursionError):
            unreadable.append(row.line)
    remarks += [f"line {line} was left out: its dictionary cannot be read" for line in unreadable]
    return [study_of(trials, remarks)]


def _is_export(table: Table, columns: Columns) -> bool:
    if columns.has("name", "created", "runtime") and not columns.has("summary"):
        return False  # the download can show `_step` too
    summaries = [columns.text(row, "summary") for row in table.rows]
    configs = [columns.text(row, "config") for row in table.rows]
    has_both = all(cell.startswith("{") for cell in summaries + configs)
    is_like = (
        sum(bool(_SIGN.fullmatch(name)) for name in table.names) >= 2
        or columns.has("_runtime")
        or any(map(_SIGN_IN_CELL.search, summaries))
        or (has_both and columns.has("summary", "config", "name"))
    )
    return is_like and not has_decisions(table)


def _histories(table: Table, columns: Columns) -> list[list[Row]]:
    """The rows of each run, if they are its steps, as `history()` gives them. Else none."""
    runs: dict[str, list[Row]] = {}
    for row in table.rows:
        runs.setdefault(_first(row, columns, (*_IDS, *_NAMES)), []).append(row)
    if len(table.rows) < _FEWEST_STEPS * len(runs):
        return []
    for rows in runs.values():
        steps = [number(columns.cell(row, "_step")) or 0 for row in rows]
        if any(one >= other for one, other in itertools.pairwise(steps)):
            return []
    return list(runs.values())


def _last_cells(history: list[Row]) -> Row:
    cells = {name: cell for row in history for name, cell in row.cells.items() if cell is not None}
    return Row(history[-1].line, {**cells})


def _first(row: Row, columns: Columns, names: tuple[str, ...]) -> str:
    return next(filter(None, (columns.text(row, name) for name in names)), "")


def _trial(row: Row, columns: Columns, cells: Mapping[str, Value]) -> Trial:
    trial = Trial(
        key=_first(row, columns, _IDS),
        state=STATES.get(columns.text(row, "state").lower(), "finished"),
        title=_first(row, columns, _NAMES),
        started=read_time(columns.cell(row, "created_at")),
        commit=columns.text(row, "commit") or None,
        line=row.line,
    )
    for name in _WORTH_KEEPING:
        if columns.cell(row, name) not in (None, "[]"):
            trial.others[name] = columns.cell(row, name)
    parts: dict[str, dict[str, Value]] = {"config": {}, "summary": {}, "unmarked": {}}
    for name, cell in without_media(cells).items():
        marked = _MARKED.fullmatch(name)
        part, short = (marked[1].lower(), marked[2]) if marked else ("unmarked", name)
        parts[part][short] = cell
    _take_times(trial, parts["summary"])
    _take_times(trial, parts["unmarked"])
    add_params(trial, parts["config"])
    add_results(trial, parts["summary"])
    add_unmarked(trial, parts["unmarked"])
    return trial


def _take_times(trial: Trial, cells: dict[str, Value]) -> None:
    """Moves a run's length from its cells to the trial, and finds its start by that."""
    runtime = number(cells.pop("_runtime", None))
    if runtime is not None:
        trial.others["runtime"] = round(runtime, 1)
    if last := number(cells.get("_timestamp")):
        trial.started = trial.started or read_time(last - (runtime or 0))


def _expanded(cells: Mapping[str, Value]) -> dict[str, Value]:
    """Cells with those of the two dictionaries among them, as `config.lr` and `summary.loss`."""
    expanded = dict(cells)
    for name, cell in cells.items():
        if name.lower() in _DICTIONARIES and as_text(cell).startswith("{"):
            expanded[name] = _literal(ast.parse(as_text(cell), mode="eval").body)
    return flattened(expanded)


def _literal(node: ast.expr) -> Value:
    """What Python's or JSON's text for a value means. Nothing in it is run."""
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        entries = {as_text(_literal(key)): _literal(item) for key, item in pairs if key}
        is_wrapped = "value" in entries and entries.keys() <= {"value", "desc"}
        return entries["value"] if is_wrapped else entries
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(item) for item in node.elts]
    with contextlib.suppress(TypeError, ValueError):
        value = ast.literal_eval(node)
        if value is None or isinstance(value, str | int | float):
            return value
    text = ast.unparse(node)  # such as `nan` or `true`
    return None if text == "null" else measurement(text)
