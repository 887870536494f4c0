"""Adding runs to the end of a series."""

from __future__ import annotations

from knoten.analysis.runs import Run, by_series, runs, standing_keeps
from knoten.errors import InvalidInput
from knoten.model.names import slug
from knoten.model.node import Node
from knoten.model.numbers import UNNAMED_METRIC, Goal
from knoten.ops.draft import Draft
from knoten.text.markdown import one_line
from knoten.text.values import Value

_SLUG_LENGTH = 40


class OpenSeries:
    def __init__(self, draft: Draft, name: str) -> None:
        if not one_line(name):
            raise InvalidInput("a series needs a name")
        self._draft = draft
        self.words = draft.words
        self.name = one_line(name)
        self.runs = by_series(runs(draft.before).values()).get(self.name, [])
        self.step = self.runs[-1].step if self.runs else 0
        last = next((run for run in reversed(self.runs) if run.metric), None)
        self.metric: str | None = last.metric if last else None
        self.goal: Goal | None = last.goal if last else None

    @property
    def last_keep(self) -> Run | None:
        """A spoiled measurement is nothing to compare with."""
        return next(reversed(standing_keeps(self.runs, self._draft.before)), None)

    @property
    def last_sound(self) -> Node | None:
        """The run whose captures the next one takes over."""
        sound = [run for run in self.runs if run.status != self.words.outcome.crashed] or self.runs
        return self._draft.before.node(sound[-1].id) if sound else None

    def measure_by(self, metric: str | None, goal: Goal | None) -> None:
        if self.metric and metric and metric != self.metric:
            raise InvalidInput(
                f"the series '{self.name}' is measured by {self.metric}, and not by {metric}",
                hint="Start another with --series NAME.",
            )
        self.metric = metric or self.metric
        declared = self._draft.config.metrics.get(self.metric or "")
        settled = self.goal or (None if self.metric == UNNAMED_METRIC else declared)
        if goal and settled and goal != settled:
            raise InvalidInput(
                f"the goal for {self.metric} is {settled}, and not {goal}",
                hint=f"If {settled} is the mistake, change it under `metrics` in graph.yaml.",
            )
        self.goal = goal or self.goal or declared

    def next_run(self, token: str) -> tuple[str, dict[str, Value]]:
        """Its id and place. The `token` keeps apart the runs that two clones add at one step."""
        draft, words = self._draft, self.words
        draft.declare(words.type.run, words.outcomes, (self.metric, self.goal))
        self.step += 1
        fields: dict[str, Value] = {"series": self.name, "step": self.step}
        if self.metric:
            fields["metric"] = self.metric
        if self.goal != draft.config.metrics.get(self.metric or ""):
            fields["goal"] = self.goal
        parts = words.type.run, slug(self.name, _SLUG_LENGTH), f"{self.step:04}", token
        return "-".join(filter(None, parts)), fields
