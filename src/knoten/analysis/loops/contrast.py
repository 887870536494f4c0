"""The difference between two runs' measurements, and its standard error."""

from __future__ import annotations

import math
import shlex
import statistics
from dataclasses import dataclass
from typing import Literal, NamedTuple

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.loops.inheritance import descents
from knoten.analysis.loops.noise import (
    Noise,
    independent_values,
    once_if_equal,
    pooled,
    replicated_draws,
    seed_use,
)
from knoten.analysis.loops.run_facts import Draw, RunFacts, read_facts, seed_draws
from knoten.errors import InvalidInput, suggest
from knoten.model.node import Node
from knoten.model.numbers import Goal, difference, is_measure, metric_and_goal
from knoten.model.snapshot import Snapshot
from knoten.text.settings import SEED_PLACE, is_seed
from knoten.text.values import same

Basis = Literal["pairs", "repeats", "noise"]

_DIGITS, _ERROR_DIGITS = 6, 3
_REACH_OF_LUCK = dict(enumerate([12.71, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26], 1))
"""Student's t at 95%, by degrees of freedom. With more of them it is close to two."""


@dataclass(kw_only=True)
class Contrast:
    """How B's metric differs from A's."""

    metric: str
    goal: Goal | None = None
    a: float
    b: float
    """The means of the measurements that were compared."""
    difference: float
    """B less A."""
    gain: float | None = None
    """The difference, signed so that it is positive if B is better. None without a goal."""
    gain_se: float | None = None
    """Its standard error. None if that is unknown."""
    within_noise: bool | None = None
    same_by_seed: bool | None = None
    """True if seeds matter, and each seed that both sides have gave the same value on both."""
    n: int
    """The pairs, or else the measurements of the side that has fewer."""
    n_a: int
    n_b: int
    basis: Basis | None = None
    """The source of the error: `pairs` by seed, each side's `repeats`, or the series' `noise`."""
    noise_runs: int | None = None
    """The measurements that such noise was learnt from, on the side with fewer. 0 if declared."""
    unpaired: int | None = None
    """How many seeds of one side the pairs leave out."""
    luck_reaches: float | None = None
    """Given if the gain passes two standard errors, but so few measurements let luck pass these."""
    advice: str | None = None
    """How to learn `gain_se`, if it is unknown."""
    shared_by: list[str] | None = None
    """The parameters and edits in which the runs differ, if there are several."""


class Sample(NamedTuple):
    """All that is known of one side's metric."""

    own: list[Draw]
    reruns: list[Draw]
    noise: Noise | None
    """That of its series."""

    @property
    def draws(self) -> list[Draw]:
        return once_if_equal(self.own) + self.reruns

    @property
    def values(self) -> list[float]:
        return list(map(_unspelled, independent_values(self.draws)))

    @property
    def by_seed(self) -> dict[str, float]:
        return _mean_by_seed(self.draws)

    @property
    def by_every_seed(self) -> dict[str, float]:
        """As `by_seed`, but seeds that all gave one value are not folded into one."""
        return _mean_by_seed(self.own + self.reruns)

    @property
    def sd(self) -> float | None:
        """The standard deviation of one measurement: its series', or else that of its own."""
        if self.noise:
            return self.noise.sd
        return statistics.stdev(self.values) if len(self.values) > 1 else None


def _mean_by_seed(draws: list[Draw]) -> dict[str, float]:
    values: dict[str, list[float]] = {}
    for seed, value in draws:
        if seed is not None:
            values.setdefault(seed, []).append(_unspelled(value))
    return {seed: statistics.mean(found) for seed, found in values.items()}


def _unspelled(number: float) -> float:
    """`statistics` answers in the type that it was given, and cannot make a `Spelled`."""
    return float(number) if isinstance(number, float) else number


class _Estimate(NamedTuple):
    a: list[float]
    b: list[float]
    error: float | None = None
    basis: Basis | None = None


