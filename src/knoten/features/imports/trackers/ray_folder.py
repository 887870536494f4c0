"""Ray Tune's folder of an experiment, which has a folder for each trial."""

from __future__ import annotations

import collections
import contextlib
import csv
import io
import json
import re
from collections.abc import Mapping
from pathlib import Path

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.parts.activity import Activity
from knoten.features.imports.trackers.parts.bookkeeping import (
    flattened,
    make_keys_unique,
)
from knoten.features.imports.trackers.parts.cells import number
from knoten.features.imports.trackers.parts.folders import Folder, holds_runs, remarking, walk
from knoten.features.imports.trackers.ray_table import CONFIG, TRACKER, in_order, reported_trial
from knoten.features.imports.trackers.study import State, Study, Trial
from knoten.text.files import decode_any_size
from knoten.text.values import Value, as_text

_STATES: dict[str, State] = {
    "TERMINATED": "finished",
    "ERROR": "failed",
    **dict.fromkeys(("RUNNING", "PENDING", "PAUSED"), "running"),
}
_OPENING = 64 * 1024  # bytes


def read(source: Source) -> list[Study] | None:
    """A study for each experiment in a folder. Ray's pickles are never opened."""
    if not holds_runs(source, _is_surely_trial):
        return None
    folders = {folder.path: folder for folder in walk(source.path.resolve())}
    experiments: dict[Path, list[Folder]] = {
        path.parent: [] for path, folder in folders.items() if _is_surely_trial(folder)
    }
    for path, folder in folders.items():
        if path.parent in experiments and folder.files & {"params.json", "result.json"}:
            experiments[path.parent].append(folder)
    return [_study(path, folders.get(path), trials) for path, trials in experiments.items()]


def _is_surely_trial(folder: Folder) -> bool:
    """Whether Ray wrote a folder. People's own scripts write params.json and result.json too."""
    if {"params.json", "params.pkl"} <= folder.files and folder.files & {
        "error.txt",
        "result.json",
    }:
        return True
    for name in folder.files & {"result.json", "progress.csv"}:
        with contextlib.suppress(OSError), (folder.path / name).open("rb") as stream:
            if b"time_this_iter_s" in stream.read(_OPENING):
                return True
    return False


def _study(path: Path, experiment: Folder | None, folders: list[Folder]) -> Study:
    study = Study(tracker=TRACKER, name=path.name, trials=[])
    states: dict[str, State] = {}
    if experiment:
        with remarking(study.remarks, f"the state of {path.name} was left out"):
            states = _recorded_states(experiment)
    for folder in folders:
        with remarking(study.remarks, f"{folder.path.name} was left out"):
            study.trials.append(_trial_in(folder, states))
    make_keys_unique(study.trials)
    study.trials = in_order(study.trials)
    return study


def _trial_in(folder: Folder, states: Mapping[str, State]) -> Trial:
    report = _last_report(folder)
    if "params.json" in folder.files and not any(map(CONFIG.fullmatch, report)):
        config = _json_object((folder.path / "params.json").read_bytes(), "params.json")
        report |= flattened({"config": config}, "/")
    trial = reported_trial(report, folder.path.name)
    trial.state = states.get(trial.key) or _apparent_state(trial, folder, report)
    return trial


def _apparent_state(trial: Trial, folder: Folder, report: Mapping[str, Value]) -> State:
    """A trial's state by its own files. `done` stays false in one that simply returned."""
    if as_text(report.get("done")).lower() == "true":
        return trial.state
    if "error.txt" in folder.files:
        return "failed"
    last = number(report.get("timestamp")) or folder.path.stat().st_mtime
    first = last - (number(report.get("time_total_s")) or 0)
    activity = Activity(first, last, number(report.get("time_this_iter_s")) or 0)
    return activity.state(has_results=bool(trial.results))


def _last_report(folder: Folder) -> dict[str, Value]:
    """A trial's last whole report, with nested names as the table has them."""
    if "result.json" in folder.files:
        with (folder.path / "result.json").open("rb") as stream:
            lines = collections.deque(filter(bytes.strip, stream), maxlen=2)
        if len(lines) > 1 and not _is_whole(lines[-1]):
            lines.pop()  # it is being written, or a kill cut it short
        return flattened(_json_object(lines[-1], "result.json"), "/") if lines else {}
    if "progress.csv" in folder.files:
        text = decode_any_size((folder.path / "progress.csv").read_bytes())
        try:
            rows = list(csv.DictReader(io.StringIO(text, newline=None), restkey="index"))
        except csv.Error as error:
            raise InvalidInput(f"its progress.csv cannot be read: {error}") from None
        return next((dict(row) for row in reversed(rows) if None not in row.values()), {})
    return {}


def _is_whole(line: bytes) -> bool:
    return line.endswith(b"\n") or line.count(b"{") == line.count(b"}")


def _recorded_states(experiment: Folder) -> dict[str, State]:
    """The state of each trial, from the snapshots that Ray takes of an experiment."""
    states: dict[str, State] = {}
    for name in sorted(experiment.files):
        if re.fullmatch(r"experiment_state.*\.json", name):
            snapshot = _json_object((experiment.path / name).read_bytes(), name)
            entries = snapshot.get("trial_data") or snapshot.get("checkpoints")
            for entry in entries if isinstance(entries, list) else []:
                # By Ray's version: an object, its JSON, or a pair that starts with that.
                first = entry[0] if isinstance(entry, list) and entry else entry
                trial = first if isinstance(first, dict) else _json_object(as_text(first), name)
                if state := _STATES.get(as_text(trial.get("status"))):
                    states[as_text(trial.get("trial_id"))] = state
    return states


def _json_object(data: bytes | str, name: str) -> dict[str, Value]:
    with contextlib.suppress(ValueError, RecursionError):
        found = json.loads(data)
        if isinstance(found, dict):
            return found
    raise InvalidInput(f"its {name} is not a JSON object")
