"""Optuna's journal: JSON Lines of operations, which are replayed by Optuna's own rules."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source
from knoten.features.imports.trackers.parts.optuna_records import (
    MALFORMED,
    METRIC_NAMES,
    STATES,
    StudyRecord,
    TrialRecord,
    stored_parameter,
    studies_of,
)
from knoten.features.imports.trackers.parts.times import read_time
from knoten.features.imports.trackers.study import Study
from knoten.model.numbers import Goal

_Operation = dict[str, Any]

_OPENING = re.compile(rb'(\xef\xbb\xbf)?\s*\{(?=.*"op_code")(?=.*"worker_id")')
_GOALS: dict[int, Goal] = {1: "min", 2: "max"}
_STATES = dict(enumerate(STATES.values()))


def read(source: Source) -> list[Study] | None:
    if not _OPENING.match(source.opening):
        return None
    replay = _Replay()
    remarks = []
    with source.path.open("rb") as stream:  # a journal may be far larger than a log
        for line, data in enumerate(stream, 1):
            try:
                if data.strip():
                    replay.apply(json.loads(data))
            except MALFORMED:
                if data.endswith(b"\n"):
                    message = "this is no operation of an Optuna journal"
                    raise InvalidInput(message, line=line, hint="The file is damaged.") from None
                remarks.append(f"line {line} is only half written, and was left out")
    studies = studies_of(replay.studies.values())
    if studies:
        studies[0].remarks += remarks
    return studies


class _Replay:
    """The studies that the operations so far have made.

    Workers write first and check later. So a journal holds operations that lost a race, and have no
    effect: they create a study twice, or change a trial that has ended. They use up no id.
    """

    def __init__(self) -> None:
        self.studies: dict[int, StudyRecord] = {}
        self._names: set[str] = set()
        self._next_study_id = 0
        self._next_trial_id = 0
        self._open_trials: dict[int, TrialRecord] = {}
        self._steps: dict[int, Callable[[_Operation], None]] = {
            0: self._create_study,
            1: self._delete_study,
            3: self._set_study_attribute,
            4: self._create_trial,
            5: self._set_parameter,
            6: self._set_state,
            8: self._set_trial_attribute,
        }

    def apply(self, operation: _Operation) -> None:
        if step := self._steps.get(operation["op_code"]):
            step(operation)

    def _create_study(self, operation: _Operation) -> None:
        name = str(operation["study_name"])
        if name not in self._names:
            goals = [_GOALS.get(direction) for direction in operation["directions"]]
            self.studies[self._next_study_id] = StudyRecord(name=name, goals=goals)
            self._names.add(name)
            self._next_study_id += 1

    def _delete_study(self, operation: _Operation) -> None:
        if study := self.studies.pop(operation["study_id"], None):
            self._names.remove(study.name)

    def _set_study_attribute(self, operation: _Operation) -> None:
        study = self.studies.get(operation["study_id"])
        names = operation["system_attr"].get(METRIC_NAMES)
        if study and names and len(names) == len(study.goals):
            study.metric_names = names

    def _create_trial(self, operation: _Operation) -> None:
        study = self.studies.get(operation["study_id"])
        if study is None:
            return
        trial = TrialRecord(
            number=len(study.trials),
            state=_STATES[operation.get("state", 0)],
            start=read_time(operation.get("datetime_start")),
            end=read_time(operation.get("datetime_complete")),
            values=dict(enumerate(operation.get("values") or [operation.get("value")])),
            params={
                name: stored_parameter(number, operation["distributions"][name])
                for name, number in operation.get("params", {}).items()
            },
            attributes=dict(operation.get("user_attrs", {})),
        )
        study.trials.append(trial)
        if trial.state == "running":
            self._open_trials[self._next_trial_id] = trial
        self._next_trial_id += 1

    def _set_parameter(self, operation: _Operation) -> None:
        if trial := self._open_trials.get(operation["trial_id"]):
            value = stored_parameter(operation["param_value_internal"], operation["distribution"])
            trial.params[str(operation["param_name"])] = value

    def _set_state(self, operation: _Operation) -> None:
        trial = self._open_trials.get(operation["trial_id"])
        if trial is None:
            return
        trial.state = _STATES[operation["state"]]
        trial.start = trial.start or read_time(operation.get("datetime_start"))
        trial.end = read_time(operation.get("datetime_complete"))
        if operation.get("values"):
            trial.values = dict(enumerate(operation["values"]))
        if trial.state != "running":
            del self._open_trials[operation["trial_id"]]

    def _set_trial_attribute(self, operation: _Operation) -> None:
        if trial := self._open_trials.get(operation["trial_id"]):
            trial.attributes.update(operation["user_attr"].items())
