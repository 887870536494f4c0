"""The prose for runs, in whichever command they appear."""

from __future__ import annotations

from typing import TYPE_CHECKING

from knoten.console.prose import TITLE_WIDTH, counted, table
from knoten.text.markdown import one_line

if TYPE_CHECKING:
    from collections.abc import Sequence

    from knoten.analysis.loops.runs import Run


WITHIN_NOISE = "within noise"
_MEAN_DIGITS = 7


def measured(run: Run) -> str:
    """A run's value, and its difference from its base, and whether that is within noise."""
    value = "" if run.value is None else f"{run.metric} {run.value}"
    if run.difference is not None:
        value += f" ({signed(run.difference)})"
    return f"{value} {WITHIN_NOISE}" if run.within_noise else value


def signed(difference: float) -> str:
    """A difference with its sign. It has no exponent, so that it can be compared at a glance."""
    from decimal import Decimal

    return f"{Decimal(repr(difference)):+f}"


def standing(run: Run) -> str:
    """A run's value, what its reruns gave, and how many runs were kept after it."""
    parts = [
        measured(run),
        reruns_text(run.reruns or []),
        f"{counted(run.keeps_since, 'keep')} since",
    ]
    return ", ".join(filter(None, parts))


def reruns_text(values: Sequence[float]) -> str:
    """What one rerun gave, or the mean of several, with one decimal more than they have at most."""
    if len(values) < 2:
        return f"a rerun gave {values[0]}" if values else ""
    from decimal import Decimal

    exact = [Decimal(repr(value)) for value in values]
    decimals = max(-int(value.as_tuple().exponent) for value in exact) + 1
    mean = round(float(sum(exact) / len(exact)), decimals)
    return f"{len(values)} reruns average {mean:.{_MEAN_DIGITS}g}"


def run_position(run: Run | None) -> str | None:
    """A run's step and series, with its `standing`. None for a node that is no run."""
    return f"step {run.step} of {run.series}: {standing(run)}" if run else None


def run_rows(runs: Sequence[Run], indent: str) -> list[str]:
    """A table with a line for each run."""
    rows = [(run.id, run.status, standing(run), one_line(run.title, TITLE_WIDTH)) for run in runs]
    return table(rows, indent)


def tally(kept: int, discarded: int, crashed: int) -> str:
    """A count of runs, in all and by outcome."""
    counts = f"{kept} kept, {discarded} discarded, {crashed} crashed"
    return f"{counted(kept + discarded + crashed, 'run')} ({counts})"
