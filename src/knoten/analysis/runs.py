"""The runs of experiment loops, series by series."""

from __future__ import annotations

import itertools
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from knoten.analysis.doubt import retracted_or_in_question
from knoten.model.numbers import Goal, score
from knoten.model.plain import plain
from knoten.model.snapshot import Answer, Filter, Snapshot, checksum
from knoten.model.violation import Violation
from knoten.text.values import Value

_SHOWN = 3


@dataclass(kw_only=True)
class Run:
    """One attempt of an experiment loop, as its node records it."""

    id: str
    title: str
    status: str
    series: str
    step: int
    """Its place in the series, from 1."""
    segment: int | None = None
    """Which part of its log the series is, if not the first."""
    commit: str | None = None
    metric: str | None = None
    goal: Goal | None = None
    value: float | None = None
    built_on: str | None = None
    difference: float | None = None
    """Its value less that of the run that it built on."""
    keeps_since: int = 0
    error: float | None = None
    """The standard error of `difference`, if the series' noise is known."""
    within_noise: bool | None = None
    """Whether `difference` is within two of those. None while the noise is unknown."""
    seeds: int | None = None
    """How many seeds `value` is the mean of, if it was run with several."""
    reruns: list[float] | None = None
    """What later runs of the same code, command and parameters gave, if it was kept."""
    params: dict[str, Value] | None = None
    params_from_title: bool | None = None
    """True if `params` were read from its title, for lack of a diff."""
    changes_nothing: bool | None = None
    """True if it differs from the run that it built on only in comments or a seed, or as below."""
    same_by_seed: bool | None = None
    """True if it changed more than that, but its seeds gave what they gave on that run."""


@dataclass
class Series:
    """A summary of the runs of one loop."""

    name: str
    kept: int
    discarded: int
    crashed: int
    uncited: int
    """The discards that no claim links to."""
    latest_keeps: list[Run]
    nearest_misses: list[Run]
    """Among the uncited, since a claim has drawn the lesson of the others. None was tried twice."""
    best: Run | None = None


def runs(snapshot: Snapshot) -> Mapping[str, Run]:
    """Every run by its id, ordered by series and within each by step. Each is built on demand."""

    def load() -> Mapping[str, Run]:
        if not _has_runs(snapshot):
            return {}
        from knoten.analysis.run_table import RunTable

        return RunTable(snapshot, Run)

    return snapshot.keep("loaded runs", load)


def _has_runs(snapshot: Snapshot) -> bool:
    """A graph without runs is spared the modules that read them."""
    return bool(snapshot.count(Filter(types=[snapshot.config.words.type.run])))


def as_run(snapshot: Snapshot, node_id: str, status: str) -> Run | None:
    """The run with this id, if it is one. The status spares other nodes the loading of runs."""
    return runs(snapshot).get(node_id) if status in snapshot.config.words.outcomes else None


def by_series(members: Collection[Run]) -> dict[str, list[Run]]:
    grouped: dict[str, list[Run]] = {}
    for run in members:
        grouped.setdefault(run.series, []).append(run)
    return grouped


def standing_keeps(members: Collection[Run], snapshot: Snapshot) -> list[Run]:
    """The kept runs that are neither retracted nor in question."""
    spoiled, kept = retracted_or_in_question(snapshot), snapshot.config.words.outcome.kept
    return [run for run in members if run.status == kept and run.id not in spoiled]


def series_tips(members: Collection[Run], snapshot: Snapshot) -> list[Run]:
    """The standing keeps that no other one built on, directly or by way of other runs.

    A series has several once two clones have extended it. A spoiled measurement is never one.
    """
    keeps = {run.id: run for run in standing_keeps(members, snapshot)}
    bases = {run.id: run.built_on for run in members}
    return [keeps[key] for key in tips_among(list(keeps), bases.get)]


def tips_among(keeps: list[str], base_of: Callable[[str], str | None]) -> list[str]:
    """The ids that are the base of no other, at any remove. In a circle, the last."""
    built_upon = set()
    for keep in keeps:
        base = base_of(keep)
        while base and base not in built_upon:
            built_upon.add(base)
            base = base_of(base)
    return [keep for keep in keeps if keep not in built_upon] or keeps[-1:]


def best_of(members: Sequence[Run], goal: Goal | None) -> Run | None:
    """The run with the best value, and the latest of equals. None if none can be ranked."""
    if goal is None:
        return None
    measured = [run for run in reversed(members) if run.value is not None]
    return max(measured, key=lambda run: score(run.value or 0, goal), default=None)


def metrics_of(members: Collection[Run]) -> list[str]:
    """The metrics that runs are judged by. One series has several if two clones chose apart."""
    return sorted({run.metric for run in members if run.metric})


