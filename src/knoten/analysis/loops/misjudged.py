"""Series that were judged by the opposite of their metric's goal, and their right statuses.

A run does not record by which goal it was judged, so that is read from the statuses. A series may
have gone on after the goal was mended: only its start need follow the other goal.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.loops.runs import Run, by_series, runs
from knoten.model.amendments import amended_status
from knoten.model.node import Node
from knoten.model.numbers import Goal, score
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation

_FOREIGN, _EDITED = "foreign", "edited"
"""A run's status is not knoten's decision by the declared goal, or it may have been overridden."""

_AGAINST, _FOR = 1, -2
"""The weights of statuses against and for the goal. Over two thirds must be against it."""
_EVIDENT = 2
"""One odd status proves nothing, since `run --status` leaves no trace."""


class Misjudged(NamedTuple):
    series: str
    metric: str
    goal: Goal
    statuses: dict[str, str]
    """The right status of each run that has another."""
    is_evident: bool


def opposite(goal: Goal) -> Goal:
    return "min" if goal == "max" else "max"


def misjudged_series(snapshot: Snapshot) -> Iterator[Misjudged]:
    """Each series with statuses that follow the other goal, and that a replay would change."""
    declared, outcome = snapshot.config.metrics, snapshot.config.words.outcome
    judged = [
        run
        for run in runs(snapshot).values()
        if run.status in (outcome.kept, outcome.discarded)
        and run.value is not None
        and run.metric in declared
        and run.goal == declared[run.metric]
    ]
    for name, members in by_series(judged).items():
        for metric in dict.fromkeys(run.metric or "" for run in members):
            replay = _Replay([run for run in members if run.metric == metric], metric, snapshot)
            weight, length = replay.wrong_start()
            if weight and (statuses := replay.mended(length)):
                yield Misjudged(name, metric, declared[metric], statuses, weight >= _EVIDENT)


def wrong_goals(snapshot: Snapshot) -> list[Violation]:
    """A warning for each series that was evidently misjudged, on its first wrong run."""
    warnings = []
    for found in misjudged_series(snapshot):
        if found.is_evident:
            message = (
                f"The series '{found.series}' was judged as if the goal for {found.metric} were "
                f"{opposite(found.goal)}, but it is {found.goal}. Mend its statuses and its "
                f"baseline: knoten rejudge {shlex.quote(found.metric)}"
            )
            node = snapshot.require(next(iter(found.statuses)))
            warnings.append(Violation.on(node, "wrong-goal", message, key="status", warning=True))
    return warnings


class _Replay:
    """The kept and the discarded runs of one series and one metric, in their order."""

    def __init__(self, members: list[Run], metric: str, snapshot: Snapshot) -> None:
        self._runs = members
        self._goal = snapshot.config.metrics[metric]
        self._snapshot = snapshot
        self._outcome = snapshot.config.words.outcome
        self._spoiled = retracted_or_in_question(snapshot)
        self._margins = dict(self._margins_as_judged())

    def _margins_as_judged(self) -> Iterator[tuple[str, float]]:
        """Each run's value less that of its rival: its base, or in a sweep the keep before it."""
        last_kept = None
        for run in self._runs:
            if run.difference is not None:
                yield run.id, run.difference
            elif not run.built_on and last_kept is not None:
                yield run.id, (run.value or 0) - last_kept
            if run.status == self._outcome.kept:
                last_kept = None if run.id in self._spoiled else run.value

    def wrong_start(self) -> tuple[int, int]:
        """The weight of the evidence for the other goal, and how many runs that goal judged."""
        if all(self._follows(run, self._goal) for run in self._runs):
            return 0, 0
        votes = list(self._votes(_origins(self._snapshot)))
        weight = length = total = 0
        for place, vote in enumerate(votes, 1):
            total += vote
            if total >= weight:
                weight, length = total, place
        against = [
            run for run, vote in zip(self._runs[:length], votes, strict=False) if vote == _AGAINST
        ]
        # What is clear of the noise now may have been within it then, and discarded for that.
        may_be_noise = all(self._is_discard(run) and self._error(run) for run in against)
        if _FOR in votes and (weight < _EVIDENT or may_be_noise):
            return 0, 0
        return weight, length

    def _votes(self, origins: Mapping[str, str]) -> Iterator[int]:
        best = self._start()
        for run in self._runs:
            yield 0 if run.id in origins else self._vote(run, best)
            best = self._best_after(run, run.status, best)

    def _vote(self, run: Run, best: float | None) -> int:
        margin, is_discard = self._margins.get(run.id), self._is_discard(run)
        if not margin or (is_discard and self._is_within_noise(run)):  # see --keep significant
            return 0
        if self._follows(run, self._goal):
            return _FOR
        return 0 if is_discard and not self._beats(run, best) else _AGAINST

    def _is_discard(self, run: Run) -> bool:
        return run.status == self._outcome.discarded

    def _error(self, run: Run) -> float | None:
        """The standard error of a run's margin, if the noise is known."""
        if run.built_on:
            return run.error
        from knoten.analysis.loops.noise import pooled  # a warm `validate` is spared it

        noise = pooled(self._snapshot).noise.get(run.series)
        return noise.error(run.seeds or 1) if noise else None

    def _is_within_noise(self, run: Run) -> bool:
        if run.built_on:
            return bool(run.within_noise)
        from knoten.analysis.loops.noise import Noise

        return Noise.covers(self._margins[run.id], self._error(run) or 0)

    def mended(self, wrong_length: int) -> dict[str, str]:
        """The statuses that change if each run must beat the best keep before it.

        One that the goal of its time does not explain was somebody's decision, and stays.
        """
        origins, best, changes = _origins(self._snapshot), self._start(), {}
        for place, run in enumerate(self._runs):
            status, origin = run.status, origins.get(run.id)
            goal = opposite(self._goal) if place < wrong_length else self._goal
            is_knotens = self._follows(run, goal) or (origin is None and self._was_rejudged(run))
            if origin != _FOREIGN and run.id in self._margins and is_knotens:
                status = self._outcome.kept if self._beats(run, best) else self._outcome.discarded
            if status != run.status:
                changes[run.id] = status
            best = self._best_after(run, status, best)
        return changes

    def _was_rejudged(self, run: Run) -> bool:
        return amended_status(self._snapshot.require(run.id)) == run.status

    def _follows(self, run: Run, goal: Goal) -> bool:
        """Whether this goal gives a run its status, against its rival of that time."""
        margin = self._margins.get(run.id)
        return margin is None or (score(margin, goal) > 0) != self._is_discard(run)

    def _start(self) -> float | None:
        """The score to beat at first, in a series that continues another."""
        first = self._runs[0]
        base = runs(self._snapshot).get(first.built_on or "")
        if base is None or base.metric != first.metric or base.value is None:
            return None
        return score(base.value, self._goal)

    def _score(self, run: Run) -> float:
        return score(run.value or 0, self._goal)

    def _beats(self, run: Run, best: float | None) -> bool:
        return best is None or self._score(run) > best

    def _best_after(self, run: Run, status: str, best: float | None) -> float | None:
        stands = status == self._outcome.kept and run.id not in self._spoiled
        return self._score(run) if stands and self._beats(run, best) else best


def _origins(snapshot: Snapshot) -> dict[str, str]:
    """The runs whose status says nothing of the goal that knoten judged by, each with why not."""

    def origin(run: Node) -> str | None:
        if "goal" in run.fields or "row" in run.mapping("repro"):
            return _FOREIGN
        is_edited = "updated" in run.fields and amended_status(run) != run.status
        return _EDITED if is_edited else None

    every_run = Filter(types=[snapshot.config.words.type.run])
    return snapshot.keep(
        "loaded origins of statuses",
        lambda: snapshot.per_node("origins of statuses", every_run, origin),
    )
