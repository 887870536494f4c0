"""What trackers' formats share: columns by name, and the numbers and parameters in their cells."""

from __future__ import annotations

import re
from collections.abc import Mapping

from knoten.features.imports.dialects.table import Table
from knoten.features.imports.segments import Row
from knoten.text.values import Value, as_text, is_number, measurement

# Exports put an apostrophe before what a spreadsheet would take for a formula.
_FORMULA_GUARD = re.compile(r"\A'(?=[-+=@])")


class Columns:
    """The columns of an export, found by name whatever their case. Ask in lower case."""

    def __init__(self, table: Table) -> None:
        self._names = table.names
        # Of two that differ only in case, the first is the tracker's own.
        self._by_lower = {name.lower(): name for name in reversed(table.names)}

    def has(self, *names: str) -> bool:
        return all(name in self._by_lower for name in names)

    def cell(self, row: Row, name: str) -> Value:
        """A row's cell. None if it is empty, or there is no such column."""
        return row.cells.get(self._by_lower.get(name, name))

    def text(self, row: Row, name: str) -> str:
        return unguarded(as_text(self.cell(row, name)))

    def prefixed(self, prefix: str) -> dict[str, str]:
        """The columns that start with a prefix, by the rest of their names."""
        return {
            name[len(prefix) :]: name for name in self._names if name.lower().startswith(prefix)
        }

    def besides(self, *names: str) -> dict[str, str]:
        """All other columns, in the shape that `filled` takes."""
        taken = {self._by_lower.get(name) for name in names}
        return {name: name for name in self._names if name not in taken}


def filled(row: Row, columns: Mapping[str, str]) -> dict[str, Value]:
    """The cells that a row has in some columns. `columns` maps the names to give to the table's."""
    cells = {name: row.cells.get(column) for name, column in columns.items()}
    return {name: cell for name, cell in cells.items() if cell is not None}


def left_out(lines: list[int], lacking: str) -> list[str]:
    """A remark on the rows of an export that lack something, if there are any."""
    return _remark(f"left out for want of {lacking}", lines)


def odd_results(rows: list[Row], columns: Mapping[str, str]) -> list[str]:
    """A remark on the rows that have text where a result belongs, if there are any."""
    lines = [
        row.line
        for row in rows
        if any(isinstance(parameter(cell), str) for cell in filled(row, columns).values())
    ]
    return _remark("a result that is no number was left out", lines)


def _remark(what: str, lines: list[int]) -> list[str]:
    if not lines:
        return []
    more = f" and {len(lines) - 1} more" if len(lines) > 1 else ""
    return [f"{what}: line {lines[0]}{more}"]


def unguarded(text: str) -> str:
    """A text without the apostrophe that keeps a spreadsheet from running it."""
    return _FORMULA_GUARD.sub("", text)


def parameter(value: Value) -> Value:
    """A parameter that may be stored as text: `0.1` is a number, and `True` a boolean."""
    return measurement(unguarded(value)) if isinstance(value, str) else value


def parameters(values: Mapping[str, Value]) -> dict[str, Value]:
    """The parameters that are set. An export cannot tell None from one that was never set."""
    return {name: parameter(value) for name, value in values.items() if value not in (None, "")}


def number(value: Value) -> int | float | None:
    """The number in a cell. None for NaN, and for anything else."""
    value = parameter(value)
    return value if is_number(value) else None


def numbers(values: Mapping[str, Value]) -> dict[str, Value]:
    """Those of the values that are numbers."""
    found = {name: number(value) for name, value in values.items()}
    return {name: value for name, value in found.items() if value is not None}
