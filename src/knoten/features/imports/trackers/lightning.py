"""Lightning: a folder `version_N` for each run, with CSVLogger's metrics.csv or with events."""

from __future__ import annotations

import csv
import io
import re
from pathlib import Path

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.parts.activity import Activity
from knoten.features.imports.trackers.parts.bookkeeping import (
    add_params,
    add_results,
    fingerprint,
    flattened,
    make_keys_unique,
)
from knoten.features.imports.trackers.parts.event_runs import (
    RunNames,
    fill_trial,
    has_events,
    read_runs,
)
from knoten.features.imports.trackers.parts.folders import Folder, holds_runs, remarking, walk
from knoten.features.imports.trackers.parts.hparams_yaml import read_hparams
from knoten.features.imports.trackers.parts.times import oldest_first
from knoten.features.imports.trackers.study import Study, Trial
from knoten.text.files import decode, decode_any_size
from knoten.text.values import Value

_HPARAMS = "hparams.yaml"
_METRICS = "metrics.csv"
_VERSION = re.compile(r"version_\d+")
_ONE_COPY = 10  # seconds, within which the files of a copy or a checkout are written


def read(source: Source) -> list[Study] | None:
    if source.path.name == _METRICS and _VERSION.fullmatch(source.path.absolute().parent.name):
        source = Source(source.path.parent)
    if not holds_runs(source, _is_run):
        return None
    root = source.path.resolve()
    folders = list(walk(root))
    runs = list(filter(_is_run, folders))
    names = RunNames(root, folders)
    name = names.of(root.parent if _is_run(folders[0]) else root)
    study = Study(tracker="Lightning", name=name, trials=[])
    is_copy = _is_copy(runs)
    for run in runs:
        name = names.of(run.path).replace("lightning_logs/", "")
        with remarking(study.remarks, f"{name} was left out"):
            study.trials.append(_trial(run, name, names, study.remarks, is_copy=is_copy))
    make_keys_unique(study.trials)
    if all(trial.started for trial in study.trials if trial.results):
        study.trials = oldest_first(study.trials)
    study.remarks += _remark_on_other_events(folders, runs)
    return [study]


def _is_run(folder: Folder) -> bool:
    has_log = _METRICS in folder.files or has_events(folder)
    if _VERSION.fullmatch(folder.path.absolute().name):
        return has_log or _HPARAMS in folder.files
    return has_log and _HPARAMS in folder.files


def _trial(run: Folder, name: str, names: RunNames, remarks: list[str], *, is_copy: bool) -> Trial:
    trial = Trial(key="", state="failed", others={"version": name})
    if _METRICS in run.files:
        _add_metrics(trial, run)
    elif has_events(run):
        faults: list[str] = []
        events = read_runs(list(walk(run.path)), names, faults).get(run.path)
        if events is None:
            raise InvalidInput("its event files cannot be read")
        remarks += faults
        fill_trial(trial, events, name, remarks)
    else:
        trial.state = _file_activity(run).state(has_results=False)
    if is_copy and not (trial.results or trial.started):
        trial.state = "failed"  # its files are new only because they were copied
    if _HPARAMS in run.files:
        with remarking(remarks, f"the {_HPARAMS} of {name} was left out"):
            _add_hparams(trial, run.path / _HPARAMS)
    if not (trial.params and _VERSION.fullmatch(name)):
        trial.title = name
    # Lightning counts from 0 again once its folder is emptied, so the number is not enough.
    trial.key = f"{name}@{fingerprint(trial.started or trial.params)}"
    return trial


def _add_hparams(trial: Trial, path: Path) -> None:
    """Gives a trial its parameters. Event files have them too, but there a list is text."""
    if hparams := read_hparams(decode(path.read_bytes())):
        trial.params.clear()
        add_params(trial, flattened(hparams))


def _add_metrics(trial: Trial, run: Folder) -> None:
    """Gives a trial the last filled cell of each column, since a row is one call of `log`."""
    text = decode_any_size((run.path / _METRICS).read_bytes())
    try:
        header, *rows = list(csv.reader(io.StringIO(text, newline=None))) or [[]]
    except csv.Error as error:
        raise InvalidInput(f"its {_METRICS} cannot be read: {error}") from None
    if rows and len(header) < 2:
        raise InvalidInput(f"its {_METRICS} has no header with commas")
    last: dict[str, Value] = {}
    for row in rows:
        if len(row) == len(header):  # a kill may have cut the last one short
            last |= {name: cell for name, cell in zip(header, row, strict=True) if cell}
    add_results(trial, last)
    activity = _file_activity(run)
    pause = 2 * (activity.last - activity.first) / max(len(rows), 1)  # rows often come in pairs
    trial.state = activity._replace(pause=pause).state(has_results=bool(trial.results))


def _file_activity(run: Folder) -> Activity:
    """When a run wrote, by its files. The folder's own time is that of its newest file's birth."""
    times = [(run.path / name).stat().st_mtime for name in run.files & {_HPARAMS, _METRICS}]
    folder = run.path.stat().st_mtime
    return Activity(min([folder, *times]), max(times, default=folder))


def _is_copy(runs: list[Folder]) -> bool:
    """Whether several runs were all written at once, so that their files' times say nothing."""
    times = [time for run in runs for time in _file_activity(run)[:2]]
    return any(_METRICS in run.files for run in runs) and max(times) - min(times) < _ONE_COPY


def _remark_on_other_events(folders: list[Folder], runs: list[Folder]) -> list[str]:
    paths = {run.path for run in runs}
    others = sum(
        has_events(folder) and paths.isdisjoint([folder.path, *folder.path.parents])
        for folder in folders
    )
    if not others:
        return []
    return [f"folders of events that Lightning did not write were left out: {others}"]