def two_runs(snapshot: Snapshot, a: str, b: str) -> tuple[Node, Node]:
    """The two named nodes. Each must be a run or an experiment."""
    types = snapshot.config.words.type
    first, second = snapshot.require(a), snapshot.require(b)
    if first.id == second.id:
        raise InvalidInput(f"'{first.id}' was named twice", hint="Name two runs.")
    others = [node for node in (first, second) if node.type not in (types.run, types.experiment)]
    if others:
        raise InvalidInput(
            f"'{others[0].id}' is of the type {others[0].type or 'none'}, and is no run",
            hint=f"`knoten index --type {shlex.quote(types.run)}` lists the runs.",
        )
    return first, second


def facts_for(node: Node, snapshot: Snapshot) -> RunFacts:
    """The facts of a run, or the same for an experiment."""
    return pooled(snapshot).facts.get(node.id) or read_facts(node, snapshot)


def contrast(snapshot: Snapshot, a: Node, b: Node, chosen: str | None = None) -> Contrast:
    """Compares two runs by their metric, or by the `chosen` result. If it cannot, it says why."""
    metric, goal = metric_and_goal(chosen or "")
    for node in (a, b):
        _refuse_crash(node, snapshot)
    metric = metric or _shared_metric(a, b, snapshot)
    goal = goal or _shared_goal(a, b, metric, snapshot)
    first, second = _sample(a, metric, snapshot), _sample(b, metric, snapshot)
    try:
        found = _contrast(metric, _paired(first, second) or _unpaired(first, second))
    except OverflowError:
        raise InvalidInput(f"the values of {metric} are too large to compare") from None
    found.goal = goal
    changes = _changes(a, b, snapshot)
    found.shared_by = changes if len(changes) > 1 else None
    if goal:
        found.gain = found.difference if goal == "max" else 0 - found.difference
    if found.basis == "noise":
        counts = [side.noise.runs if side.noise else len(side.values) for side in (first, second)]
        found.noise_runs = min(filter(None, counts), default=0)
    found.same_by_seed = _agree_seed_for_seed(first, second) or None
    if found.gain_se is None:
        found.advice = _advice([a, b], [first, second], snapshot)
    else:
        changes_nothing = found.same_by_seed or is_same_setup(a, b, snapshot)
        found.within_noise = changes_nothing or Noise.covers(found.difference, found.gain_se)
        found.luck_reaches = _reach_of_luck(found, found.gain_se)
    if found.basis == "pairs":
        found.unpaired = len(first.by_seed.keys() ^ second.by_seed.keys()) or None
    return found


def _reach_of_luck(found: Contrast, error: float) -> float | None:
    degrees = found.n - 1 if found.basis == "pairs" else found.n_a + found.n_b - 2
    reach = None if found.within_noise or found.basis == "noise" else _REACH_OF_LUCK.get(degrees)
    return reach if reach and abs(found.difference) <= reach * error else None


def _agree_seed_for_seed(first: Sample, second: Sample) -> bool:
    ours, theirs = first.by_every_seed, second.by_every_seed
    shared = ours.keys() & theirs.keys()
    seeds_matter = any(len(set(side.values())) > 1 for side in (ours, theirs))
    return seeds_matter and bool(shared) and all(ours[seed] == theirs[seed] for seed in shared)


def is_same_setup(a: Node, b: Node, snapshot: Snapshot) -> bool:
    """Whether two runs differ only in comments or a seed."""
    setups = pooled(snapshot).setups
    return a.id in setups and setups[a.id] == setups.get(b.id)


