"""DVC: what `dvc exp show` prints with `--csv` or `--json`."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from knoten.errors import InvalidInput
from knoten.features.imports.dialects.table import Table
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.parts.bookkeeping import (
    add_params,
    add_results,
    add_unmarked,
    fingerprint,
    flattened,
    make_keys_unique,
)
from knoten.features.imports.trackers.parts.cells import Columns, filled, numbers
from knoten.features.imports.trackers.parts.times import TimeColumn, oldest_first, read_time
from knoten.features.imports.trackers.study import State, Study, Trial
from knoten.text.values import Value, as_text

_OWN_COLUMNS = ("experiment", "rev", "typ", "created", "parent", "state", "executor", "column_1")
_ROW_TYPE = re.compile(r"(?i)baseline|(branch|checkpoint)_(base|commit|tip)")
_STATES: dict[str, State] = {"queued": "running", "running": "running", "failed": "failed"}
_WORKSPACE = "workspace"
_NO_VALUE = ("!", "-")
_COMMIT = re.compile(r"[0-9a-f]{7,40}")
_FILE_HASH = re.compile(r"[0-9a-f]{32,64}(\.dir|-\d+)?")
_JSON_OPENING = re.compile(rb'(\xef\xbb\xbf)?\s*\[\s*\{\s*"rev":\s*"[^"]*",\s*"name":')


def read_table(table: Table) -> list[Study] | None:
    columns = Columns(table)
    types = [columns.text(row, "typ") for row in table.rows]
    if not (columns.has("rev", "typ") and any(map(_ROW_TYPE.fullmatch, types))):
        return None
    data = {name: name for name in columns.besides(*_OWN_COLUMNS) if not _is_hash(table, name)}
    times = TimeColumn(columns.cell(row, "created") for row in table.rows)
    commits: list[Trial] = []
    experiments: list[Trial] = []
    for row, row_type in zip(table.rows, types, strict=True):
        rev, state = columns.text(row, "rev"), columns.text(row, "state")
        if rev.lower() != _WORKSPACE and _ROW_TYPE.fullmatch(row_type):
            trial = _trial(rev, columns.text(row, "experiment"), state)
            trial.started, trial.line = times.read(columns.cell(row, "created")), row.line
            cells = filled(row, data)
            add_unmarked(
                trial, {name: cells[name] for name in cells if cells[name] not in _NO_VALUE}
            )
            (commits if row_type.lower() == "baseline" else experiments).append(trial)
    # Metrics stand first, so a commit that lacks the first number was never run.
    numeric = {name for trial in experiments for name in numbers(trial.unmarked)}
    first = next((name for name in data if name in numeric), None)
    measured = [trial for trial in commits if first in trial.unmarked or not first]
    return [_study(commits, measured, experiments, times.remarks)]


def read(source: Source) -> list[Study] | None:
    if not _JSON_OPENING.match(source.opening):
        return None
    try:
        states = [state for state in json.loads(source.text) if state["rev"] != _WORKSPACE]
        commits = [_json_trial(state, state["name"], None) for state in states]
        experiments = [trial for state in states for trial in _json_experiments(state)]
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
        hint = "Write it again with: dvc exp show --json"
        raise InvalidInput("this starts like DVC's JSON, but is not whole", hint=hint) from None
    return [_study(commits, [trial for trial in commits if trial.results], experiments, [])]


def _is_hash(table: Table, name: str) -> bool:
    """Whether a column holds the hashes of a dependency."""
    return any(_FILE_HASH.fullmatch(as_text(row.cells.get(name))) for row in table.rows)


def _trial(rev: str, name: str, state: str) -> Trial:
    commit = rev if _COMMIT.fullmatch(rev) else None
    key = rev[:7] if commit else rev
    return Trial(
        key=key,
        title=name or key,
        commit=commit,
        state=_STATES.get(state.lower(), "finished"),
    )


def _study(
    commits: list[Trial], measured: list[Trial], experiments: list[Trial], remarks: list[str]
) -> Study:
    """The experiments, and those of the measured commits that do not repeat other values.

    A commit shows the metrics of the experiment that was applied, or else those of its parent.
    """
    seen = {_values(trial) for trial in experiments}
    baselines = []
    for trial in oldest_first(reversed(measured)):
        if _values(trial) not in seen:
            seen.add(_values(trial))
            # A commit goes by its branch's name, but only until the branch moves on.
            trial.key = f"commit@{fingerprint(trial.started or _values(trial))}"
            baselines.append(trial)
    if left_out := len(commits) - len(baselines):
        remarks = [*remarks, f"commits with no results of their own were left out: {left_out}"]
    trials = oldest_first([*baselines, *reversed(experiments)])
    make_keys_unique(trials)
    return Study(tracker="DVC", trials=trials, remarks=remarks)


def _values(trial: Trial) -> str:
    return json.dumps([trial.params, trial.results, trial.unmarked], sort_keys=True)


def _json_experiments(commit: Any) -> Iterator[Trial]:
    for experiment in commit.get("experiments") or []:
        if experiment["revs"] and experiment["revs"][0]["rev"] != _WORKSPACE:
            yield _json_trial(experiment["revs"][0], experiment["name"], experiment["executor"])


def _json_trial(state: Any, name: str | None, executor: Any) -> Trial:
    trial = _trial(state["rev"], name or "", executor["state"] if executor else "")
    data = state.get("data") or {}
    trial.started = read_time(data.get("timestamp"))
    add_params(trial, _from_files(data.get("params") or {}))
    add_results(trial, _from_files(data.get("metrics") or {}))
    return trial


def _from_files(files: Any) -> dict[str, Value]:
    """The values in several files. As in the table, a name that two have is led by its file's."""
    contents = {path: file.get("data") for path, file in files.items()}
    flat = {path: flattened(data) for path, data in contents.items() if isinstance(data, dict)}
    counts = Counter(name for values in flat.values() for name in values)
    return {
        name if counts[name] == 1 else f"{path}:{name}": value
        for path, values in flat.items()
        for name, value in values.items()
    }
