"""Numbers with a unit or other trimmings, such as `44 GB`, `~0.9` and `0.91 ± 0.02`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from knoten.text.values import Value, as_text, is_number

_SECONDS = {
    "ns": "1e-9",
    "us µs μs": "1e-6",
    "ms msec": "1e-3",
    "s sec secs second seconds": "1",
    "m min mins minute minutes": "60",
    "h hr hrs hour hours": "3600",
}
_BYTES = {
    "b byte bytes": "1",
    "k kb": "1e3",
    "m mb": "1e6",
    "g gb": "1e9",
    "t tb": "1e12",
    "kib": str(2**10),
    "mib": str(2**20),
    "gib": str(2**30),
    "tib": str(2**40),
}
_COUNTS = {"k": "1e3", "m": "1e6", "b g": "1e9", "t": "1e12"}
_TIME, _SIZE, _COUNT = (
    {unit: Decimal(factor) for units, factor in family.items() for unit in units.split()}
    for family in (_SECONDS, _BYTES, _COUNTS)
)
_SHARE, _FEW_PERCENT = "share", 5
_SHARES = {_SHARE: Decimal(1), "%": Decimal("0.01")}
_OTHERS = r"[%x×$€£]|pp|pts?|db|fps|[qrt]ps|[kmg]?hz|[gt]flops|usd|eur|bpb|w|°c|[a-zµ]+/[a-z]+"
UNIT = re.compile("|".join([*_TIME, *_SIZE, _OTHERS]), re.IGNORECASE)

_QUANTITY = re.compile(
    r"[*`]*[~≈]? ?(?P<sign>[-+−]?)(?P<currency>[$€£]?)"
    r"(?P<digits>(?:\d[\d.,]*+|\.\d++)(?:e[-+]?\d{1,3})?)"
    rf"(?:\s?(?P<unit>{UNIT.pattern}))?"
    rf"(?:\s?(?:±|\+/?-)\s?[\d.,]+(?:e-?\d+)?\s?(?P<late_unit>{UNIT.pattern})?)?"
    r"[*`†]*",
    re.IGNORECASE,
)
_MINUTES_AND_SECONDS = re.compile(r"(\d{1,6})m(?:in)? ?(\d\d?(?:\.\d{1,9})?)s")
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]\d(?:\.\d{1,9})?)")
_OUT_OF = re.compile(r"(\d{1,9})(/[1-9]\d{0,8})")
_PRINTED = re.compile(r"(?:np\.\w+|tensor)\(([-+\d.e]+)(?:,[^()]*)?\)")
_INSTANT = re.compile(r"(?i)(?:.*[ _])?(?:date|day|timestamp|at)|time|when|start(?:ed)?|end(?:ed)?")


class Quantity(NamedTuple):
    number: str
    unit: str


def quantity(text: str) -> Quantity | None:
    """The number and the unit in a cell, if it holds no more than those and trimmings."""
    if timed := _MINUTES_AND_SECONDS.fullmatch(text):
        return Quantity(str(60 * int(timed[1]) + Decimal(timed[2])), "s")
    if clock := _CLOCK.fullmatch(text):
        minutes = 60 * int(clock[1] or 0) + int(clock[2])
        return Quantity(str(60 * minutes + Decimal(clock[3])), "s")
    if other := _OUT_OF.fullmatch(text):
        return Quantity(other[1], other[2])
    found = _QUANTITY.fullmatch(_PRINTED.sub(r"\1", text))
    if not found:
        return None
    unit = found["unit"] or found["late_unit"] or found["currency"]
    return Quantity(found["sign"] + found["digits"], unit)


def is_instant(name: str, cells: Iterable[str]) -> bool:
    """Whether a column's `4:20` or `3/12` is a time of day or a date, and no amount."""
    return bool(_INSTANT.fullmatch(name)) and any(re.search("[:/]", cell) for cell in cells)


class ColumnUnit:
    """The unit of one column: that at the end of its name, else that of its first cell with one.

    No later cell changes it, so a row keeps its value when the log grows.
    """

    def __init__(self, name: str) -> None:
        words = re.findall(r"[^\W_]+", name)
        is_rate = "per" in words or "/" in name
        last = words[-1] if words and not is_rate else ""
        self._unit = last if last.lower() in _TIME | _SIZE else ""
        self._is_settled = False
        self._bare = ""
        """The unit of a cell that has none."""

    def expect(self, quantities: Sequence[Quantity]) -> None:
        """Looks at the whole column for shares written both ways, as 0.81 beside 84.5%."""
        sizes: dict[str, list[float]] = {"": [], "%": []}
        for number, unit in quantities:
            if unit in sizes and re.fullmatch(r"\d*\.?\d+", number):
                sizes[unit].append(float(number))
        if sizes[""] and sizes["%"] and max(sizes[""]) <= 1 and min(sizes["%"]) > _FEW_PERCENT:
            self._unit, self._is_settled = quantities[0].unit or _SHARE, True
            self._bare = _SHARE

    def convert(self, number: Value, unit: str) -> Value:
        """A number in the column's unit, or None if its own does not compare with that."""
        unit = unit or self._bare
        if not (unit and is_number(number)):
            return number if is_number(number) else None
        if not self._is_settled and self._factor(unit) is None:
            # A count is written out, so that `1.2M` compares with a plain 950000.
            self._unit = "" if _is_count(unit) else unit
        self._is_settled = True
        factor = self._factor(unit)
        if factor is None:
            return None
        if factor == 1:
            return number
        exact = Decimal(as_text(number)) * factor
        return int(exact) if exact == exact.to_integral() else float(f"{exact:.12g}")

    def _factor(self, unit: str) -> Decimal | None:
        own, wanted = unit.lower().replace("×", "x"), self._unit.lower().replace("×", "x")
        if own == wanted:
            return Decimal(1)
        if own.startswith("/") and wanted.startswith("/"):
            return Decimal(wanted[1:]) / Decimal(own[1:])
        if not wanted:
            return _COUNT[own] if _is_count(unit) else None
        for family in (_COUNT, _TIME, _SIZE, _SHARES):
            if own in family and wanted in family:
                return family[own] / family[wanted]
        return None


def _is_count(unit: str) -> bool:
    """Whether a unit only multiplies. A small `m` is minutes."""
    return unit.lower() in _COUNT and unit != "m"
