"""Turns the text of a table's cells into numbers, column by column."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from knoten.errors import InvalidInput
from knoten.features.imports.dialects.table_parts.cells import COUNTER_NAME, TITLE_NAME, Kind
from knoten.features.imports.dialects.table_parts.columns import Column
from knoten.features.imports.dialects.table_parts.rows import TextRow
from knoten.features.imports.remarks import Fault, Remarks
from knoten.features.imports.segments import Row
from knoten.features.imports.spreadsheet_numbers import decimal_marks, is_ambiguous, read_number
from knoten.features.imports.units import ColumnUnit, Quantity, is_instant, quantity
from knoten.text.values import Value, is_number

_SAMPLE = 200  # cells


class _ColumnReader:
    """Reads the cells of one column, from the top down."""

    def __init__(self, name: str, cells: Sequence[str], with_units: bool) -> None:
        self.kind = Column(name, cells[:_SAMPLE]).kind
        self._is_verbatim = self.kind is Kind.HASH or bool(TITLE_NAME.fullmatch(name))
        # Run `3b` is the second try of run 3, and no three billion.
        is_measured = self.kind is Kind.NUMBER and not COUNTER_NAME.fullmatch(name)
        is_measured = is_measured and not is_instant(name, cells[:_SAMPLE])
        self._unit = ColumnUnit(name) if with_units and is_measured else None
        self._parts = {cell: self._split(cell) for cell in set(cells)}
        if self._unit:
            self._unit.expect([Quantity(*self._parts[cell]) for cell in cells if cell])
        numbers = [] if self._is_verbatim else [number for number, _ in self._parts.values()]
        self.marks = decimal_marks(numbers)
        self.has_hundreds = any(re.fullmatch(r"[1-9]\d\d", number) for number in numbers)

    def is_ambiguous(self, cell: str) -> bool:
        return not self._is_verbatim and is_ambiguous(self._parts[cell][0], self.marks)

    def value(self, cell: str) -> Value:
        """A cell's number, or else its text. An empty one is None."""
        if self._is_verbatim or not cell:
            return cell or None
        digits, unit = self._parts[cell]
        number = read_number(digits, self.marks)
        if not self._unit or (digits == cell and not is_number(number)):
            return number
        converted = self._unit.convert(number, unit)
        return cell if converted is None else converted

    def _split(self, cell: str) -> tuple[str, str]:
        return (quantity(cell) if self._unit else None) or (cell, "")


def read_values(
    rows: Sequence[TextRow],
    delimiter: str,
    expected: Sequence[str],
    remarks: Remarks,
    *,
    with_units: bool,
) -> list[Row]:
    """The rows with their numbers. An ambiguous one is refused where it may be the metric."""
    readers = _readers(rows, delimiter, with_units)
    numeric = [name for name, reader in readers.items() if reader.kind is Kind.NUMBER]
    vital = [name for name in numeric if name.casefold() in map(str.casefold, expected)]
    vital = vital or [name for name in numeric if not COUNTER_NAME.fullmatch(name)][:1]

    def value(line: int, name: str, cell: str) -> Value:
        if not readers[name].is_ambiguous(cell):
            return readers[name].value(cell)
        if name in vital:
            message = f"'{cell}' may be a fraction, or have its thousands marked"
            hint = "Write every number with a decimal point and no other mark."
            raise InvalidInput(message, line=line, hint=hint)
        remarks.add(Fault.UNCLEAR_NUMBER, line)
        return cell

    return [
        Row(line, {name: value(line, name, cell) for name, cell in cells.items()})
        for line, cells in rows
    ]


def _readers(rows: Sequence[TextRow], delimiter: str, with_units: bool) -> dict[str, _ColumnReader]:
    """A reader for each column. One that does not show its decimal mark takes the file's."""
    columns: defaultdict[str, list[str]] = defaultdict(list)
    for row in rows:
        for name, cell in row.cells.items():
            columns[name].append(cell)
    readers = {name: _ColumnReader(name, cells, with_units) for name, cells in columns.items()}
    in_file = {mark for each in readers.values() if each.kind is Kind.NUMBER for mark in each.marks}
    for name, reader in readers.items():
        if reader.marks or in_file:
            reader.marks = reader.marks or in_file
        elif reader.has_hundreds:
            reader.marks = {"."}  # as in 987 beside 1,023
        elif delimiter == ";" and not any("." in cell for cell in columns[name]):
            reader.marks = {","}  # the reason why a spreadsheet writes semicolons
    return readers
