"""How far a series' metric moves when nothing changes but the seed.

It is learnt only from runs of one *setup*: the same code, command and parameters, but for comments
and seeds. Runs that differ are never used to guess it.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.run_facts import Draw, RunFacts, run_facts, seed_draws
from knoten.model.node import OWN_KEY
from knoten.model.numbers import is_measure
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.settings import is_seed, name_key
from knoten.text.values import as_text

OTHER_CODE = (OWN_KEY, "other_code")
"""Marks a replication that was run although the code differed, and so says nothing of noise."""
ERRORS_OF_NOISE = 2
"""A difference within so many standard errors is marked as within noise."""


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
    return next((key for key in run.links if key in facts), None)


def _pool(snapshot: Snapshot) -> Pooled:
    facts, spoiled = run_facts(snapshot), retracted_or_in_question(snapshot)
    setups, reruns = _setups(facts), _reruns(snapshot, facts, spoiled)
    crashed = snapshot.config.words.outcome.crashed
    members: dict[str, list[str]] = {}
    for key in sorted(facts, key=lambda key: (facts[key].step, key)):
        members.setdefault(facts[key].series, []).append(key)
    noise = {}
    for series, own in members.items():
        metric = next((facts[key].metric for key in reversed(own) if facts[key].metric), None)
        related = [key for name in _lineage(series, members, facts) for key in members[name]]
        usable = [key for key in related if facts[key].metric == metric and key not in spoiled]
        groups: dict[Hashable, list[Draw]] = {}
        for key in usable:
            if facts[key].status != crashed:
                groups.setdefault(setups[key], []).extend(facts[key].draws + reruns.get(key, []))
        if found := _declared([facts[key] for key in usable]) or _learnt(groups.values()):
            noise[series] = found
    return Pooled(facts, noise, setups, reruns)


def _lineage(series: str, members: dict[str, list[str]], facts: dict[str, RunFacts]) -> list[str]:
    """The series that this one continues, oldest first, and then itself."""
    names = [series]
    while base := base_of(facts[members[names[0]][0]], facts):
        if facts[base].series in names:
            break
        names.insert(0, facts[base].series)
    return names


def _declared(runs: list[RunFacts]) -> Noise | None:
    declared = [run.declared_noise for run in runs if run.declared_noise is not None]
    return Noise(declared[-1], 0) if declared else None


def _learnt(groups: Collection[list[Draw]]) -> Noise | None:
    """The standard deviation within setups, pooled over them."""
    squares, count, degrees = 0.0, 0, 0
    for draws in groups:
        values = _independent(draws) if len(draws) > 1 else []
        if len(values) > 1:
            mean = math.fsum(values) / len(values)
            squares += math.fsum((value - mean) * (value - mean) for value in values)
            count += len(values)
            degrees += len(values) - 1
    if not degrees or not math.isfinite(squares):
        return None
    return Noise(math.sqrt(squares / degrees), count, degrees)


def _independent(draws: list[Draw]) -> list[float]:
    """The values, but for exact repeats of one seed, which say nothing about other seeds."""
    unseeded = [value for seed, value in draws if seed is None]
    if len(set(unseeded)) == 1:
        del unseeded[1:]
    seeded = dict.fromkeys((seed, value) for seed, value in draws if seed is not None)
    return [*unseeded, *(value for _, value in seeded)]


def _setups(facts: dict[str, RunFacts]) -> dict[str, Hashable]:
    codes: dict[str, int] = {}
    numbers: dict[Hashable, int] = {}
    for run_id in facts:
        waiting: dict[str, str | None] = {}
        key: str | None = run_id
        while key and key not in codes and key not in waiting:
            waiting[key] = base_of(facts[key], facts)
            key = waiting[key]
        for key, base in reversed(waiting.items()):
            code = _code(key, facts[key], facts[base] if base else None, codes.get(base or ""))
            codes[key] = code if isinstance(code, int) else numbers.setdefault(code, len(numbers))
    return {key: (codes[key], run.command, _without_seeds(run)) for key, run in facts.items()}


def _code(run_id: str, run: RunFacts, base: RunFacts | None, base_code: int | None) -> Hashable:
    """The number of the base's code if the run has the same, or else what tells its code apart."""
    edit = run.edit
    if edit is None:
        return _unrecorded_code(run_id, run, base_code)
    if base is None or base_code is None:
        return run.commit or run_id, "" if edit.changes_only_seeds else edit.fingerprint
    if run.left_out != base.left_out:
        return run_id
    return base_code if edit.changes_only_seeds else (base_code, edit.fingerprint)


def _unrecorded_code(run_id: str, run: RunFacts, base_code: int | None) -> Hashable:
    """The same for a run without a diff. Only a change of seed shows that its code is another's."""
    if run.changes_in_title and all(map(is_seed, run.changes_in_title)) and base_code is not None:
        return base_code
    if any(map(is_seed, run.given)):
        return run.series, "" if run.is_trial else run.title
    return run_id


def _without_seeds(run: RunFacts) -> Hashable:
    given = (
        (name_key(name), as_text(value)) for name, value in run.given.items() if not is_seed(name)
    )
    return tuple(sorted(given))


def _reruns(
    snapshot: Snapshot, facts: dict[str, RunFacts], spoiled: set[str]
) -> dict[str, list[Draw]]:
    words = snapshot.config.words
    found: dict[str, list[Draw]] = {}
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
            found.setdefault(key, []).extend(draws)
    return found
