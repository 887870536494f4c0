"""Comparing two measurements."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping
from typing import Literal, TypeGuard

from knoten.errors import InvalidInput
from knoten.text.values import Value, as_text, is_number, same, scalar

Goal = Literal["min", "max"]

UNNAMED_METRIC = "metric"
"""What logs call the number that they optimise, whatever it is."""


def is_nameless(metric: str) -> bool:
    """Whether a metric is called what a log or Optuna calls any, or only by its column."""
    return bool(re.fullmatch(rf"{UNNAMED_METRIC}|value|values_\d+|column_\d+", metric))


def is_measure(value: object) -> TypeGuard[int | float]:
    """Whether a value is a finite number."""
    return is_number(value) and math.isfinite(value)


def nested_results(results: Mapping[str, Value], names: Iterable[str]) -> dict[str, Value]:
    """The values that dotted names reach inside `results`: `val.acc` in {"val": {"acc": 0.5}}."""
    found = {name: _nested_value(results, name) for name in names if name not in results}
    return {name: value for name, value in found.items() if value is not None}


def _nested_value(results: Mapping[str, Value], name: str) -> Value:
    if name in results:
        return results[name]
    for key, inner in results.items():
        if isinstance(inner, dict) and name.startswith(f"{key}."):
            value = _nested_value(inner, name.removeprefix(f"{key}."))
            if value is not None:
                return value
    return None


def score(value: float, goal: Goal) -> float:
    """The value, signed so that more is better."""
    return -value if goal == "min" else value


def difference(value: float, other: float) -> float:
    """`value` less `other`, as on paper: 5.1 less 2.1 is 3, with no binary residue."""
    from decimal import Decimal

    if isinstance(value, int) and isinstance(other, int):
        return value - other
    return float(Decimal(repr(value)) - Decimal(repr(other)))


def metric_and_goal(text: str) -> tuple[str, Goal | None]:
    """Parse `NAME:min`, `NAME:max` or a bare name."""
    name, _, goal = text.strip().rpartition(":")
    if name and goal.lower() in ("min", "max"):
        return name, "min" if goal.lower() == "min" else "max"
    return text.strip(), None


def tolerances(setting: float | str | None) -> dict[str, Tolerance]:
    """Parse `2%, seconds=50%` into a tolerance for each result. "" stands for all the others."""
    if setting is None:
        return {}
    parts = (part.rpartition("=") for part in re.split(r",(?!\d)", as_text(setting)))
    return {name.strip(): Tolerance(text) for name, _, text in parts}


class Tolerance:
    """How far a measurement may be from an earlier one, and still agree with it."""

    def __init__(self, setting: Value = 0) -> None:
        self.text = as_text(setting).strip()
        amount = setting if is_number(setting) else scalar(self.text.removesuffix("%").strip())
        if not is_measure(amount) or amount < 0:
            hint = "Write a difference such as 0.01, or a share such as 2%."
            raise InvalidInput(f"'{self.text}' is not a tolerance", hint=hint)
        self._amount = amount
        self._percent = self.text.endswith("%")

    def allows(self, was: Value, now: Value) -> bool:
        if isinstance(was, dict) and isinstance(now, dict):
            return all(self.allows(value, now.get(key)) for key, value in was.items())
        if isinstance(was, list) and isinstance(now, list):
            return len(was) == len(now) and all(map(self.allows, was, now))
        if is_measure(was) and is_measure(now):
            allowed = self._amount * abs(was) / 100 if self._percent else self._amount
            return abs(difference(now, was)) <= allowed
        return same(was, now)
