"""Putting the parts together: a whole digest, and the few facts that the frontier shows."""

from __future__ import annotations

from collections import Counter
from typing import Any

from knoten.analysis.loops.misjudged import misjudged_series
from knoten.analysis.loops.runs import by_series, runs
from knoten.features.runs.lessons import progress, sweep
from knoten.features.runs.lessons.answer import Digest
from knoten.features.runs.lessons.chance import estimate
from knoten.features.runs.lessons.history import History
from knoten.features.runs.lessons.parameters import parameters
from knoten.features.runs.lessons.piles import piles
from knoten.features.runs.lessons.repeats import crashes, repeats
from knoten.features.runs.lessons.small_keeps import rechecks
from knoten.features.runs.lessons.suggestions import suggestions
from knoten.model.plain import plain
from knoten.model.snapshot import Snapshot


def digest_of(snapshot: Snapshot, series: str) -> Digest:
    history = History(snapshot, by_series(runs(snapshot).values())[series])
    counts, outcome = Counter(run.status for run in history.members), history.outcome
    digest = Digest(
        series=series,
        kept=counts[outcome.kept],
        discarded=counts[outcome.discarded],
        crashed=counts[outcome.crashed],
        left_out=len(history.members) - len(history.runs),
        metric=history.metric,
        goal=history.goal,
        wrong_goal=_has_wrong_goal(history) or None,
        start=progress.start(history),
        best=progress.best(history),
        flat_for=progress.flat_for(history),
        no_gain_for=progress.no_gain_for(history),
        noise=estimate(history.noise) if history.noise else None,
        gains=progress.gains(history),
        over_last_keep=progress.over_last_keep(history),
        keeps_within_noise=progress.keeps_within_noise(history),
        keeps_that_changed_nothing=progress.keeps_that_changed_nothing(history),
        is_sweep=sweep.is_sweep(history),
        parameters=parameters(history),
        repeats=repeats(history),
        crashes=crashes(history),
        suggestions=[],
        piles=[],
    )
    if digest.start and digest.best and digest.start.id != digest.best.id:
        gap = progress.compared(history, digest.best, digest.start)
        digest.difference, digest.within_noise = gap
    if digest.is_sweep and history.goal:
        digest.runs_needed = sweep.runs_needed(history, digest.parameters)
        if digest.runs_needed is None:
            digest.parameters = sweep.ranked(history, digest.parameters)
    if digest.is_sweep:
        digest.crash_zones = sweep.crash_zones(history, digest.parameters)
    if not digest.wrong_goal:
        digest.rechecks = rechecks(history)
        digest.piles = piles(history, digest.parameters)
        digest.suggestions = suggestions(history, digest)
    return digest


def _has_wrong_goal(history: History) -> bool:
    return any(
        found.is_evident and (found.series, found.metric) == (history.name, history.metric)
        for found in misjudged_series(history.snapshot)
    )


def progress_of_each(snapshot: Snapshot) -> dict[str, dict[str, Any]]:
    """For each series, the fields of the frontier's `Progress` as plain data."""
    grouped = by_series(runs(snapshot).values())
    return {name: _progress(History(snapshot, members)) for name, members in grouped.items()}


def _progress(history: History) -> dict[str, Any]:
    start, noise = progress.start(history), history.noise
    lucky = [*progress.keeps_within_noise(history), *progress.keeps_that_changed_nothing(history)]
    return {
        "flat_for": progress.flat_for(history),
        "start": plain(start.value) if start else None,
        "noise_sd": noise.sd if noise else None,
        "noise_runs": noise.runs if noise else None,
        "keeps_within_noise": len(lucky) if noise else None,
    }
