"""How values compare in a pattern. Text ignores case, and a missing value decides nothing."""

from __future__ import annotations

import fnmatch
import operator
import re
from collections.abc import Callable
from typing import Any

from knoten.text.values import Value, as_text, is_number

_DATE, _DAY = r"\d{4}-\d\d-\d\d", len("YYYY-MM-DD")
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WILDCARDS = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})
_TEXTUAL: dict[str, Callable[[str, str], bool]] = {
    "LIKE": lambda text, shape: fnmatch.fnmatchcase(text, shape.translate(_WILDCARDS)),
    "CONTAINS": operator.contains,
    "STARTS WITH": str.startswith,
    "ENDS WITH": str.endswith,
}


def rank(value: Value) -> tuple[int, Any]:
    """Orders any two values: numbers, then text, then the rest, then what is missing."""
    if is_number(value):
        return 0, value
    if isinstance(value, str):
        return 1, value.casefold()
    return (3, 0) if is_null(value) else (2, as_text(value).casefold())


def is_null(value: Value) -> bool:
    return value is None or value != value


def compare(name: str, left: Value, right: Value) -> bool | None:
    if is_null(left) or is_null(right):
        return None
    if name == "IN":
        return isinstance(right, list) and rank(left) in map(rank, right)
    if name == "CONTAINS" and isinstance(left, list):
        return rank(right) in map(rank, left)
    if name in _TEXTUAL:
        return _TEXTUAL[name](as_text(left).casefold(), as_text(right).casefold())
    if isinstance(left, str) and isinstance(right, str) and _is_day_and_time(left, right):
        left, right = left[:_DAY], right[:_DAY]
    one, other = rank(left), rank(right)
    if name in _ORDER:
        return bool(_ORDER[name](one, other)) if one[0] == other[0] else None
    return (one == other) == (name == "=")


def _is_day_and_time(*texts: str) -> bool:
    """A time is neither before nor after its own day."""
    day, time = sorted(texts, key=len)
    return len(day) == _DAY and all(map(re.match, (_DATE, f"{_DATE}T"), (day, time)))
