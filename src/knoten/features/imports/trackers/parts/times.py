"""When trials started, as trackers write it and as spreadsheets save it again."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from knoten.features.imports.trackers.study import Trial
from knoten.text.values import Value, as_text, is_number

_LOCAL_DATE = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)\b,?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})(?:[ T]+(.*))?")
_CLOCK = re.compile(r"(?i)(\d{1,2})(:[\d:.,]+)\s*(?:([AP])M)?\s*(.*)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = range(30_000, 80_000)  # from 1982 to 2119
_MOST_SECONDS = 1e11  # a larger number counts milliseconds
_FEWEST_SECONDS = 1e8
_NEVER = datetime.max.replace(tzinfo=UTC)


def read_time(cell: Value, *, day_first: bool = False) -> datetime | None:
    """The time in a cell, in UTC, which is also the zone of one that names none. None if no time.

    It may be a date, the seconds or milliseconds since 1970, or a spreadsheet's count of days.
    """
    with contextlib.suppress(ValueError, OverflowError, OSError):
        time = _from_number(cell) if is_number(cell) else _from_text(as_text(cell), day_first)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None


class TimeColumn:
    """The times in one column. What `03/04/2025` means follows from all of its cells."""

    def __init__(self, cells: Iterable[Value]) -> None:
        dates = [found for cell in cells if (found := _LOCAL_DATE.match(as_text(cell)))]
        self._day_first = any(int(date[1]) > 12 or date[2] == "." for date in dates)
        is_settled = self._day_first or any(int(date[3]) > 12 for date in dates)
        unclear = [date[0] for date in dates if int(date[1]) != int(date[3])]
        self.remarks: list[str] = []
        """For the user, if the column leaves it open."""
        if unclear and not is_settled:
            # A sweep more often runs on successive days than on one day of successive months.
            self._day_first = len({date[1] for date in dates}) > len({date[3] for date in dates})
            first = "day" if self._day_first else "month"
            self.remarks.append(f"dates such as {unclear[0]} were read with the {first} first")

    def read(self, cell: Value) -> datetime | None:
        return read_time(cell, day_first=self._day_first)


def oldest_first(trials: Iterable[Trial]) -> list[Trial]:
    """Trials by their start, and last those that have none. Ties stay in the order given."""
    return sorted(trials, key=lambda trial: trial.started or _NEVER)


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    """How long a trial took, to the millisecond. None unless both times are known."""
    return round((end - start).total_seconds(), 3) if start and end else None


def _from_number(count: float) -> datetime:
    if int(count) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400))
    if count < _FEWEST_SECONDS:
        raise ValueError(count)
    return datetime.fromtimestamp(count / 1000 if count > _MOST_SECONDS else count, UTC)


def _from_text(text: str, day_first: bool) -> datetime:
    if local := _LOCAL_DATE.match(text):
        first, _, second, year = local.groups()
        day, month = (first, second) if day_first else (second, first)
        century = "20" if len(year) == 2 else ""
        text = f"{century}{year}-{month}-{day}{text[local.end() :]}"
    date = _YEAR_FIRST.fullmatch(text)
    if not date:
        raise ValueError(text)
    return datetime.fromisoformat(f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}T{_iso_clock(date[4])}")


def _iso_clock(text: str | None) -> str:
    """A time of day such as `3:04 PM UTC`, as ISO 8601 writes it."""
    clock = _CLOCK.fullmatch(text or "0:00")
    if not clock:
        raise ValueError(text)
    hour, rest, half, zone = clock.groups()
    hours = int(hour)
    if half:
        hours = hours % 12 + (12 if half.upper() == "P" else 0)
    return f"{hours:02}{rest}{re.sub('UTC|GMT', '', zone).strip()}"