def _changes(a: Node, b: Node, snapshot: Snapshot) -> list[str]:
    """The parameters in which two runs differ, and the further edits that only one holds."""
    facts = pooled(snapshot).facts | {node.id: facts_for(node, snapshot) for node in (a, b)}
    ours, theirs = descents(a.id, b.id, facts)
    names = []
    for key, held in sorted((ours.params | theirs.params).items()):
        values = (side.params[key].value if key in side.params else None for side in (ours, theirs))
        if not is_seed(held.name) and not same(*values):
            names.append(held.name)
    first, second = _edits(ours.own, facts), _edits(theirs.own, facts)
    edits = (run for edit, run in (first | second).items() if (edit in first) != (edit in second))
    return [*names, *(f"the edit of {run}" for run in edits)]


def _edits(ids: list[str], facts: dict[str, RunFacts]) -> dict[str, str]:
    """Those of these runs that changed more than values, oldest first, each by its edit."""
    return {edit: key for key in reversed(ids) if (edit := further_edit(key, facts[key]))}


def further_edit(run_id: str, run: RunFacts) -> str | None:
    """What is equal for runs that made the same edit, if this one changed more than values."""
    if edit := run.edit:
        return edit.fingerprint if edit.changes_more else None
    only_its_title_tells = run.links and run.command is None and not run.params
    return run_id if only_its_title_tells else None


def _refuse_crash(node: Node, snapshot: Snapshot) -> None:
    if node.status == snapshot.config.words.outcome.crashed:
        raise InvalidInput(f"'{node.id}' crashed, and so measured nothing")


def _shared_metric(a: Node, b: Node, snapshot: Snapshot) -> str:
    """The runs' own metric, else the one declared metric or the one number that both have."""
    first, second = facts_for(a, snapshot).metric, facts_for(b, snapshot).metric
    if first and second and first != second:
        raise InvalidInput(f"'{a.id}' is measured by {first}, and '{b.id}' by {second}")
    if own := first or second:
        return own
    shared = [name for name in _numbers(a) if name in _numbers(b)]
    names = [name for name in shared if name in snapshot.config.metrics] or shared
    if not names:
        raise InvalidInput(f"'{a.id}' and '{b.id}' have no number in common")
    if len(names) > 1:
        raise InvalidInput(f"'{a.id}' and '{b.id}' have several numbers, and no one metric")
    return names[0]


def _numbers(node: Node) -> list[str]:
    return [name for name, value in node.results.items() if is_measure(value)]


def _shared_goal(a: Node, b: Node, metric: str, snapshot: Snapshot) -> Goal | None:
    def goal_of(node: Node) -> Goal | None:
        facts = facts_for(node, snapshot)
        if facts.metric == metric and facts.goal in ("min", "max"):
            return "min" if facts.goal == "min" else "max"
        return snapshot.config.metrics.get(metric)

    first, second = goal_of(a), goal_of(b)
    if first and second and first != second:
        raise InvalidInput(
            f"the goal for {metric} is {first} in '{a.id}', and {second} in '{b.id}'"
        )
    return first or second


def _sample(node: Node, metric: str, snapshot: Snapshot) -> Sample:
    value = node.results.get(metric)
    if not is_measure(value):
        hint = suggest(metric, _numbers(node)) if _numbers(node) else None
        raise InvalidInput(f"'{node.id}' has no number for {metric}", hint=hint)
    facts = facts_for(node, snapshot)
    facts = facts._replace(metric=metric, value=value, seed_draws=seed_draws(node, metric))
    reruns = replicated_draws(snapshot, {node.id: facts}, retracted_or_in_question(snapshot))
    noise = series_noise(facts.series, metric, snapshot)
    return Sample(facts.draws, reruns.get(node.id, []), noise)


def run_sample(run_id: str, snapshot: Snapshot) -> Sample:
    """A run's sample of its own metric. It is quick enough to take for every run."""
    evidence = pooled(snapshot)
    facts = evidence.facts[run_id]
    noise = series_noise(facts.series, facts.metric or "", snapshot)
    return Sample(facts.draws, evidence.reruns.get(run_id, []), noise)


