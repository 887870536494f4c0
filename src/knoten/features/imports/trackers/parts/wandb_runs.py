"""What both kinds of export from Weights & Biases share: states, keys and the order of runs."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from knoten.features.imports.trackers.parts.bookkeeping import make_keys_unique
from knoten.features.imports.trackers.parts.times import oldest_first
from knoten.features.imports.trackers.study import State, Study, Trial
from knoten.text.values import Value

STATES: dict[str, State] = {
    "finished": "finished",
    **dict.fromkeys(("failed", "crashed", "killed", "preempted"), "failed"),
    **dict.fromkeys(("running", "pending", "preempting"), "running"),
}

_MADE_UP_NAME = re.compile(r"[a-z]+-[a-z]+-(\d{1,9})")
_MEDIA_CELL = re.compile(r"""\{.*['"]_type['"]:.*\}""", re.DOTALL)
_NOT_FINITE = {"Infinity": math.inf, "-Infinity": -math.inf}


def run_number(name: str) -> int | None:
    """The count at the end of a name that W&B made up, such as `misty-ridge-6`."""
    found = _MADE_UP_NAME.fullmatch(name)
    return int(found[1]) if found else None


def without_media(values: Mapping[str, Value]) -> dict[str, Value]:
    """Flat values without the parts of images, tables and histograms, which have a `_type`."""
    media = tuple(name.removesuffix("_type") for name in values if name.endswith("._type"))
    return {
        name: _NOT_FINITE.get(value, value) if isinstance(value, str) else value
        for name, value in values.items()
        if not (name.startswith(media) or (isinstance(value, str) and _MEDIA_CELL.match(value)))
    }


def study_of(trials: list[Trial], remarks: list[str]) -> Study:
    """The study of some runs. One that has no id is known by its name and its start."""
    for trial in trials:
        start = f"@{trial.started:%Y-%m-%dT%H:%M:%S}" if trial.started else ""
        trial.key = trial.key or f"{trial.title}{start}" or "run"
    make_keys_unique(trials)
    has_times = any(trial.started for trial in trials)
    if has_times or all(run_number(trial.title) for trial in trials):
        trials = sorted(trials, key=lambda trial: (run_number(trial.title) or 0, trial.key))
    elif len(trials) > 1:
        trials = trials[::-1]
        remarks = [*remarks, "the runs have no times, so the first row was taken for the newest"]
    return Study(tracker="Weights & Biases", trials=oldest_first(trials), remarks=remarks)
