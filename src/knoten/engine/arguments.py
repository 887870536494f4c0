"""Checks and conveniences for the arguments that several operations share."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from knoten.errors import InvalidInput

Words = str | Sequence[str]
"""One word or several."""

_SPAN_PART = r"(\d+(?:\.\d+)?)([smhdw])"
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def several(words: Words) -> list[str]:
    """One word or several as a list, without repeats."""
    return [words] if isinstance(words, str) else list(dict.fromkeys(words))


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InvalidInput(f"a limit must be at least 1, not {limit}")


def deadline(now: datetime, when: str | datetime | timedelta) -> datetime:
    """A date or time, or the end of a span such as 90m that starts now."""
    end = _end_time(now, when)
    if end is None or end <= now:
        hint = "Write 90m, 12h, 1h30m or 2d, or a date such as 2031-01-31."
        raise InvalidInput(f"'{when}' is not a span of time, or a time still to come", hint=hint)
    return end


def _end_time(now: datetime, when: str | datetime | timedelta) -> datetime | None:
    """The time that `when` stands for, in UTC. None if it is malformed or out of range."""
    try:
        end = _parse_time_or_span(when) if isinstance(when, str) else when
        if isinstance(end, timedelta):
            end = now + end
        return end.astimezone(UTC)
    except (OverflowError, InvalidInput):
        return None


def _parse_time_or_span(text: str) -> datetime | timedelta:
    from knoten.model.validity import instant  # every read imports this module

    span = text.lower().replace(" ", "")
    if not re.fullmatch(f"(?:{_SPAN_PART})+", span):
        return instant(text)
    parts = re.findall(_SPAN_PART, span)
    return sum((timedelta(**{_UNITS[unit]: float(number)}) for number, unit in parts), timedelta())
