"""Numbers as spreadsheets save them: with a decimal comma, or with their thousands marked."""

from __future__ import annotations

import re
from collections.abc import Iterable

from knoten.errors import InvalidInput
from knoten.text.values import Value, measurement, scalar

_GAP = "[ \u00a0\u202f']"
_WITH_POINT = re.compile(rf"[-+]?([1-9]\d{{0,2}}((,|{_GAP})\d{{3}})+|\d*)(\.\d+)?([eE][-+]?\d+)?")
_WITH_COMMA = re.compile(rf"[-+]?([1-9]\d{{0,2}}((\.|{_GAP})\d{{3}})+|\d*)(,\d+)?([eE][-+]?\d+)?")


class Figures:
    """What `1,234` means follows from those cells of the file that can mean only one thing."""

    def __init__(self, cells: Iterable[str]) -> None:
        readings = {_readings(cell.strip().replace("−", "-")) for cell in cells}
        self._points, self._commas = (True, False) in readings, (False, True) in readings

    def value(self, cell: str, line: int) -> Value:
        text = cell.replace("−", "-")
        point, comma = _readings(text)
        if not text or not (point or comma):
            return value if isinstance(value := measurement(cell), float) else cell or None
        if point and comma and re.search("[.,]", text):
            if self._points == self._commas and (self._commas or "," in text):
                message = f"'{cell}' may be a fraction, or have its thousands marked"
                hint = "Write every number with a decimal point and no other mark."
                raise InvalidInput(message, line=line, hint=hint)
            point = not self._commas
        digits = re.sub(rf"{_GAP}|{',' if point else '[.]'}", "", text)
        return scalar(digits.replace(",", "."))


def _readings(text: str) -> tuple[bool, bool]:
    return bool(_WITH_POINT.fullmatch(text)), bool(_WITH_COMMA.fullmatch(text))
