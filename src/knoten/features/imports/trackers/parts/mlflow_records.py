"""MLflow's own view of runs, so that its four formats give the same trials."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from knoten.features.imports.trackers.parts.cells import numbers, parameters
from knoten.features.imports.trackers.parts.times import oldest_first
from knoten.features.imports.trackers.study import State, Study, Trial
from knoten.text.values import Value, as_text, is_number

STATES: dict[str, State] = {
    "RUNNING": "running",
    "SCHEDULED": "running",
    "FINISHED": "finished",
    "FAILED": "failed",
    "KILLED": "failed",
}
"""In the order of their numbers, from 1."""
DELETED = "deleted"
"""The lifecycle stage of a run or an experiment that is in the bin."""
RUN_ID = "[0-9a-f]{32}"

_DEFAULT_EXPERIMENT = "Default"


@dataclass(kw_only=True)
class RunRecord:
    run_id: str
    state: State
    name: str = ""
    start: datetime | None = None
    seconds: float | None = None
    params: Mapping[str, Value] = field(default_factory=dict)
    metrics: Mapping[str, Value] = field(default_factory=dict)
    tags: Mapping[str, Value] = field(default_factory=dict)
    unmarked: Mapping[str, Value] = field(default_factory=dict)
    line: int | None = None

    def __post_init__(self) -> None:
        self._own_tags = {name.lower(): value for name, value in self.tags.items()}

    def own_tag(self, name: str) -> str:
        """A tag that MLflow sets, by its name after `mlflow.` in lower case."""
        return as_text(self._own_tags.get(f"mlflow.{name}"))

    @property
    def title(self) -> str:
        return self.own_tag("runname") or self.name

    def trial(self, parent: str | None) -> Trial:
        tags = {name: value for name, value in self.tags.items() if not is_own_tag(name)}
        results = numbers(_without_load(self.metrics))
        more = {"notes": self.own_tag("note.content"), "parent": parent, "duration_s": self.seconds}
        return Trial(
            key=self.run_id,
            state=self.state,
            title=self.title,
            started=self.start,
            commit=self.own_tag("source.git.commit") or None,
            params=parameters(dict(sorted(self.params.items()))),
            results={name: _unclipped(value) for name, value in sorted(results.items())},
            unmarked={
                name: _unclipped(value)
                for name, value in parameters(_without_load(self.unmarked)).items()
                if value == value  # is not NaN
            },
            others=parameters(dict(sorted(tags.items())))
            | {name: value for name, value in more.items() if value},
            line=self.line,
        )


def is_own_tag(name: str) -> bool:
    """Whether MLflow sets a tag. Most of those name users, hosts and paths."""
    return name.lower().startswith("mlflow.")


def study_of(name: str | None, runs: Iterable[RunRecord]) -> Study:
    """An experiment's runs, without those that only group others. Ties keep the order given."""
    by_id = {run.run_id: run for run in runs}
    parents = {run.own_tag("parentrunid") for run in by_id.values()}
    titles = {run_id: run.title for run_id, run in by_id.items()}
    trials = [run.trial(titles.get(run.own_tag("parentrunid"))) for run in by_id.values()]
    kept = [trial for trial in trials if trial.key not in parents or _has_own_result(trial)]
    study = Study(
        tracker="MLflow",
        trials=oldest_first(kept),
        name=None if name == _DEFAULT_EXPERIMENT else name,
    )
    if len(kept) < len(trials):
        study.remarks.append(f"runs left out as they only group others: {len(trials) - len(kept)}")
    return study


def study_in_store(name: str | None, runs: Iterable[RunRecord]) -> Study:
    """`study_of`, where runs that started together get the order that they have in an export."""
    return study_of(name, sorted(runs, key=lambda run: run.run_id, reverse=True))


def _has_own_result(parent: Trial) -> bool:
    """Whether a parent measured something, and did not just note the best of its children."""
    measured = parent.results | numbers(parent.unmarked)
    return any(not name.lower().startswith("best") for name in measured)


def _without_load(metrics: Mapping[str, Value]) -> dict[str, Value]:
    """Metrics without the machine's load, which MLflow samples by itself."""
    return {name: value for name, value in metrics.items() if not name.startswith("system/")}


def _unclipped(value: Value) -> Value:
    """The infinity that a database holds as the largest float."""
    if is_number(value) and abs(value) == sys.float_info.max:
        return math.copysign(math.inf, value)
    return value
