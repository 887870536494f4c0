"""One series' runs, with what all parts of a digest need to know of them."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.loops.noise import Noise, base_of, measurements, pooled, related_series
from knoten.analysis.loops.run_facts import changed_alone, changed_params, run_facts
from knoten.analysis.loops.runs import Run, best_of, runs
from knoten.analysis.loops.series_runs import SeriesRuns
from knoten.model.numbers import score
from knoten.model.snapshot import Snapshot
from knoten.text.settings import is_seed, name_key
from knoten.text.values import Value


class Move(NamedTuple):
    """One run's change to one parameter."""

    run: Run
    name: str
    old: Value
    new: Value
    is_alone: bool


class History:
    """The runs of one series, in order."""

    def __init__(self, snapshot: Snapshot, members: list[Run]) -> None:
        self.snapshot, self.members, self.name = snapshot, members, members[0].series
        self.outcome = snapshot.config.words.outcome
        self.facts = run_facts(snapshot)
        latest = next((run for run in reversed(members) if run.metric), members[-1])
        self.metric, self.goal = latest.metric, latest.goal
        self._spoiled = retracted_or_in_question(snapshot)
        self.runs = [run for run in members if self.is_usable(run)]
        """Those that can teach something."""

    def is_usable(self, run: Run) -> bool:
        """Whether a run is neither retracted nor in question, nor measured by another metric."""
        return run.id not in self._spoiled and run.metric in (None, self.metric)

    @cached_property
    def noise(self) -> Noise | None:
        return pooled(self.snapshot).noise.get(self.name)

    @cached_property
    def keeps(self) -> list[Run]:
        return [run for run in self.runs if run.status == self.outcome.kept]

    @cached_property
    def origin(self) -> Run | None:
        """The run of another series that this one starts from."""
        return SeriesRuns(self.snapshot, self.name).origin

    @cached_property
    def related(self) -> list[History]:
        """The series that it continues, and those beside them, if they have its metric."""
        names = related_series(self.snapshot, self.name)
        found = (History(self.snapshot, list(SeriesRuns(self.snapshot, name))) for name in names)
        return [each for each in found if each.metric == self.metric]

    @cached_property
    def line(self) -> dict[str, int]:
        """The record's run and those that it really built on, each with its distance from it."""
        record = best_of(self.keeps[::-1], self.goal) or self.origin
        found: dict[str, int] = {}
        key = record.id if record else None
        while key and key not in found:
            found[key] = len(found)
            key = base_of(self.facts[key], self.facts)
        return found

    @cached_property
    def measured(self) -> list[Run]:
        crashed = self.outcome.crashed
        return [run for run in self.runs if run.value is not None and run.status != crashed]

    @cached_property
    def moves(self) -> dict[str, list[Move]]:
        """The changes to each parameter in order, by its `name_key`."""
        found: dict[str, list[Move]] = {}
        for run in self.runs:
            for move in self.moves_of(run):
                found.setdefault(name_key(move.name), []).append(move)
        return found

    def moves_of(self, run: Run) -> list[Move]:
        """What a run changed from its base, but for seeds. A trial sets all of its parameters."""
        facts, base = self.facts[run.id], self.facts.get(run.built_on or "")
        if facts.is_trial:
            changes = {name: [None, value] for name, value in facts.params.items()}
        else:
            changes = changed_params(facts, base) if base else {}
        alone = changed_alone(facts, base) if changes else None
        return [
            Move(run, name, old, new, name == alone)
            for name, (old, new) in changes.items()
            if not is_seed(name)
        ]

    def measurements(self, run_id: str) -> int:
        return measurements(self.facts[run_id])

    def effect(self, run: Run) -> float | None:
        """A run's difference from its base, unless it crashed or that base is spoiled."""
        is_void = run.built_on in self._spoiled or run.status == self.outcome.crashed
        return None if is_void else run.difference

    def gain(self, run: Run) -> float:
        """A run's effect, signed so that more is better. It is 0 if that is unknown."""
        return score(self.effect(run) or 0, self.goal) if self.goal else 0

    def cited(self, ids: list[str]) -> set[str]:
        """Those of these runs that a claim links to."""
        every = runs(self.snapshot)
        return {link.to for link in self.snapshot.links(targets=ids) if link.source not in every}
