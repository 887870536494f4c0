"""The order in which a log's runs were made, where a spreadsheet has sorted its rows."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TypeVar

from knoten.features.imports.meaning.columns import Columns, count_of
from knoten.features.imports.meaning.entries import Entry, Reading
from knoten.features.imports.meaning.names import natural_goal
from knoten.features.imports.segments import Row
from knoten.text.values import as_text

Key = TypeVar("Key", int, str)

_FEWEST_SORTED = 4
_NEARLY_ALL = 0.75


def oldest_first(rows: list[Row], columns: Columns) -> list[Row]:
    """The rows by their counter or their times, unless they are nearly in that order already.

    A loop may number its ideas, and try a few out of turn.
    """
    counts = [count_of(row.cells.get(columns.counter or "")) for row in rows]
    if None not in counts and len(set(counts)) == len(rows):
        return _by([count or 0 for count in counts], rows)
    times = [as_text(row.cells.get(columns.time or "")) for row in rows]
    return _by(times, rows) if all(times) and len(set(times)) == len(rows) else rows


def _by(keys: Sequence[Key], rows: list[Row]) -> list[Row]:
    rises = sum(1 for one, other in itertools.pairwise(keys) if one < other)
    if rises >= _NEARLY_ALL * (len(rows) - 1):
        return rows
    return [row for _, row in sorted(zip(keys, rows, strict=True))]


def undo_best_first(reading: Reading) -> None:
    """Puts a log that was sorted by its first result back into an order that fits its decisions.

    The keeps go from the worst to the best, and each discard after the keep that it lost to.
    """
    column = next((name for name in reading.columns if reading.values(name)), None)
    if not column or not _is_best_first(reading, column):
        return
    groups: list[list[Entry]] = [[]]
    for entry in reading.entries:
        if entry.decision == "kept":
            groups.append([])
        groups[-1].append(entry)
    reading.entries = [entry for group in reversed(groups) for entry in group]
    reading.remarks.append(
        f"the rows are sorted by {column}, so their order is a guess, and so are the differences"
    )


def _is_best_first(reading: Reading, column: str) -> bool:
    values = [value for value in reading.values(column) if value]
    keeps = [entry for entry in reading.entries if entry.decision == "kept"]
    rises, falls = values == sorted(values), values == sorted(values, reverse=True)
    if len(set(values)) < _FEWEST_SORTED or len(keeps) < 2 or not (rises or falls):
        return False
    if _is_baseline(keeps[0]) or _is_baseline(keeps[-1]):
        return not _is_baseline(keeps[0])
    return natural_goal(column) == ("min" if rises else "max")


def _is_baseline(entry: Entry) -> bool:
    return entry.title.casefold().startswith("baseline")
