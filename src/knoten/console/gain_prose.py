"""The prose for how far a number can be believed: a gain with its error, a record with reruns."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from knoten.console.prose import counted, some
from knoten.console.run_prose import WITHIN_NOISE, signed
from knoten.text.markdown import one_line

if TYPE_CHECKING:
    from knoten.analysis.loops.contrast import Contrast
    from knoten.analysis.loops.runs import Run

_RERUNS_SHOWN = 5
_CHANGES_SHOWN = 4


def gain_lines(found: Contrast) -> Iterator[str]:
    """Which side is better and by how much, and then what the standard error rests on."""
    amount = f"difference {signed(found.difference)}"
    if found.gain is not None:
        amount = f"gain {signed(found.gain)}"
    if found.gain_se is not None:
        amount += f" ± {signed(found.gain_se).removeprefix('+')}"
    if found.within_noise:
        amount += f" {WITHIN_NOISE}"
    values = f"{found.metric} {found.a} → {found.b}"
    if found.goal:
        better = "lower" if found.goal == "min" else "higher"
        yield f"{amount}: {values}. A gain is positive if B is better, which is {better}."
    else:
        yield f"{amount}: {values}. It has no goal, so neither is better."
    yield _basis(found)
    if found.unpaired:
        seeds = counted(found.unpaired, "seed")
        yield f"This leaves out {seeds} that only one of them ran. Rerun the other too."
    if found.luck_reaches:
        yield (
            f"It may still be luck, which with so few measurements reaches {found.luck_reaches} "
            "standard errors. Rerun both with more seeds."
        )
    if found.shared_by:
        changes = some([one_line(each, 60) for each in found.shared_by], _CHANGES_SHOWN)
        count = len(found.shared_by)
        yield f"The runs differ in {count} ways, and this is the effect of all: {changes}."


def _basis(found: Contrast) -> str:
    counts = f"{found.n_a} of A and {found.n_b} of B"
    if found.basis == "pairs":
        return f"± is one standard error, paired by seed (n = {found.n})."
    if found.basis == "repeats":
        return f"± is one standard error, from each side's own measurements: {counts}."
    if found.basis == "noise":
        source = f"of {found.noise_runs} measurements" if found.noise_runs else "as declared"
        return f"± is one standard error, from the noise {source}. Compared: {counts}."
    return f"The noise is unknown, and so is the standard error. {found.advice}"


def record_caveats(run: Run | None, metric: str | None) -> str:
    """What to say after a record: whether its gain is within noise, and what its reruns gave."""
    if run is None or run.metric != metric:
        return ""
    caveats = []
    if run.within_noise and run.difference is not None:
        caveats.append(f"{signed(run.difference)} {WITHIN_NOISE}")
    if run.reruns:
        caveats.append(f"reruns gave {some([str(value) for value in run.reruns], _RERUNS_SHOWN)}")
    return "".join(f"; {caveat}" for caveat in caveats)
