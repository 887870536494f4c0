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
    """The rows of a query's answer, with a value for each of its columns."""
    # A column that is only sorted by comes last, and is cut off at the end.
    columns = list(dict.fromkeys([*pattern.columns, *(column for column, _ in pattern.order)]))
    readers = [matcher.reader(column.field or Constant(True)) for column in columns]
    found: Iterator[Row] = (
        tuple([read(binding) for read in readers]) for binding in matcher.bindings()
    )
    if any(column.aggregate for column in columns):
        found = _grouped(columns, found)
    if pattern.distinct:
        found = _distinct(found)
    if pattern.order:
        order = [(columns.index(column), descending) for column, descending in pattern.order]
        found = _sorted(found, order, matcher)
    end = None if pattern.limit is None else pattern.skip + pattern.limit
    return (row[: len(pattern.columns)] for row in itertools.islice(found, pattern.skip, end))


def _sorted(found: Iterator[Row], order: list[tuple[int, bool]], matcher: Matcher) -> Iterator[Row]:
    """The rows sorted by these places in them. Missing values come last in either direction."""
    held = list(itertools.islice(found, _MOST_HELD + 1))
    _check_size(len(held))
    for place, descending in reversed(order):
        held.sort(key=lambda row: rank(row[place]), reverse=descending)
        held.sort(key=lambda row: is_null(row[place]))
        matcher.check_time()
    return iter(held)


def _key(values: Row) -> tuple[object, ...]:
    """A hashable key for some values, which tells true from 1."""
    return tuple([value if type(value) is str else rank(value) for value in values])


def _distinct(found: Iterator[Row]) -> Iterator[Row]:
    seen = set()
    for row in found:
        key = _key(row)
        if key not in seen:
            seen.add(key)
            _check_size(len(seen))
            yield row


def _grouped(columns: list[Column], found: Iterator[Row]) -> Iterator[Row]:
    """One row for each group of rows that agree in the columns without an aggregate."""
    key_places = [place for place, column in enumerate(columns) if not column.aggregate]
    groups: dict[object, _Group] = {}
    if not key_places:  # there is one row even if nothing matches
        groups[()] = _Group(columns, (None,) * len(columns))
    for row in found:
        key = _key(tuple([row[place] for place in key_places])) if key_places else ()
        if key not in groups:
            groups[key] = _Group(columns, row)
            _check_size(len(groups))
        for place, aggregate in groups[key].aggregates.items():
            aggregate.add(row[place])
    for group in groups.values():
        yield group.row()


class _Group:
    """The first row of a group, and the running aggregates by their place in a row."""

    __slots__ = ("_first_row", "aggregates")

    def __init__(self, columns: list[Column], first_row: Row) -> None:
        self._first_row = first_row
        self.aggregates = {
            place: _Aggregate(column) for place, column in enumerate(columns) if column.aggregate
        }

    def row(self) -> Row:
        values = list(self._first_row)
        for place, aggregate in self.aggregates.items():
            values[place] = aggregate.value
        return tuple(values)


class _Aggregate:
    """A running count, min, max, avg or sum. It leaves out missing values."""

    def __init__(self, column: Column) -> None:
        self._function = column.aggregate
        self._seen: set[object] | None = set() if column.distinct else None
        self._count = 0
        self._so_far: Any = None

    def add(self, value: Value) -> None:
        if is_null(value) or (self._function in ("avg", "sum") and not is_number(value)):
            return
        if self._seen is not None:
            key = _key((value,))
            if key in self._seen:
                return
            self._seen.add(key)
        self._count += 1
        if self._so_far is None:
            self._so_far = value
        elif self._function == "min":
            self._so_far = min(self._so_far, value, key=rank)
        elif self._function == "max":
            self._so_far = max(self._so_far, value, key=rank)
        elif self._function != "count":
            self._so_far += value

    @property
    def value(self) -> Any:
        if self._function == "count":
            return self._count
        if self._function == "avg" and self._count:
            return self._so_far / self._count
        return self._so_far


def _check_size(held: int) -> None:
    if held > _MOST_HELD:
        hint = "Narrow it with a type, a link or WHERE."
        raise InvalidInput(
            f"the query passed its limit of {_MOST_HELD:,} rows to sort or group", hint=hint
        )