def series_noise(series: str, metric: str, snapshot: Snapshot) -> Noise | None:
    """A series' noise, if it is that of this metric. It is known only for the latest one."""
    evidence = pooled(snapshot)

    def latest_metric() -> str | None:
        members = [run for run in evidence.facts.values() if run.series == series and run.metric]
        return max(members, key=lambda run: run.step).metric if members else None

    is_latest = snapshot.keep(f"latest metric of {series!a}", latest_metric) == metric
    return evidence.noise.get(series) if is_latest else None


def _paired(first: Sample, second: Sample) -> _Estimate | None:
    """The estimate from pairs, if one side has several seeds and the other has all of those."""
    ours, theirs = first.by_seed, second.by_seed
    seeds = [seed for seed in ours if seed in theirs]
    if len(seeds) < max(2, min(len(ours), len(theirs))):
        return None
    differences = [difference(theirs[seed], ours[seed]) for seed in seeds]
    if not all(map(math.isfinite, differences)):
        raise OverflowError
    error = statistics.stdev(differences) / math.sqrt(len(seeds))
    return _Estimate([ours[s] for s in seeds], [theirs[s] for s in seeds], error, "pairs")


def _unpaired(first: Sample, second: Sample) -> _Estimate:
    a, b = first.values, second.values

    def error(sd_a: float, sd_b: float) -> float:
        return math.hypot(sd_a / math.sqrt(len(a)), sd_b / math.sqrt(len(b)))

    if len(a) > 1 and len(b) > 1:
        return _Estimate(a, b, error(statistics.stdev(a), statistics.stdev(b)), "repeats")
    if first.sd is None or second.sd is None:
        return _Estimate(a, b)
    return _Estimate(a, b, error(first.sd, second.sd), "noise")


def _contrast(metric: str, estimate: _Estimate) -> Contrast:
    """The estimate in rounded numbers. Single measurements are exact, and stay so."""
    a, b = statistics.mean(estimate.a), statistics.mean(estimate.b)
    change = difference(b, a)
    if not math.isfinite(change):
        raise OverflowError
    if len(estimate.a) > 1 or len(estimate.b) > 1:
        a, b, change = _rounded_means(a, b)
    return Contrast(
        metric=metric,
        a=a,
        b=b,
        difference=change,
        gain_se=None if estimate.error is None else _rounded(estimate.error, _ERROR_DIGITS),
        n=min(len(estimate.a), len(estimate.b)),
        n_a=len(estimate.a),
        n_b=len(estimate.b),
        basis=estimate.basis,
    )


def _rounded_means(a: float, b: float) -> tuple[float, float, float]:
    """Two means and their difference, with as many digits as it takes to tell them apart."""
    exact = difference(_rounded(b, 14), _rounded(a, 14))
    digits = _DIGITS
    if exact:
        digits = max(digits, math.ceil(math.log10(max(abs(a), abs(b)) / abs(exact))) + 3)
    a, b = _rounded(a, min(digits, 14)), _rounded(b, min(digits, 14))
    return a, b, difference(b, a)


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def _advice(nodes: list[Node], samples: list[Sample], snapshot: Snapshot) -> str:
    """How to learn the noise of the sides that lack it."""
    lacking = [node for node, sample in zip(nodes, samples, strict=True) if sample.sd is None]
    use = seed_use(snapshot)
    if ignoring := [node.id for node in lacking if use.get(node.id) is False]:
        return (
            f"{ignoring[0]} ignores its seed: pass it {SEED_PLACE}, or have it read $KNOTEN_SEED."
        )
    if not all(node.mapping("repro").get("cmd") for node in lacking):
        return "To learn it, run each with several seeds."
    series = [node.fields.get("series") for node in lacking]
    if len(series) > 1 and series[0] and series[0] == series[1]:
        del lacking[0]  # what one run shows of the noise holds for its series
    commands = (f"`knoten rerun {shlex.quote(node.id)} --seeds 3`" for node in lacking)
    return f"To learn it: {' and '.join(commands)}."
