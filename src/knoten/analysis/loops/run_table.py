"""A graph's runs as a mapping that builds only the runs that are asked for."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from knoten.analysis.loops.lineup import lineup
from knoten.analysis.loops.noise import (
    Pooled,
    base_of,
    is_same_by_seed,
    measurements,
    once_if_equal,
    pooled,
)
from knoten.analysis.loops.run_facts import RunFacts, run_facts
from knoten.model.numbers import difference, is_measure
from knoten.model.snapshot import Snapshot
from knoten.text.values import Value

Built = TypeVar("Built")


class RunTable(Mapping[str, Built], Generic[Built]):
    """Every run by its id, ordered by series and step. `build` makes one of its fields."""

    def __init__(self, snapshot: Snapshot, build: Callable[..., Built]) -> None:
        self._snapshot = snapshot
        self._build = build
        self._facts = run_facts(snapshot)
        self._kept = snapshot.config.words.outcome.kept
        self._crashed = snapshot.config.words.outcome.crashed
        self._built: dict[str, Built] = {}

    def __len__(self) -> int:
        return len(self._facts)

    def __contains__(self, run_id: object) -> bool:
        return run_id in self._facts

    def __iter__(self) -> Iterator[str]:
        return itertools.chain.from_iterable(lineup(self._snapshot).members.values())

    def __getitem__(self, run_id: str) -> Built:
        if run_id not in self._built:
            self._built[run_id] = self._run(run_id, self._facts[run_id])
        return self._built[run_id]

    def _run(self, run_id: str, facts: RunFacts) -> Built:
        return self._build(
            id=run_id,
            title=facts.title,
            status=facts.status,
            series=facts.series,
            step=facts.step,
            segment=facts.segment,
            commit=facts.commit,
            metric=facts.metric,
            goal=facts.goal_in(self._snapshot.config),
            value=facts.value,
            keeps_since=self._keeps_since[run_id],
            seeds=len(facts.seed_draws) or None,
            reruns=self._reruns(run_id) if facts.status == self._kept else None,
            params=facts.params or None,
            params_from_title=bool(facts.changes_in_title) or None,
            **self._comparison(run_id, facts),
        )

    def _comparison(self, run_id: str, run: RunFacts) -> dict[str, Any]:
        """The fields that say how a run differs from the one that it built on."""
        base_id = base_of(run, self._facts)
        if base_id is None:
            return {}
        base, evidence = self._facts[base_id], self._evidence
        is_same = evidence.setups[run_id] == evidence.setups[base_id]
        fields: dict[str, Any] = {"built_on": base_id}
        if not is_same and run.status != self._crashed and is_same_by_seed(run, base):
            is_same = fields["same_by_seed"] = True
        fields["changes_nothing"] = is_same or None
        earlier: Value = base.value
        if base.metric != run.metric:
            earlier = self._snapshot.require(base_id).results.get(run.metric or "")
        if run.value is None or not is_measure(earlier):
            return fields
        change = difference(run.value, earlier)
        if not is_measure(change):  # they lie further apart than a float can say
            return fields
        fields["difference"] = change
        if noise := evidence.noise.get(run.series):
            error = noise.error(measurements(run), measurements(base))
            fields |= {"error": error, "within_noise": is_same or noise.covers(change, error)}
        return fields

    def _reruns(self, run_id: str) -> list[float] | None:
        """The values of a run's replications, and of the later runs of its setup."""
        evidence, facts = self._evidence, self._facts
        alike = lineup(self._snapshot.as_filed).by_setup[evidence.setups[run_id]]
        own = [key for key in alike if key in facts and facts[key].series == facts[run_id].series]
        draws = list(evidence.reruns.get(run_id, ()))
        for key in own[own.index(run_id) + 1 :]:
            draws += [*once_if_equal(facts[key].draws), *evidence.reruns.get(key, ())]
        seeded = [draw for draw in facts[run_id].draws if draw[0] is not None]
        return [draw[1] for draw in draws if draw not in seeded] or None  # or luck would repeat

    @functools.cached_property
    def _evidence(self) -> Pooled:
        return pooled(self._snapshot)

    @functools.cached_property
    def _keeps_since(self) -> dict[str, int]:
        counts = {}
        for members in lineup(self._snapshot).members.values():
            keeps = 0
            for run_id in reversed(members):
                counts[run_id] = keeps
                if self._facts[run_id].status == self._kept:
                    keeps += 1
        return counts
