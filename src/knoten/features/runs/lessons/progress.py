"""How far a series has come, which keeps brought it there, and which may be luck."""

from __future__ import annotations

import itertools
import sys

from knoten.analysis.loops.runs import Run, runs
from knoten.analysis.loops.series_summaries import all_series
from knoten.features.runs.lessons.history import History
from knoten.model.numbers import difference, score


def start(history: History) -> Run | None:
    """The first measured keep or run, or the keep of another series that this one continues."""
    base = runs(history.snapshot).get(history.members[0].built_on or "")
    if base and base.value is not None and history.is_usable(base):
        return base
    keeps = (run for run in history.keeps if run.value is not None)
    return next(keeps, None) or next(iter(history.measured), None)


def best(history: History) -> Run | None:
    """The keep that holds the series' record."""
    return next(each.best for each in all_series(history.snapshot) if each.name == history.name)


def compared(history: History, run: Run, other: Run) -> tuple[float, bool | None]:
    """One measured run's value less another's, and whether that is within noise."""
    gap, noise = difference(run.value or 0, other.value or 0), history.noise
    gap = max(-sys.float_info.max, min(gap, sys.float_info.max))  # JSON has no infinity
    if noise is None:
        return gap, None
    if run.changes_nothing and run.built_on == other.id:
        return gap, True
    return gap, noise.covers(
        gap, noise.error(history.measurements(run.id), history.measurements(other.id))
    )


def gains(history: History) -> list[Run]:
    """The keeps that improved on their base and are not within noise, the largest first."""
    clear = [run for run in history.keeps if _is_gain(history, run)]
    over = over_last_keep(history)
    return sorted(clear, key=lambda run: abs(over.get(run.id, history.gain(run))), reverse=True)


def over_last_keep(history: History) -> dict[str, float]:
    """What each keep that built on a discard added to the keep before it, as after `rejudge`."""
    discards = {run.id for run in history.runs if run.status == history.outcome.discarded}
    keeps = [run for run in (history.origin, *history.keeps) if run and run.value is not None]
    gaps = {
        keep.id: compared(history, keep, last)[0]
        for last, keep in itertools.pairwise(keeps)
        if keep.built_on in discards
    }
    return {key: gap for key, gap in gaps.items() if score(gap, history.goal or "max") > 0}


def keeps_within_noise(history: History) -> list[Run]:
    return [run for run in history.keeps if run.within_noise and not run.changes_nothing]


def keeps_that_changed_nothing(history: History) -> list[Run]:
    return [run for run in history.keeps if run.changes_nothing]


def flat_for(history: History) -> int:
    """The number of runs since the last keep."""
    return _runs_after(history, history.keeps[-1] if history.keeps else None)


def no_gain_for(history: History) -> int:
    """The number of runs since the last keep that was a gain. The first keep counts as one.

    Small keeps count once they add up to more than noise.
    """
    last: Run | None = None
    for keep in history.keeps:
        if history.goal is None or keep.value is None:
            is_gain = not keep.changes_nothing
        elif history.effect(keep) is not None:
            is_gain = _is_gain(history, keep) or _completes_a_gain(history, keep, last)
        else:
            is_gain = last is None or _clearly_beats(history, keep, last)
        if is_gain:
            last = keep
    return _runs_after(history, last)


def _is_gain(history: History, keep: Run) -> bool:
    return history.gain(keep) > 0 and not keep.within_noise and not keep.changes_nothing


def _completes_a_gain(history: History, keep: Run, last_gain: Run | None) -> bool:
    return bool(last_gain and not keep.changes_nothing and _clearly_beats(history, keep, last_gain))


def _clearly_beats(history: History, keep: Run, other: Run) -> bool:
    """Whether a keep beats another beyond noise, though it did not build on that one."""
    if other.value is None:
        return True
    gap, is_within_noise = compared(history, keep, other)
    return score(gap, history.goal or "max") > 0 and not is_within_noise


def _runs_after(history: History, last: Run | None) -> int:
    newest_first = enumerate(reversed(history.members))
    return next((count for count, run in newest_first if run is last), len(history.members))
