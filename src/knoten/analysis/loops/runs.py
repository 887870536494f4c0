"""The runs of experiment loops, series by series."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from knoten.analysis.doubt import retracted_or_in_question
from knoten.model.numbers import Goal, score
from knoten.model.snapshot import Answer, Filter, Snapshot, checksum
from knoten.text.values import Value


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


def runs(snapshot: Snapshot) -> Mapping[str, Run]:
    """Every run by its id, ordered by series and within each by step. Each is built on demand."""

    def load() -> Mapping[str, Run]:
        if not _has_runs(snapshot):
            return {}
        from knoten.analysis.loops.run_table import RunTable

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


def inherited_code(snapshot: Snapshot, node_id: str, status: str) -> str | None:
    """A caution about a kept run that falls. No doubt reaches later runs, but its code does."""
    run = as_run(snapshot, node_id, status)
    if not (run and run.keeps_since and status == snapshot.config.words.outcome.kept):
        return None
    return (
        f"Later keeps of {run.series} built on the code of {run.id}, and stay sound. If they share "
        f"its fault, say so: knoten update RUN... --link prov:used={shlex.quote(run.id)}"
    )


def remember_about_runs(snapshot: Snapshot, name: str, compute: Callable[[], Answer]) -> Answer:
    """Memoises an answer about runs, until a node or an attached edit changes."""
    if not _has_runs(snapshot):
        return compute()
    from knoten.model.run_edits import edit_stamps

    return snapshot.remember_while(name, checksum(edit_stamps(snapshot)), compute)
