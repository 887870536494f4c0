"""TensorBoard: folders of event files, as PyTorch, Keras and others write them."""

from __future__ import annotations

import re
from collections import Counter

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.parts.bookkeeping import fingerprint, make_keys_unique
from knoten.features.imports.trackers.parts.event_runs import (
    EVENT_FILE,
    RunNames,
    fill_trial,
    has_events,
    read_runs,
)
from knoten.features.imports.trackers.parts.folders import holds_runs, walk
from knoten.features.imports.trackers.parts.times import oldest_first
from knoten.features.imports.trackers.study import Study, Trial

_SESSION_FOLDER = re.compile(r"(^|/)\d{10}\.\d+$")  # add_hparams names it by the time
_ONLY_A_TIME = re.compile(r"([A-Z][a-z]{2}\d\d_)?[\d_:.T-]*")


def read(source: Source) -> list[Study] | None:
    if source.path.is_file() and EVENT_FILE.fullmatch(source.path.name):
        hint = "Import the folder that holds it, or the folder of all the runs."
        raise InvalidInput("this is one of TensorBoard's event files", hint=hint)
    if not holds_runs(source, has_events):
        return None
    root = source.path.resolve()
    folders = list(walk(root))
    names = RunNames(root, folders)
    study = Study(tracker="TensorBoard", trials=[])
    runs = read_runs(folders, names, study.remarks)
    parents = {path.parent for path in runs}
    # A writer that was opened only to write into subfolders is no run.
    runs = {path: events for path, events in runs.items() if events.scalars or path not in parents}
    for path, events in runs.items():
        name = names.of(path)
        trial = Trial(key="", state="failed", title=_SESSION_FOLDER.sub("", name))
        fill_trial(trial, events, name, study.remarks)
        # The start tells a run from an earlier one whose folder had the same name.
        trial.key = f"{name.rpartition('/')[2]}@{fingerprint(trial.started)}"
        study.trials.append(trial)
    _drop_empty_titles(study.trials)
    make_keys_unique(study.trials)
    study.trials = oldest_first(study.trials)
    study.name = names.of(root.parent if list(runs) == [root] else root)
    declared = {tag for events in runs.values() for tag in events.declared}
    if len(declared) == 1 and any(declared <= trial.results.keys() for trial in study.trials):
        study.objectives = dict.fromkeys(declared)
    return [study]


def _drop_empty_titles(trials: list[Trial]) -> None:
    """Drops the titles that say less than parameters would: a time, or one that trials share."""
    shared = Counter(trial.title for trial in trials)
    for trial in trials:
        if trial.params and (shared[trial.title] > 1 or _ONLY_A_TIME.fullmatch(trial.title)):
            trial.title = ""
