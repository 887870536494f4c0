"""The runs of one series, for a write that must know how it ends without building them all."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import overload

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.loops.lineup import lineup
from knoten.analysis.loops.noise import base_of
from knoten.analysis.loops.run_facts import RunFacts, run_facts
from knoten.analysis.loops.runs import Run, runs, tips_among
from knoten.model.numbers import Goal, score
from knoten.model.snapshot import Snapshot


class SeriesRuns(Sequence[Run]):
    """One series' runs by step. Its methods search their facts, and build only what they give."""

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self._snapshot = snapshot
        self._name = name
        self._every = run_facts(snapshot)
        self.ids = lineup(snapshot).members.get(name, [])
        self.facts = list(map(self._every.__getitem__, self.ids))

    def __len__(self) -> int:
        return len(self.ids)

    @overload
    def __getitem__(self, place: int) -> Run: ...

    @overload
    def __getitem__(self, place: slice) -> list[Run]: ...

    def __getitem__(self, place: int | slice) -> Run | list[Run]:
        if isinstance(place, slice):
            return list(map(self._run, self.ids[place]))
        return self._run(self.ids[place])

    @functools.cached_property
    def metrics(self) -> list[str]:
        """As `metrics_of`."""
        return sorted(filter(None, set(map(operator.attrgetter("metric"), self.facts))))

    @property
    def metric(self) -> str | None:
        """That of the last run that has one."""
        return next((run.metric for run in reversed(self.facts) if run.metric), None)

    def goal_of(self, metric: str | None) -> Goal | None:
        """The goal of the last run that has this metric."""
        run = next((run for run in reversed(self.facts) if metric and run.metric == metric), None)
        return run.goal_in(self._snapshot.config) if run else None

    @property
    def origin(self) -> Run | None:
        """The run that the first one built on."""
        base = base_of(self.facts[0], self._every) if self.facts else None
        return self._run(base) if base else None

    def last(self, test: Callable[[RunFacts], object]) -> Run | None:
        """The last run whose facts pass a test."""
        passing = (key for key in reversed(self.ids) if test(self._every[key]))
        return next(map(self._run, passing), None)

    def tips(self, metric: str | None) -> list[Run]:
        """As `series_tips`, among the runs that have this metric or none."""

        def base(run_id: str) -> str | None:
            run = self._every[run_id]
            is_among = run.series == self._name and run.metric in (None, metric)
            return base_of(run, self._every) if is_among else None

        return list(map(self._run, tips_among(self._standing_keeps(metric), base)))

    def best_keep(self, metric: str | None, goal: Goal | None) -> Run | None:
        """As `best_of`, among the standing keeps that have this metric or none."""
        values = {key: self._every[key].value for key in reversed(self._standing_keeps(metric))}
        measured = {key: value for key, value in values.items() if value is not None}
        if goal is None or not measured:
            return None
        return self._run(max(measured, key=lambda key: score(measured[key], goal)))

    def _standing_keeps(self, metric: str | None) -> list[str]:
        spoiled = retracted_or_in_question(self._snapshot)
        kept = self._snapshot.config.words.outcome.kept
        return [
            key
            for key, run in zip(self.ids, self.facts, strict=True)
            if run.status == kept and run.metric in (None, metric) and key not in spoiled
        ]

    def _run(self, run_id: str) -> Run:
        return runs(self._snapshot)[run_id]
