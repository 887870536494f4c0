"""What chance alone would give, from the chi-square distribution."""

from __future__ import annotations

import math

from knoten.analysis.loops.noise import Noise
from knoten.features.runs.lessons.answer import NoiseEstimate

_Z_975, _Z_99 = 1.96, 2.326
_MIDDLE_95 = {1: (0.000982, 5.024), 2: (0.0506, 7.378), 3: (0.216, 9.348), 4: (0.484, 11.143)}
"""The quantiles at 2.5% and 97.5%, for the degrees of freedom at which `_quantile` is poor."""


def estimate(noise: Noise) -> NoiseEstimate:
    """A series' noise, with the 95% range of the true standard deviation."""
    degrees = noise.degrees
    if not degrees:
        return NoiseEstimate(noise.sd, noise.runs)
    small, large = _MIDDLE_95.get(degrees) or (
        _quantile(degrees, -_Z_975),
        _quantile(degrees, _Z_975),
    )
    low, high = (noise.sd * math.sqrt(degrees / quantile) for quantile in (large, small))
    return NoiseEstimate(noise.sd, noise.runs, low, high)


def is_beyond_chance(statistic: float, degrees: int) -> bool:
    """Whether chance gives so large a chi-square less than once in a hundred times."""
    return statistic > _quantile(degrees, _Z_99)


def _quantile(degrees: int, z: float) -> float:
    """The quantile that matches `z` of a normal distribution, after Wilson and Hilferty."""
    variance = 2 / (9 * degrees)
    return degrees * (1 - variance + z * math.sqrt(variance)) ** 3
