"""Checks and conveniences for the arguments that several operations share."""

import contextlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from knoten.errors import InvalidInput

Words = str | Sequence[str]
"""One word or several."""

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def several(words: Words) -> list[str]:
    return [words] if isinstance(words, str) else list(dict.fromkeys(words))


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InvalidInput(f"a limit must be at least 1, not {limit}")


def deadline(now: datetime, when: str | datetime | timedelta) -> datetime:
    """A date or time, or the end of a span such as 90m that starts now."""
    end = None
    with contextlib.suppress(OverflowError, InvalidInput):
        end = _read(when) if isinstance(when, str) else when
        end = (now + end if isinstance(end, timedelta) else end).astimezone(UTC)
    if not isinstance(end, datetime) or end <= now:
        hint = "Write 90m, 12h, 1h30m or 2d, or a date such as 2031-01-31."
        raise InvalidInput(f"'{when}' is not a span of time, or a time still to come", hint=hint)
    return end


def _read(text: str) -> datetime | timedelta:
    from knoten.model.validity import instant

    parts = re.findall(r"(\d+(?:\.\d+)?)([smhdw])", span := text.lower().replace(" ", ""))
    if not parts or "".join(map("".join, parts)) != span:
        return instant(text)
    return sum((timedelta(**{_UNITS[unit]: float(n)}) for n, unit in parts), timedelta())
