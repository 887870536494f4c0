"""Adding runs to the end of a series."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.analysis.loops.runs import Run, best_of, runs, standing_keeps
from knoten.analysis.loops.series_runs import SeriesRuns
from knoten.analysis.loops.series_summaries import mixed_series
from knoten.engine.call import Call
from knoten.engine.draft import Draft
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput
from knoten.features.runs.declare import declare
from knoten.model.names import slug
from knoten.model.node import Node
from knoten.model.numbers import Goal, is_nameless
from knoten.text.markdown import one_line
from knoten.text.values import Value

_SLUG_LENGTH = 40


@dataclass
class SeriesRemarks(Result):
    notes: list[str]


@operation("series_remarks")
def series_remarks(call: Call) -> SeriesRemarks:
    """What `sync` says of series whose runs, once joined, pursue different metrics."""
    return SeriesRemarks([warning.message for warning in mixed_series(call.read_whole())])


class OpenSeries:
    """A series that a draft adds runs to. `option` is how the user would choose another."""

    def __init__(self, draft: Draft, name: str, option: str = "--series NAME") -> None:
        if not one_line(name):
            raise InvalidInput("a series needs a name")
        self._draft = draft
        self._words = draft.words
        self._option = option
        self.name = one_line(name)
        self.runs = SeriesRuns(draft.before, self.name)
        self.step = self.runs.facts[-1].step if self.runs else 0
        self._metrics = self.runs.metrics
        self._tips: dict[str | None, list[Run]] = {}
        self.metric: str | None = self.runs.metric
        self.goal: Goal | None = self.runs.goal_of(self.metric)
        self.origin = self.runs.origin
        """The run of another series that this one continues, as that of a new branch does."""

    @property
    def is_sweep(self) -> bool:
        """Whether its runs are independent trials. Its first run decides that."""
        return bool(self.runs) and self.runs.facts[0].is_trial

    @property
    def best_keep(self) -> Run | None:
        """The best keep that still stands, which a trial of a sweep is judged against."""
        return self.runs.best_keep(self.metric, self.goal)

    @property
    def baseline(self) -> Run | None:
        """The keep that the next run is judged against: the best of the tips, else the latest."""
        tips = self._heads()
        if not tips:
            return self._inherited_keep()
        return best_of(tips, self.goal) or tips[-1]

    def _inherited_keep(self) -> Run | None:
        """The origin, or if that has fallen, the last standing keep that it goes back to."""
        before, run = self._draft.before, self.origin
        ancestors: dict[str, Run] = {}
        while run and run.id not in ancestors and run.metric in (None, self.metric):
            ancestors[run.id] = run
            run = runs(before).get(run.built_on or "")
        return next(iter(standing_keeps(ancestors.values(), before)), None)

    @property
    def last_keep(self) -> Run | None:
        kept = self._words.outcome.kept
        return self.runs.last(lambda run: run.status == kept)

    def remarks(self) -> list[str]:
        """What to say of a series that was extended in more than one place."""
        notes = []
        if len(self._metrics) > 1:
            notes.append(
                f"The {self._mixture()}. This run is compared with those of {self.metric}."
            )
        tips, base = self._heads(), self.baseline
        if base and tips and base is not tips[-1]:
            notes.append(
                f"The series has {len(tips)} heads. This run is judged against the best, "
                f"{base.id}, and not against the latest, {tips[-1].id}."
            )
        return notes

    def sole_metric(self) -> str | None:
        """The series' metric. If it has several, the user must choose."""
        if len(self._metrics) > 1:
            hint = f"Choose one with --metric NAME, or start another series with {self._option}."
            raise InvalidInput(f"the {self._mixture()}", hint=hint)
        return self.metric

    def _mixture(self) -> str:
        return f"series '{self.name}' has runs measured by {' and by '.join(self._metrics)}"

    def _heads(self) -> list[Run]:
        """The keeps that no other built on. They are found once for each metric."""
        if self.metric not in self._tips:
            self._tips[self.metric] = self.runs.tips(self.metric)
        return self._tips[self.metric]

    @property
    def last_working_run(self) -> Node | None:
        """The last run that did not crash, else the last. The next one takes over its captures."""
        metrics, crashed = (None, self.metric), self._words.outcome.crashed
        run = self.runs.last(lambda run: run.metric in metrics and run.status != crashed)
        run = run or self.runs.last(lambda run: run.metric in metrics)
        return self._draft.before.node(run.id) if run else None

    def measure_by(self, metric: str | None, goal: Goal | None) -> None:
        """Sets the metric and its goal. One that contradicts the series or the graph is refused."""
        if metric in self._metrics and metric != self.metric:
            self.metric = metric
            self.goal = self.runs.goal_of(metric)
        if self.metric and metric and metric != self.metric:
            raise InvalidInput(
                f"the series '{self.name}' is measured by {self.metric}, and not by {metric}",
                hint=f"Start another with {self._option}.",
            )
        self.metric = metric or self.metric
        declared = self._draft.config.metrics.get(self.metric or "")
        settled = self.goal
        if not settled and not is_nameless(self.metric or ""):
            settled = declared
        if goal and settled and goal != settled:
            raise InvalidInput(
                f"the goal for {self.metric} is {settled}, and not {goal}",
                hint=f"If {settled} is the mistake, change it under `metrics` in graph.yaml.",
            )
        self.goal = goal or self.goal or declared

    def next_run(self, id_suffix: str) -> tuple[str, dict[str, Value]]:
        """The next run's id, and the fields that place it in the series.

        The suffix keeps apart the runs that two clones add at one step.
        """
        draft, words = self._draft, self._words
        declare(draft, words.type.run, words.outcomes, self.metric, self.goal)
        self.step += 1
        fields: dict[str, Value] = {"series": self.name, "step": self.step}
        if self.metric:
            fields["metric"] = self.metric
        if self.goal != draft.config.metrics.get(self.metric or ""):
            fields["goal"] = self.goal
        parts = words.type.run, slug(self.name, _SLUG_LENGTH), f"{self.step:04}", id_suffix
        return "-".join(filter(None, parts)), fields
