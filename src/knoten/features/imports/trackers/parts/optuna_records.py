"""Optuna's own view of studies and trials, so that its three formats give the same ones."""

from __future__ import annotations

import ast
import contextlib
import functools
import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from knoten.features.imports.trackers.parts.cells import numbers, parameters
from knoten.features.imports.trackers.parts.times import seconds_between
from knoten.features.imports.trackers.study import State, Study, Trial
from knoten.model.numbers import Goal
from knoten.text.values import Value, is_missing

TRACKER = "Optuna"
METRIC_NAMES = "study:metric_names"
"""The system attribute in which a study names its objectives."""
STATES: dict[str, State] = {
    "RUNNING": "running",
    "COMPLETE": "finished",
    "PRUNED": "pruned",
    "FAIL": "failed",
    "WAITING": "running",
}
"""In the order of their numbers."""
MALFORMED = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)
"""What reading raises where a store holds something that Optuna never writes."""

_MADE_UP_NAME = "no-name-"
_SHORT_NAME = len(_MADE_UP_NAME) + 8


@dataclass(kw_only=True)
class TrialRecord:
    number: int
    state: State
    start: datetime | None = None
    end: datetime | None = None
    values: Mapping[int, Value] = field(default_factory=dict)
    """By the position of their objective."""
    params: dict[str, Value] = field(default_factory=dict)
    attributes: dict[str, Value] = field(default_factory=dict)

    def trial(self, objectives: Sequence[str]) -> Trial:
        attributes = _settled(self.attributes)
        results = numbers(attributes)
        others = {name: value for name, value in attributes.items() if name not in results}
        others["duration_s"] = seconds_between(self.start, self.end)
        values = {name: self.values.get(position) for position, name in enumerate(objectives)}
        return Trial(
            key=str(self.number),
            state=self.state,
            started=self.start,
            params=_settled(self.params),
            results=numbers(results | values),
            others={name: value for name, value in others.items() if not is_missing(value)},
        )


@dataclass(kw_only=True)
class StudyRecord:
    name: str
    goals: list[Goal | None]
    metric_names: list[str] | None = None
    trials: list[TrialRecord] = field(default_factory=list)

    @property
    def objectives(self) -> dict[str, Goal | None]:
        """The goal of each objective, under the user's name for it, or else under Optuna's."""
        count = len(self.goals)
        columns = ["value"] if count == 1 else [f"values_{index}" for index in range(count)]
        return dict(zip(map(str, self.metric_names or columns), self.goals, strict=True))


def studies_of(records: Iterable[StudyRecord]) -> list[Study]:
    """The studies of a store that have trials.

    Of those that Optuna named itself, the first has no name. Later ones keep the start of theirs,
    so they stay apart, and no name changes as the store grows.
    """
    studies = []
    has_unnamed = False
    for record in (record for record in records if record.trials):
        objectives = record.objectives
        trials = [trial.trial(list(objectives)) for trial in record.trials]
        study = Study(tracker=TRACKER, trials=trials, name=record.name, objectives=objectives)
        if record.name.startswith(_MADE_UP_NAME):
            study.name = record.name[:_SHORT_NAME] if has_unnamed else None
            has_unnamed = True
        studies.append(study)
    return studies


def stored_parameter(number: float, distribution: str) -> Value:
    """What a store's number stands for: a float, an integer, or the position of a choice."""
    kind, attributes = _distribution(distribution)
    if kind.startswith("Categorical"):
        choice: Value = attributes["choices"][int(number)]
        return choice
    return int(number) if kind.startswith("Int") else number


@functools.lru_cache(maxsize=1024)
def _distribution(text: str) -> tuple[str, dict[str, Any]]:
    distribution = json.loads(text)
    return distribution["name"], distribution["attributes"]


def _settled(values: Mapping[str, Value]) -> dict[str, Value]:
    """Values by name, the same from a store's JSON as from a CSV, which has only their text."""
    return {name: _collection(value) for name, value in sorted(parameters(values).items())}


def _collection(value: Value) -> Value:
    """The list or mapping that a text such as `(64, 32)` spells. Anything else stays as it is."""
    if isinstance(value, str) and value.startswith(("(", "[", "{")):
        unreadable = contextlib.suppress(SyntaxError, MemoryError, *MALFORMED)
        with unreadable, warnings.catch_warnings(action="ignore"):
            value = json.loads(json.dumps(ast.literal_eval(value)))
    return value
