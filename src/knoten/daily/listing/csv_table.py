"""The rows of `index` as CSV."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from knoten.console.spreadsheet import csv_line
from knoten.text.values import Value

if TYPE_CHECKING:
    from knoten.daily.index import IndexRow

_NODE_COLUMNS = ("id", "type", "status", "title", "tags", "in_question", "retracted", "challenged")
_RUN_COLUMNS = ("series", "step", "commit", "built_on", "difference", "keeps_since")


def csv_lines(rows: Sequence[IndexRow]) -> Iterator[str]:
    """A header, and a line for each node: its own columns, its results and its parameters."""
    run_columns = _RUN_COLUMNS if any(row.run for row in rows) else ()
    result_names = dict.fromkeys(name for row in rows for name in row.results or {})
    param_names = dict.fromkeys(name for row in rows for name in _params(row))
    header = [*_NODE_COLUMNS, *run_columns]
    header += _unlike(header, result_names, "results.")
    header += _unlike(header, [f"params.{name}" for name in param_names], "params.")
    yield csv_line(header)
    for row in rows:
        fields = vars(row) | {"tags": ", ".join(row.tags)}
        cells = [fields[column] for column in _NODE_COLUMNS]
        cells += [getattr(row.run, column, None) for column in run_columns]
        cells += map((row.results or {}).get, result_names)
        cells += map(_params(row).get, param_names)
        yield csv_line(cells)


def _params(row: IndexRow) -> dict[str, Value]:
    return (row.run.params if row.run else None) or {}


def _unlike(header: list[str], names: Iterable[str], prefix: str) -> list[str]:
    """The names as new columns. One that is taken gets the prefix until it is not."""
    taken, columns = set(header), []
    for name in names:
        column = name
        while column in taken:
            column = prefix + column
        taken.add(column)
        columns.append(column)
    return columns
