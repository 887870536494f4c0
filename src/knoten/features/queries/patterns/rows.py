"""From matches to rows: grouping, DISTINCT, order, SKIP and LIMIT."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from knoten.errors import InvalidInput
from knoten.features.queries.patterns.compare import is_null, rank
from knoten.features.queries.patterns.matcher import Matcher
from knoten.features.queries.patterns.syntax import Column, Constant, Pattern
from knoten.text.values import Value, is_number

Row = tuple[Value, ...]

_MOST_HELD = 1_000_000


def rows(pattern: Pattern, matcher: Matcher) -> Iterator[Row]:
    columns = list(dict.fromkeys([*pattern.columns, *(column for column, _ in pattern.order)]))
    readers = [matcher.reader(column.field or Constant(True)) for column in columns]
    found: Iterator[Row] = (tuple([read(each) for read in readers]) for each in matcher.bindings())
    if any(column.aggregate for column in columns):
        found = _grouped(columns, found)
    if pattern.distinct:
        found = _distinct(found)
    if pattern.order:
        listed = list(itertools.islice(found, _MOST_HELD + 1))
        _check_size(len(listed))
        for column, descending in reversed(pattern.order):
            place = columns.index(column)
            listed.sort(key=lambda row: rank(row[place]), reverse=descending)
            listed.sort(key=lambda row: is_null(row[place]))
            matcher.check_time()
        found = iter(listed)
    end = None if pattern.limit is None else pattern.skip + pattern.limit
    return (row[: len(pattern.columns)] for row in itertools.islice(found, pattern.skip, end))


def _key(values: Row) -> tuple[object, ...]:
    """Hashable, and telling true from 1."""
    return tuple([v if type(v) is str else rank(v) for v in values])


def _distinct(found: Iterator[Row]) -> Iterator[Row]:
    seen = set()
    for row in found:
        if (key := _key(row)) not in seen:
            seen.add(key)
            _check_size(len(seen))
            yield row


def _grouped(columns: list[Column], found: Iterator[Row]) -> Iterator[Row]:
    keys = [place for place, column in enumerate(columns) if not column.aggregate]
    groups: dict[object, tuple[Row, dict[int, _Tally]]] = {}

    def start(key: object, row: Row) -> None:
        groups[key] = row, {at: _Tally(each) for at, each in enumerate(columns) if each.aggregate}
        _check_size(len(groups))

    if not keys:
        start((), (None,) * len(columns))
    for row in found:
        if (key := _key(tuple([row[place] for place in keys])) if keys else ()) not in groups:
            start(key, row)
        for place, tally in groups[key][1].items():
            tally.add(row[place])
    for row, tallies in groups.values():
        yield tuple(tallies[at].value if at in tallies else value for at, value in enumerate(row))


class _Tally:
    def __init__(self, column: Column) -> None:
        self._function = column.aggregate
        self._seen: set[object] | None = set() if column.distinct else None
        self._count = 0
        self._held: Any = None

    def add(self, value: Value) -> None:
        if is_null(value) or (self._function in ("avg", "sum") and not is_number(value)):
            return
        if self._seen is not None:
            if (key := _key((value,))) in self._seen:
                return
            self._seen.add(key)
        self._count += 1
        if self._held is None:
            self._held = value
        elif self._function in ("min", "max"):
            self._held = (min if self._function == "min" else max)(self._held, value, key=rank)
        elif self._function != "count":
            self._held += value

    @property
    def value(self) -> Any:
        if self._function == "count":
            return self._count
        return self._held / self._count if self._function == "avg" and self._count else self._held


def _check_size(held: int) -> None:
    if held > _MOST_HELD:
        hint = "Narrow it with a type, a link or WHERE."
        raise InvalidInput(
            f"the query passed its limit of {_MOST_HELD:,} rows to sort or group", hint=hint
        )
