"""Numbers as spreadsheets save them: with a decimal comma, or with their thousands marked."""

from __future__ import annotations

import re
from collections.abc import Iterable

from knoten.errors import InvalidInput
from knoten.text.values import Value, measurement, scalar

_GAP = "[ \u00a0\u202f']"
_WITH_POINT = re.compile(rf"[-+]?([1-9]\d{{0,2}}((,|{_GAP})\d{{3}})+|\d*)(\.\d+)?([eE][-+]?\d+)?")
_WITH_COMMA = re.compile(rf"[-+]?([1-9]\d{{0,2}}((\.|{_GAP})\d{{3}})+|\d*)(,\d+)?([eE][-+]?\d+)?")


class NumberStyle:
    """How one file writes its numbers.

    What `1,234` means follows from those of its cells that can mean only one thing.
    """

    def __init__(self, cells: Iterable[str]) -> None:
        fits = {_marks_that_fit(cell.strip().replace("−", "-")) for cell in cells}
        self._uses_point = (True, False) in fits
        self._uses_comma = (False, True) in fits

    def value(self, cell: str, line: int) -> Value:
        """A cell's number, or else its text. An empty one is None."""
        if not cell:
            return None
        text = cell.replace("−", "-")
        point, comma = _marks_that_fit(text)
        if not (point or comma):
            value = measurement(cell)
            return value if isinstance(value, float) else cell  # such as `inf`
        if point and comma and re.search("[.,]", text):
            if self._is_ambiguous(text):
                message = f"'{cell}' may be a fraction, or have its thousands marked"
                hint = "Write every number with a decimal point and no other mark."
                raise InvalidInput(message, line=line, hint=hint)
            point = not self._uses_comma
        thousands_mark = "," if point else "."
        digits = re.sub(_GAP, "", text).replace(thousands_mark, "")
        return scalar(digits.replace(",", "."))

    def _is_ambiguous(self, text: str) -> bool:
        """Whether the file leaves open what a number such as `1,234` or `1.234` means."""
        if self._uses_point or self._uses_comma:
            return self._uses_point and self._uses_comma
        return "," in text


def _marks_that_fit(text: str) -> tuple[bool, bool]:
    """Whether a text is a number if the decimal mark is a point, and if it is a comma."""
    return bool(_WITH_POINT.fullmatch(text)), bool(_WITH_COMMA.fullmatch(text))
