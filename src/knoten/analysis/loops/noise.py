"""How far a series' metric moves when nothing changes but the seed.

It is learnt only from runs of one *setup*: the same code, command and parameters, but for comments
and seeds. Runs that differ are never used to guess it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.loops.lineup import Lineup, bases_first, in_order, lineup
from knoten.analysis.loops.run_facts import Draw, RunFacts, run_facts, seed_draws
from knoten.model.node import OWN_KEY
from knoten.model.numbers import is_measure
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.settings import is_seed
from knoten.text.values import as_text

OTHER_CODE = (OWN_KEY, "other_code")
"""Marks a replication that was run although the code differed, and so says nothing of noise."""
ERRORS_OF_NOISE = 2
"""A difference within so many standard errors is marked as within noise."""

_CodeSeeds = dict[str, tuple[str, str]]
"""For each seed that edits have changed: its first value, and its present one."""


@dataclass
class Noise:
    """The standard deviation of one measurement of a series' metric."""

    sd: float
    runs: int
    """The measurements that it was learnt from. 0 if it was declared."""
    degrees: int | None = None
    """Its degrees of freedom: those measurements, less one for each setup. None if declared."""

    def error(self, count: int = 1, other_count: int = 1) -> float:
        """The standard error of the difference between means of so many measurements."""
        return self.sd * math.sqrt(1 / count + 1 / other_count)

    @staticmethod
    def covers(difference: float, error: float) -> bool:
        """Whether a difference with this standard error is within noise."""
        return abs(difference) <= ERRORS_OF_NOISE * error


class Pooled(NamedTuple):
    """What a graph's runs say of noise."""

    facts: dict[str, RunFacts]
    noise: dict[str, Noise]
    """By series. One with no evidence is absent."""
    setups: dict[str, Hashable]
    """By run: a value that is equal for runs of one setup."""
    reruns: dict[str, list[Draw]]
    """By run: what its replications measured."""


def pooled(snapshot: Snapshot) -> Pooled:
    return snapshot.keep("pooled noise", lambda: _pool(snapshot))


def base_of(run: RunFacts, facts: Mapping[str, RunFacts]) -> str | None:
    """The id of the run that this one built on."""
    return run.base_among(facts)


def _pool(snapshot: Snapshot) -> Pooled:
    facts, members = run_facts(snapshot), lineup(snapshot).members
    filed = lineup(snapshot.as_filed)  # code is inherited from runs that did not hold too
    spoiled, crashed = retracted_or_in_question(snapshot), snapshot.config.words.outcome.crashed
    reruns = replicated_draws(snapshot, facts, spoiled)
    telling: dict[str, list[str]] = {name: [] for name in members}
    for key in in_order({*filed.telling, *reruns}.intersection(facts) - spoiled, facts):
        telling[facts[key].series].append(key)
    noise, origins = {}, _origins(members, facts)
    for series, own in members.items():
        metric = next((facts[key].metric for key in reversed(own) if facts[key].metric), None)
        related = [key for name in _related(series, origins, facts) for key in telling[name]]
        usable = [key for key in related if facts[key].metric == metric]
        finished = [key for key in usable if facts[key].status != crashed]
        lineage = _lineage(series, origins, facts)
        declared = _declared([facts[key] for key in usable if facts[key].series in lineage])
        if found := declared or _learnt(_draws_by_setup(finished, filed, reruns)):
            noise[series] = found
    return Pooled(facts, noise, filed.setups, reruns)


def _draws_by_setup(
    ids: list[str], filed: Lineup, reruns: dict[str, list[Draw]]
) -> Collection[list[Draw]]:
    """What these runs measured. A seed is named by all that sets it, in the code and beside it."""
    facts, setups = filed.facts, filed.setups
    in_code: dict[str, _CodeSeeds] = {}
    for key, base in bases_first(ids, facts):
        in_code[key] = _code_seeds(facts[key], in_code[base] if base else {})
    groups: dict[Hashable, list[Draw]] = {}
    for key in ids:
        run = facts[key]
        changed = sorted((name, now) for name, (first, now) in in_code[key].items() if now != first)
        given = [as_text(value) for name, value in run.given.items() if is_seed(name)]
        own_seed = None if run.seed_draws or not run.draws else run.draws[0][0]
        for seed, value in once_if_equal(run.draws) + reruns.get(key, []):
            named = (*changed, *given) if seed == own_seed else (*changed, seed)
            groups.setdefault(setups[key], []).append([named or None, value])
    return groups.values()


def _code_seeds(run: RunFacts, before: _CodeSeeds) -> _CodeSeeds:
    seeds = dict(before)
    for name, (old, new) in run.own_changes.items():
        if is_seed(name):
            seeds[name] = before[name][0] if name in before else as_text(old), as_text(new)
    return seeds


def related_series(snapshot: Snapshot, series: str) -> list[str]:
    """The other series whose runs tell of this one's code."""
    facts = run_facts(snapshot)
    return _related(series, _origins(lineup(snapshot).members, facts), facts)[:-1]


