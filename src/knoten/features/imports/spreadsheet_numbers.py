"""Numbers as spreadsheets save them: with a decimal comma, or with their thousands marked."""

from __future__ import annotations

import re
from collections.abc import Iterable

from knoten.text.values import Value, measurement, scalar

_GAP = "[ \u00a0\u202f']"
_WITH_POINT = re.compile(rf"[-+]?([1-9]\d{{0,2}}((,|{_GAP})\d{{3}})+|\d*)(\.\d+)?([eE][-+]?\d+)?")
_WITH_COMMA = re.compile(rf"[-+]?([1-9]\d{{0,2}}((\.|{_GAP})\d{{3}})+|\d*)(,\d+)?([eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}([eE][-+]?\d+)?")


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of those cells that can mean only one thing, as `0,5` can."""
    fits = {_marks_that_fit(cell) for cell in cells}
    return {marks for marks in fits if len(marks) == 1}


def is_ambiguous(cell: str, marks: set[str]) -> bool:
    """Whether the decimal marks in use leave open what `1,234` or `1.234` means."""
    if len(marks) == 1 or not _EITHER.fullmatch(cell):
        return False
    return bool(marks) or "," in cell


def is_numeral(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return cell[-1:].isdigit() and cell[0] not in "eE" and bool(_marks_that_fit(cell))


def read_number(cell: str, marks: set[str]) -> Value:
    """A cell's number, or else its text. `marks` are the decimal marks in use."""
    fitting = _marks_that_fit(cell)
    if not (fitting and is_numeral(cell)):
        value = measurement(cell)
        return value if isinstance(value, float) else cell  # such as `inf`
    has_comma = fitting == "," or (marks == {","} and "," in fitting)
    digits = re.sub(_GAP, "", cell.replace("−", "-")).replace("." if has_comma else ",", "")
    return scalar(digits.replace(",", "."))


def _marks_that_fit(cell: str) -> str:
    """The decimal marks with which a cell is a number: none, one or both."""
    text = cell.replace("−", "-")
    point = "." if _WITH_POINT.fullmatch(text) else ""
    comma = "," if _WITH_COMMA.fullmatch(text) else ""
    return point + comma