def mixed_series(snapshot: Snapshot) -> list[Violation]:
    """A warning for each series whose runs pursue different metrics, on its last run."""
    warnings = []
    for name, members in by_series(runs(snapshot).values()).items():
        metrics = metrics_of(members)
        if len(metrics) > 1:
            message = (
                f"The series '{name}' has runs measured by {' and by '.join(metrics)}, which "
                f"cannot be compared. Move some to a series of their own: knoten index --where "
                f"{shlex.quote(f'series={name}')} --where {shlex.quote(f'metric={metrics[0]}')} "
                "--ids | knoten update - --field series=NEW"
            )
            node = snapshot.require(members[-1].id)
            warnings.append(Violation.on(node, "mixed-series", message, key="metric", warning=True))
    return warnings


def inherited_code(snapshot: Snapshot, node_id: str, status: str) -> str | None:
    """A caution about a kept run that falls. No doubt reaches later runs, but its code does."""
    run = as_run(snapshot, node_id, status)
    if not (run and run.keeps_since and status == snapshot.config.words.outcome.kept):
        return None
    return (
        f"Later keeps of {run.series} built on the code of {run.id}, and stay sound. If they share "
        f"its fault, say so: knoten update RUN... --link prov:used={shlex.quote(run.id)}"
    )


def all_series(snapshot: Snapshot) -> list[Series]:
    """A summary of each series, the most recently changed first."""

    def rebuilt(row: dict[str, Any]) -> Series:
        parts: dict[str, Any] = {"best": Run(**row["best"]) if "best" in row else None}
        for key in ("latest_keeps", "nearest_misses"):
            parts[key] = [Run(**run) for run in row[key]]
        return Series(**row | parts)

    rows = remember_about_runs(snapshot, "series", lambda: plain(list(_summaries(snapshot))))
    return [rebuilt(row) for row in rows]


def remember_about_runs(snapshot: Snapshot, name: str, compute: Callable[[], Answer]) -> Answer:
    """Memoises an answer about runs, until a node or an attached edit changes."""
    if not _has_runs(snapshot):
        return compute()
    from knoten.model.run_edits import edit_stamps

    return snapshot.remember_while(name, checksum(edit_stamps(snapshot)), compute)


def _summaries(snapshot: Snapshot) -> Iterator[Series]:
    every, words = runs(snapshot), snapshot.config.words
    if not every:
        return
    moved = {head.id: head.moved for head in snapshot.heads(Filter(types=[words.type.run]))}
    cited = {link.to for link in snapshot.links(targets=every) if link.source not in every}
    grouped = by_series(every.values()).values()
    for members in sorted(grouped, key=lambda members: moved[members[-1].id], reverse=True):
        yield _summary(members, cited, snapshot)


def _tried_once(misses: list[Run], tries: list[Run], snapshot: Snapshot) -> Iterator[Run]:
    """The misses whose change no other of the `tries` has made."""
    from knoten.analysis.run_facts import run_facts, tried_change

    facts = run_facts(snapshot)

    def change_of(run: Run) -> Hashable:
        return tried_change(facts[run.id], facts.get(run.built_on or ""))

    def is_retried_by_title(run: Run) -> bool:
        """As "wider (flat)" is by "wider with dropout", if only titles tell what was changed."""
        if facts[run.id].edit_row is not None or facts[run.id].given:
            return False
        start = f"{run.title.partition(' (')[0]} ".casefold()
        later = (other for other in tries if other.step > run.step)
        return any(f"{other.title} ".casefold().startswith(start) for other in later)

    counts = Counter(map(change_of, tries))
    for run in misses:
        change = change_of(run)
        if not (change and counts[change] > 1) and not is_retried_by_title(run):
            yield run


def _summary(members: list[Run], cited: set[str], snapshot: Snapshot) -> Series:
    """Sum up one series. Its latest run gives the metric and the goal."""
    outcome, latest = snapshot.config.words.outcome, members[-1]
    counts = Counter(run.status for run in members)
    keeps = standing_keeps(members, snapshot)
    uncited = [run for run in members if run.status == outcome.discarded and run.id not in cited]
    spoiled = retracted_or_in_question(snapshot)
    measured = [run for run in uncited if run.difference is not None and run.id not in spoiled]
    misses = [run for run in measured if not run.changes_nothing]
    misses.sort(key=lambda run: -score(run.difference or 0, latest.goal or "max"))
    tries = [run for run in members if run.status != outcome.crashed and run.id not in spoiled]
    newest_first = keeps[::-1]
    # `best_of` takes the last of equals, which in this order is the first to reach the value.
    comparable = [run for run in newest_first if run.metric == latest.metric]
    return Series(
        name=latest.series,
        kept=counts[outcome.kept],
        discarded=counts[outcome.discarded],
        crashed=counts[outcome.crashed],
        uncited=len(uncited),
        latest_keeps=newest_first[:_SHOWN],
        nearest_misses=list(itertools.islice(_tried_once(misses, tries, snapshot), _SHOWN)),
        best=best_of(comparable, latest.goal),
    )