def _origins(members: dict[str, list[str]], facts: dict[str, RunFacts]) -> dict[str, str]:
    """For each series that continues another, the run that it starts from."""
    return {name: base for name, own in members.items() if (base := base_of(facts[own[0]], facts))}


def _lineage(series: str, origins: dict[str, str], facts: dict[str, RunFacts]) -> list[str]:
    """The series that this one continues, oldest first, and then itself."""
    names = [series]
    while (base := origins.get(names[0])) and facts[base].series not in names:
        names.insert(0, facts[base].series)
    return names


def _related(series: str, origins: dict[str, str], facts: dict[str, RunFacts]) -> list[str]:
    """The series that start from the same run as one of its lineage, and then that lineage.

    A night that kept nothing leaves no run to build on, so the next one starts beside it.
    """
    lineage = _lineage(series, origins, facts)
    starts = {origins[name] for name in lineage if name in origins}
    beside = [name for name, base in origins.items() if base in starts and name not in lineage]
    return beside + lineage


def _declared(runs: list[RunFacts]) -> Noise | None:
    declared = [run.declared_noise for run in runs if run.declared_noise is not None]
    return Noise(declared[-1], 0) if declared else None


def _learnt(groups: Collection[list[Draw]]) -> Noise | None:
    """The standard deviation within setups, pooled over them."""
    squares, count, degrees = 0.0, 0, 0
    for draws in groups:
        values = sorted(independent_values(draws))
        if len(set(values)) > 1:  # a command that ignores its seed says nothing of noise
            mean = values[0] + sum(float(value) - values[0] for value in values) / len(values)
            squares += sum((value - mean) * (value - mean) for value in values)
            count += len(values)
            degrees += len(values) - 1
    if not degrees or not math.isfinite(squares):
        return None
    return Noise(math.sqrt(squares / degrees), count, degrees)


def independent_values(draws: list[Draw]) -> list[float]:
    """The values, but for exact repeats of one seed, which say nothing about other seeds."""
    unseeded = [value for seed, value in draws if seed is None]
    if len(set(unseeded)) == 1:
        del unseeded[1:]
    seeded = dict.fromkeys((seed, value) for seed, value in draws if seed is not None)
    return [*unseeded, *(value for _, value in seeded)]


def ignores_seed(draws: list[Draw]) -> bool:
    """Whether several seeds all gave one value."""
    return len(draws) > 1 and all(value == draws[0][1] for _, value in draws)


def is_same_by_seed(run: RunFacts, base: RunFacts) -> bool:
    """Whether a run's seeds gave what the same seeds gave on a base whose seeds do differ."""
    theirs = dict(base.seed_draws)
    matches = [value == theirs[seed] for seed, value in run.draws if seed in theirs]
    is_telling = run.metric == base.metric and len(set(theirs.values())) > 1
    return is_telling and bool(matches) and all(matches)


def once_if_equal(draws: list[Draw]) -> list[Draw]:
    """The draws of one command. If it ignores its seed, they are one measurement."""
    return draws[:1] if ignores_seed(draws) else draws


def measurements(run: RunFacts) -> int:
    """How many measurements a run's value is the mean of."""
    return len(once_if_equal(run.seed_draws)) or 1


def seed_use(snapshot: Snapshot) -> dict[str, bool]:
    """For each run that was run or rerun with several seeds, whether they made a difference."""
    facts = run_facts(snapshot)
    own = ((key, run.seed_draws) for key, run in facts.items())
    found: dict[str, bool] = {}
    for key, draws in (*own, *_replications(snapshot, facts, retracted_or_in_question(snapshot))):
        if len(draws) > 1:
            found[key] = found.get(key) or not ignores_seed(draws)
    return found


def replicated_draws(
    snapshot: Snapshot, facts: dict[str, RunFacts], spoiled: set[str]
) -> dict[str, list[Draw]]:
    """By run, what its replications measured. Seeds that all echo its own value add nothing."""
    found: dict[str, list[Draw]] = {}
    for key, draws in _replications(snapshot, facts, spoiled):
        if not (ignores_seed(draws) and ignores_seed(facts[key].draws + draws)):
            found.setdefault(key, []).extend(once_if_equal(draws))
    return found


def _replications(
    snapshot: Snapshot, facts: dict[str, RunFacts], spoiled: set[str]
) -> Iterator[tuple[str, list[Draw]]]:
    """Each replication of a run's own code, as the run's id and the draws."""
    words = snapshot.config.words
    for node in snapshot.nodes(Filter(types=[words.type.replication])):
        if node.id in spoiled or node.mapping(OWN_KEY).get(OTHER_CODE[1]):
            continue
        for key in (*node.targets(words.rel.supports), *node.targets(words.rel.challenges)):
            if key not in facts or not facts[key].draws:
                continue
            metric, own_draws = facts[key].metric or "", facts[key].draws
            draws, value = seed_draws(node, metric), node.results.get(metric)
            if not draws and is_measure(value):
                draws = [[own_draws[0][0], value]]  # the same command has the same seed
            yield key, draws
