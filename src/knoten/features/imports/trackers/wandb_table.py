"""Weights & Biases: the table of runs, as its download button gives it."""

from __future__ import annotations

import itertools
import re

from knoten.errors import InvalidInput
from knoten.features.imports.dialects.table import Table
from knoten.features.imports.segments import Row
from knoten.features.imports.trackers.parts.bookkeeping import add_unmarked, has_decisions
from knoten.features.imports.trackers.parts.cells import Columns, filled
from knoten.features.imports.trackers.parts.times import TimeColumn
from knoten.features.imports.trackers.parts.wandb_runs import (
    STATES,
    run_number,
    study_of,
    without_media,
)
from knoten.features.imports.trackers.study import Study, Trial

_WORTH_KEEPING = ("notes", "tags", "runtime", "sweep", "group", "job type")
_OWN_COLUMNS = (
    *_WORTH_KEEPING,
    *("name", "state", "id", "created", "commit", "user", "hostname", "updated", "end time"),
    *("description", "github", "gpu count", "gpu type", "agent", "using artifact", "column_1"),
)
_USUAL_COLUMNS = ("state", "notes", "user", "tags", "created", "runtime", "sweep")
_CREATED = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.000Z")
_CHART_COLUMN = re.compile(r".+ - .+__MIN")


def read_table(table: Table) -> list[Study] | None:
    if any(map(_CHART_COLUMN.fullmatch, table.names)):
        hint = "Download the table of runs instead."
        raise InvalidInput("this is a W&B chart, whose rows are steps and not runs", hint=hint)
    own = _own_columns(table)
    columns = Columns(table._replace(names=own))
    if not _is_download(table, columns):
        return None
    data = {name: name for name in table.names if name not in own}
    times = TimeColumn(columns.cell(row, "created") for row in table.rows)
    trials = [_trial(row, columns, data, times) for row in table.rows]
    remarks = list(times.remarks)
    if any(trial.started for trial in trials):  # W&B dates every run, but not a row of totals
        remarks += [f"line {t.line} was left out: it has no date" for t in trials if not t.started]
        trials = [trial for trial in trials if trial.started]
    return [study_of(trials, remarks)]


def _own_columns(table: Table) -> list[str]:
    """The columns that W&B adds. Beside `Name`, a `group` or an `id` is the user's parameter."""
    own = [name for name in table.names if name.lower() in _OWN_COLUMNS]
    if "Name" in own:
        return [name for name in own if not name.islower() or name == "column_1"]
    return own


def _is_download(table: Table, columns: Columns) -> bool:
    """Whether W&B wrote a table. Any column can be hidden, so any one strong sign is enough."""
    states = {columns.text(row, "state").lower() for row in table.rows} - {""}
    if not columns.has("name") or not states <= STATES.keys() or has_decisions(table):
        return False
    usual = sum(map(columns.has, _USUAL_COLUMNS))
    names = [columns.text(row, "name") for row in table.rows]
    return (
        not {"_wandb", "_runtime", "_step"}.isdisjoint(table.names)
        or any(_CREATED.fullmatch(columns.text(row, "created")) for row in table.rows)
        or (columns.has("runtime") and usual >= 5)
        or (columns.has("runtime", "sweep") and usual >= 3)
        or _are_made_up(names)
    )


def _are_made_up(names: list[str]) -> bool:
    """Whether names are W&B's, such as `misty-ridge-6`, and not a person's `wide-net-2`."""
    numbers = [number for number in map(run_number, names) if number]
    if len(numbers) < 3 or len(numbers) < len(names) / 2:
        return False
    newest_first = all(one > other for one, other in itertools.pairwise(numbers))
    of_sweep = {name.partition("-")[0] for name in names if "-sweep-" in name}
    return newest_first or len(of_sweep) >= 3


def _trial(row: Row, columns: Columns, data: dict[str, str], times: TimeColumn) -> Trial:
    trial = Trial(
        key=columns.text(row, "id"),
        state=STATES.get(columns.text(row, "state").lower(), "finished"),
        title=columns.text(row, "name"),
        started=times.read(columns.cell(row, "created")),
        commit=columns.text(row, "commit").strip("-") or None,
        line=row.line,
    )
    for name in _WORTH_KEEPING:
        if columns.cell(row, name) not in (None, "-", "'-"):
            trial.others[name.replace(" ", "_")] = columns.cell(row, name)
    add_unmarked(trial, without_media(filled(row, data)))
    return trial
