"""How runs are told, wherever they appear."""

from __future__ import annotations

from typing import TYPE_CHECKING

from knoten.console.prose import TITLE_WIDTH, counted, table
from knoten.text.markdown import one_line

if TYPE_CHECKING:
    from collections.abc import Sequence

    from knoten.analysis.runs import Run


def measured(run: Run) -> str:
    """Its value, and its difference from the run that it built on."""
    value = "" if run.value is None else f"{run.metric} {run.value}"
    return value if run.difference is None else f"{value} ({signed(run.difference)})"


def signed(difference: float) -> str:
    """Never with an exponent, so that differences can be compared at a glance."""
    from decimal import Decimal

    return f"{Decimal(repr(difference)):+f}"


def standing(run: Run) -> str:
    return ", ".join(filter(None, [measured(run), f"{counted(run.keeps_since, 'keep')} since"]))


def placed(run: Run | None) -> str | None:
    return f"step {run.step} of {run.series}: {standing(run)}" if run else None


def run_rows(runs: Sequence[Run], indent: str) -> list[str]:
    return table(
        [(r.id, r.status, standing(r), one_line(r.title, TITLE_WIDTH)) for r in runs], indent
    )


def tally(kept: int, discarded: int, crashed: int) -> str:
    counts = f"{kept} kept, {discarded} discarded, {crashed} crashed"
    return f"{counted(kept + discarded + crashed, 'run')} ({counts})"
