"""How far a series' metric moves when nothing changes but the seed.

It is learnt only from runs of one *setup*: the same code, command and parameters, but for comments
and seeds. Runs that differ are never used to guess it.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.run_facts import Draw, RunFacts, run_facts, seed_draws, series_members
from knoten.model.node import OWN_KEY
from knoten.model.numbers import is_measure
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.settings import is_seed
from knoten.text.values import as_text

OTHER_CODE = (OWN_KEY, "other_code")
"""Marks a replication that was run although the code differed, and so says nothing of noise."""
ERRORS_OF_NOISE = 2
"""A difference within so many standard errors is marked as within noise."""

_Inherited = TypeVar("_Inherited")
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
    for key in run.links:
        if key in facts:
            return key
    return None


def _pool(snapshot: Snapshot) -> Pooled:
    facts, members = run_facts(snapshot), series_members(snapshot)
    filed, spoiled = run_facts(snapshot.as_filed), retracted_or_in_question(snapshot)
    if snapshot.as_filed is not snapshot:  # code is inherited from runs that did not hold too
        filed = facts | filed
    setups, reruns = _setups(facts, filed), _reruns(snapshot, facts, spoiled)
    telling = _telling_runs(members, facts, setups, reruns)
    crashed = snapshot.config.words.outcome.crashed
    noise = {}
    for series, own in members.items():
        metric = next((facts[key].metric for key in reversed(own) if facts[key].metric), None)
        related = [key for name in _lineage(series, members, facts) for key in telling[name]]
        usable = [key for key in related if facts[key].metric == metric and key not in spoiled]
        finished = [key for key in usable if facts[key].status != crashed]
        found = _declared([facts[key] for key in usable])
        if found := found or _learnt(_draws_by_setup(finished, filed, setups, reruns)):
            noise[series] = found
    return Pooled(facts, noise, setups, reruns)


def _telling_runs(
    members: dict[str, list[str]],
    facts: dict[str, RunFacts],
    setups: dict[str, Hashable],
    reruns: dict[str, list[Draw]],
) -> dict[str, list[str]]:
    """By series, the few runs that declare noise, or whose setup was measured more than once."""
    repeated = {setup for setup, count in Counter(setups.values()).items() if count > 1}
    telling = {
        key for key, run in facts.items() if run.seed_draws or run.declared_noise is not None
    }
    telling.update(reruns, (key for key, setup in setups.items() if setup in repeated))
    return {series: [key for key in own if key in telling] for series, own in members.items()}


def _draws_by_setup(
    ids: list[str],
    facts: dict[str, RunFacts],
    setups: dict[str, Hashable],
    reruns: dict[str, list[Draw]],
) -> Collection[list[Draw]]:
    """What these runs measured. A seed is named by all that sets it, in the code and beside it."""
    in_code = _inherited(ids, facts, lambda key, _, seeds: _code_seeds(facts[key], seeds or {}))
    groups: dict[Hashable, list[Draw]] = {}
    for key in ids:
        run = facts[key]
        changed = sorted((name, now) for name, (first, now) in in_code[key].items() if now != first)
        given = [as_text(value) for name, value in run.given.items() if is_seed(name)]
        own_seed = None if run.seed_draws or not run.draws else run.draws[0][0]
        for seed, value in run.draws + reruns.get(key, []):
            named = (*changed, *given) if seed == own_seed else (*changed, seed)
            groups.setdefault(setups[key], []).append([named or None, value])
    return groups.values()


def _code_seeds(run: RunFacts, before: _CodeSeeds) -> _CodeSeeds:
    seeds = dict(before)
    for name, (old, new) in run.own_changes.items():
        if is_seed(name):
            seeds[name] = before[name][0] if name in before else as_text(old), as_text(new)
    return seeds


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
        values = sorted(_independent(draws))
        if len(values) > 1:
            mean = values[0] + sum(float(value) - values[0] for value in values) / len(values)
            squares += sum((value - mean) * (value - mean) for value in values)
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


def _inherited(
    ids: Iterable[str],
    facts: dict[str, RunFacts],
    derive: Callable[[str, str | None, _Inherited | None], _Inherited],
) -> dict[str, _Inherited]:
    """A value for these runs and all before them, derived from the id, the base and its value."""
    found: dict[str, _Inherited] = {}
    for run_id in ids:
        base = base_of(facts[run_id], facts)
        if base is not None and base not in found:
            waiting = {run_id: base}
            while (
                base not in found and base not in waiting and (older := base_of(facts[base], facts))
            ):
                waiting[base], base = older, older
            if base not in found:  # it is the first, or closes a circle
                found[base] = derive(base, None, None)
            for key, base in reversed(waiting.items()):
                if key not in found:
                    found[key] = derive(key, base, found[base])
        elif run_id not in found:
            found[run_id] = derive(run_id, base, None if base is None else found[base])
    return found


def _setups(facts: dict[str, RunFacts], filed: dict[str, RunFacts]) -> dict[str, Hashable]:
    numbers: dict[Hashable, int] = {}

    def number(run_id: str, base: str | None, base_code: int | None) -> int:
        run = filed[run_id]
        code = _code(run_id, run, None if base is None else filed[base], base_code)
        return code if isinstance(code, int) else numbers.setdefault(code, len(numbers))

    codes = _inherited(facts, filed, number)
    return {key: (codes[key], run.arguments) for key, run in facts.items()}


def _code(run_id: str, run: RunFacts, base: RunFacts | None, base_code: int | None) -> Hashable:
    """The number of the base's code if the run has the same, or else what tells its code apart."""
    change = run.code_change
    if change is None:
        return _unrecorded_code(run_id, run, base_code)
    if base is None:  # its edit is to a commit, or to a run that this read leaves out
        return run.commit or run_id, change, *run.links, *run.left_out
    if run.left_out != base.left_out:
        return run_id
    return (base_code, change) if change else base_code


def _unrecorded_code(run_id: str, run: RunFacts, base_code: int | None) -> Hashable:
    """The same for a run without a diff. Only a change of seed shows that its code is another's."""
    if run.command is not None:  # it was executed, and its files may have held anything
        return run_id
    if run.changes_in_title and all(map(is_seed, run.changes_in_title)) and base_code is not None:
        return base_code
    if any(map(is_seed, run.given)):
        return run.series, run.commit, None if run.is_trial else run.title
    return run_id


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
