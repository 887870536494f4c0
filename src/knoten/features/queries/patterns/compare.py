"""How values compare in a pattern. Text ignores case, and a missing value decides nothing."""

from __future__ import annotations

import fnmatch
import operator
import re
from collections.abc import Callable
from typing import Any

from knoten.text.values import Value, as_text, is_number

_DATE = r"\d{4}-\d\d-\d\d"
_DATE_LENGTH = len("YYYY-MM-DD")
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WILDCARDS = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})
_TEXTUAL: dict[str, Callable[[str, str], bool]] = {
    "LIKE": lambda text, pattern: fnmatch.fnmatchcase(text, pattern.translate(_WILDCARDS)),
    "CONTAINS": operator.contains,
    "STARTS WITH": str.startswith,
    "ENDS WITH": str.endswith,
}


def rank(value: Value) -> tuple[int, Any]:
    """A sort key for any value: numbers, then text, then the rest, then what is missing."""
    if is_number(value):
        return 0, value
    if isinstance(value, str):
        return 1, value.casefold()
    return (3, 0) if is_null(value) else (2, as_text(value).casefold())


def is_null(value: Value) -> bool:
    return value is None or value != value  # NaN differs from itself


def compare(comparison: str, left: Value, right: Value) -> bool | None:
    """Whether a comparison holds. None means unknown, as for a missing value."""
    if is_null(left) or is_null(right):
        return None
    if comparison == "IN":
        return isinstance(right, list) and rank(left) in map(rank, right)
    if comparison == "CONTAINS" and isinstance(left, list):
        return rank(right) in map(rank, left)
    if comparison in _TEXTUAL:
        return _TEXTUAL[comparison](as_text(left).casefold(), as_text(right).casefold())
    if isinstance(left, str) and isinstance(right, str) and _is_day_and_time(left, right):
        # A time is neither before nor after its own day.
        left, right = left[:_DATE_LENGTH], right[:_DATE_LENGTH]
    left_rank, right_rank = rank(left), rank(right)
    if comparison in _ORDER:
        is_same_kind = left_rank[0] == right_rank[0]
        return bool(_ORDER[comparison](left_rank, right_rank)) if is_same_kind else None
    return left_rank == right_rank if comparison == "=" else left_rank != right_rank


def _is_day_and_time(*texts: str) -> bool:
    """Whether one of two texts is a date, and the other a date with a time."""
    day, time = sorted(texts, key=len)
    return len(day) == _DATE_LENGTH and bool(re.match(_DATE, day) and re.match(f"{_DATE}T", time))
