"""How a digest tells values apart, and how it writes them and its own numbers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text

if TYPE_CHECKING:
    from knoten.features.runs.lessons.answer import Attempt

_VALUE_WIDTH = 24
_LONGEST_FLOAT = 8  # characters
_MOST_DECIMALS = 9


def amount(number: float, digits: int = 2) -> str:
    """A derived number with a few significant digits, and an exponent only if it is extreme."""
    if not number or not math.isfinite(number):
        return f"{number:g}"
    decimals = digits - 1 - math.floor(math.log10(abs(number)))
    if abs(decimals) > _MOST_DECIMALS:
        return f"{number:.{digits}g}"
    text = f"{number:.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def effect_text(number: float, digits: int = 2) -> str:
    """The same with its sign."""
    return f"+{amount(number, digits)}" if number > 0 else amount(number, digits)


def marked_effect(attempt: Attempt) -> str:
    """A try's effect, with a tilde if that is within noise."""
    return effect_text(attempt.effect or 0) + ("~" if attempt.within_noise else "")


def value_text(value: Value) -> str:
    """A parameter's value as it was typed. One that a sampler drew is rounded."""
    if isinstance(value, float) and len(repr(value)) > _LONGEST_FLOAT:
        return amount(value, 3)
    return "unset" if value is None else one_line(as_text(value), _VALUE_WIDTH) or '""'


def change_text(name: str, old: Value, new: Value) -> str:
    """One change of a parameter: `LR 0.1 → 0.2`, or `LR=0.2` if the old value is unknown."""
    if old is None:
        return f"{one_line(name)}={value_text(new)}"
    return f"{one_line(name)} {value_text(old)} → {value_text(new)}"


def result_text(value: float | None) -> str:
    """A measurement, without the last digits of a float that was printed in full."""
    text = as_text(value)
    return amount(value, 6) if isinstance(value, float) and len(text) > 10 else text
