"""The CSV of Optuna's `study.trials_dataframe()`. It records neither a name nor a direction."""

from __future__ import annotations

import re
from collections import Counter

from knoten.features.imports.dialects.table import Table
from knoten.features.imports.segments import Row
from knoten.features.imports.trackers.parts.cells import (
    Columns,
    filled,
    left_out,
    number,
    odd_results,
    parameters,
)
from knoten.features.imports.trackers.parts.optuna_records import STATES, TRACKER, TrialRecord
from knoten.features.imports.trackers.parts.times import TimeColumn, oldest_first
from knoten.features.imports.trackers.study import State, Study, Trial
from knoten.text.values import is_number

_OBJECTIVE = re.compile(r"(?i)value|values_\d+|values?_(?P<name>.+)")
_BOOKKEEPING = re.compile(
    r"(?i)number|state|duration|trial_id|datetime_(start|complete)|index|column_\d+|unnamed: .*"
    r"|(params|user_attrs|system_attrs|distributions|intermediate_values)(_.*)?"
)


def read_table(table: Table) -> list[Study] | None:
    if not table.rows or not Columns(table).has("number"):
        return None
    export = _Export(table)
    if not export.is_optunas:
        return None
    trials = [trial for row in table.rows if (trial := export.trial(row))]
    if len(trials) <= len(table.rows) / 2:  # its states are someone else's
        return None
    study = Study(
        tracker=TRACKER,
        trials=sorted(trials, key=lambda trial: int(trial.key)),
        objectives=dict.fromkeys(export.objectives),
        remarks=export.times.remarks,
    )
    odd_lines = {row.line for row in table.rows}.difference(trial.line for trial in trials)
    study.remarks += left_out(sorted(odd_lines), "a trial's number or state")
    study.remarks += odd_results(table.rows, export.objectives)
    if len({trial.key for trial in trials}) < len(trials):
        _tell_repeats_apart(study)
    return [study]


class _Export:
    """What each column of an export holds."""

    def __init__(self, table: Table) -> None:
        self._columns = Columns(table)
        self._params = self._columns.prefixed("params_")
        self._attributes = self._columns.prefixed("user_attrs_")
        self._integers = [name for name in self._params.values() if _held_integers(table, name)]
        self.times = TimeColumn(self._columns.cell(row, "datetime_start") for row in table.rows)
        self.objectives: dict[str, str] = {}
        self._added: dict[str, str] = {}  # by the user
        for name in table.names:
            if found := _OBJECTIVE.fullmatch(name):
                self.objectives[found["name"] or name.lower()] = name
            elif not _BOOKKEEPING.fullmatch(name):
                self._added[name] = name

    @property
    def is_optunas(self) -> bool:
        """Whether the columns are Optuna's. A user may have chosen some, and added others."""
        has_state = self._columns.has("state")
        if self._columns.has("datetime_start", "datetime_complete"):
            return has_state or bool(self.objectives)
        return bool(self._params and self.objectives) and (has_state or not self._added)

    def trial(self, row: Row) -> Trial | None:
        """The trial in a row. None if it has no number, or a state that is not Optuna's."""
        position, state = number(self._columns.cell(row, "number")), self._state(row)
        if position is None or position % 1 != 0 or state is None:
            return None
        cells = {name: row.cells.get(name) for name in self._integers}
        integers = {name: int(cell) for name, cell in cells.items() if is_number(cell)}
        record = TrialRecord(
            number=int(position),
            state=state,
            start=self.times.read(self._columns.cell(row, "datetime_start")),
            end=self.times.read(self._columns.cell(row, "datetime_complete")),
            values=dict(enumerate(map(row.cells.get, self.objectives.values()))),
            params=filled(Row(row.line, row.cells | integers), self._params),
            attributes=filled(row, self._attributes),
        )
        trial = record.trial(list(self.objectives))
        trial.unmarked = parameters(filled(row, self._added))
        trial.line = row.line
        return trial

    def _state(self, row: Row) -> State | None:
        if not self._columns.has("state"):
            return "finished" if filled(row, self.objectives) else "failed"
        return STATES.get(self._columns.text(row, "state").upper().removeprefix("TRIALSTATE."))


def _held_integers(table: Table, name: str) -> bool:
    """Whether a column held integers, which pandas writes as `12.0` once one of them is missing."""
    cells = [cell for row in table.rows if (cell := row.cells.get(name)) is not None]
    return len(cells) < len(table.rows) and all(is_number(cell) and cell % 1 == 0 for cell in cells)


def _tell_repeats_apart(study: Study) -> None:
    """Gives each trial its own key where exports were joined: a later trial 0 becomes `0.2`."""
    study.trials = oldest_first(study.trials)
    seen: Counter[str] = Counter()
    for trial in study.trials:
        seen[trial.key] += 1
        if seen[trial.key] > 1:
            trial.key += f".{seen[trial.key]}"
    study.remarks.append("trial numbers repeat, so this may be several studies, read as one")
