"""Keeps within noise: which are worth measuring again, and what that has shown."""

from __future__ import annotations

import contextlib
import itertools

from knoten.analysis.loops.contrast import contrast
from knoten.analysis.loops.noise import pooled
from knoten.analysis.loops.runs import Run, runs
from knoten.errors import InvalidInput
from knoten.features.runs.lessons.answer import Recheck
from knoten.features.runs.lessons.history import History

SEEDS = 5
"""How many seeds the digest asks for."""


def best_row(history: History) -> list[Run]:
    """The unbroken row of keeps within noise that gained most. Empty if that is a single keep."""
    groups = itertools.groupby(_real_edits(history), lambda run: bool(run.within_noise))
    rows = [list(keeps) for are_small, keeps in groups if are_small]
    row = max(rows, key=lambda keeps: sum(map(history.gain, keeps)), default=[])
    return row if len(row) > 1 else []


def ends_to_rerun(history: History, row: list[Run]) -> list[Run]:
    """Of the run before a row and the row's last, those that have too few measurements."""
    ends = runs(history.snapshot)[row[0].built_on or ""], row[-1]
    return [run for run in ends if (run.seeds or 0) + len(run.reruns or ()) < SEEDS]


def rechecks(history: History) -> list[Recheck]:
    """What `compare` says of the best row once it is measured, and of other rerun small keeps."""
    row, replicated = best_row(history), pooled(history.snapshot).reruns
    spans = [row] if row and not ends_to_rerun(history, row) else []
    for run in reversed(_real_edits(history)):
        if run.within_noise and run.id in replicated and run not in row:
            spans.append([run])
    found = []
    for keeps in spans:
        with contextlib.suppress(InvalidInput):  # as when the run before them has another metric
            found.append(_recheck(history, keeps))
    return found


def _recheck(history: History, keeps: list[Run]) -> Recheck:
    snapshot = history.snapshot
    before, after = snapshot.require(keeps[0].built_on or ""), snapshot.require(keeps[-1].id)
    gap, steps = contrast(snapshot, before, after), [run.step for run in keeps]
    return Recheck(steps, before.id, after.id, gap.difference, gap.gain_se, gap.within_noise)


def _real_edits(history: History) -> list[Run]:
    return [run for run in history.keeps if not run.changes_nothing]
