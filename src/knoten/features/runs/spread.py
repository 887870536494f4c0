"""How far two means may lie apart by the luck of their seeds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from knoten.analysis.loops.noise import ERRORS_OF_NOISE, Noise

_T_OF_FEW_DEGREES = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776}


class Margin(NamedTuple):
    """The standard error of a difference, and the largest difference that luck explains."""

    error: float
    limit: float


def margin(was: Sequence[float], now: Sequence[float], series: Noise | None) -> Margin | None:
    """The margin between the means of two sets of seeds. None if nothing tells of their spread.

    Noise that the series declares comes first, then the seeds' own, then what the series learnt.
    """
    is_declared = series is not None and series.degrees is None
    noise = series if is_declared else _own_noise(was, now) or series
    if noise is None:
        return None
    error = noise.error(len(was), len(now))
    return Margin(error, error * (student_t(noise.degrees) if noise.degrees else ERRORS_OF_NOISE))


def _own_noise(was: Sequence[float], now: Sequence[float]) -> Noise | None:
    """The standard deviation of any one result, pooled over both sets."""
    count = len(was) + len(now)
    if count <= 2:
        return None
    distances: list[float] = []
    for values in (was, now):
        centre = math.fsum(value / len(values) for value in values)
        distances += [value - centre for value in values]
    return Noise(math.hypot(*distances) / math.sqrt(count - 2), count, count - 2)


def student_t(degrees: int) -> float:
    """The value within which Student's t lies 95 times in 100, to within 0.003."""
    if degrees in _T_OF_FEW_DEGREES:
        return _T_OF_FEW_DEGREES[degrees]
    return 1.96 + 2.3723 / degrees + 2.8225 / degrees**2 + 2.5558 / degrees**3  # Cornish-Fisher
