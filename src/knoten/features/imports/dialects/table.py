"""Logs that are a header and rows, with tabs, semicolons, commas or bars between the cells."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.features.imports.segments import COMMENT_MARKS, Row, Segment, add_row, read_goal
from knoten.features.imports.spreadsheet_numbers import NumberStyle
from knoten.model.numbers import Goal
from knoten.text.files import unix_lines

_DELIMITERS = "\t;,|"
_PREAMBLE = 100  # lines


class _Record(NamedTuple):
    """A row or the header as text, without the empty cells at its end."""

    line: int
    cells: list[str]


class Table(NamedTuple):
    names: list[str]
    rows: list[Row]
    goal: Goal | None


def read(text: str, expected: Sequence[str]) -> list[Segment]:
    """The segments of a table. It takes any text, since no other dialect is left to try."""
    table = read_table(text, expected)
    segments: dict[int, Segment] = {}
    for row in table.rows:
        add_row(segments, Segment(0, goal=table.goal), row)
    return list(segments.values())


def read_table(text: str, expected: Sequence[str]) -> Table:
    """A table's columns and rows. `expected` has names by which its header may be known."""
    text = unix_lines(text)
    opening = text.split("\n", _PREAMBLE)[:_PREAMBLE]
    above_header, delimiter = _find_header(opening, expected)
    goal = _declared_goal(opening[:above_header])
    from_header = text.split("\n", above_header)[-1]
    records = _records(from_header, delimiter, first_line=above_header + 1)
    if not records:
        return Table([], [], goal)
    header, *body = records
    if len(header.cells) < 2:
        hint = "A log has a line that names its columns, such as commit, status and description."
        raise InvalidInput("there is no header", hint=hint)
    return Table(
        _column_names(header, expected), list(_rows(header, body, delimiter, expected)), goal
    )


def _find_header(lines: list[str], expected: Sequence[str]) -> tuple[int, str]:
    """How many lines lie above the header, and its delimiter.

    The header is the line with most of the `expected` names, else the first with several cells.
    """
    wanted = {name.casefold() for name in expected}
    ranked = []
    for delimiter in _DELIMITERS:
        for position, source in enumerate(lines):
            cells = _split(source, delimiter)
            is_comment = source.startswith("#") and wanted.isdisjoint(cells)
            if position == 0 or (cells and not is_comment):
                matches = len(wanted.intersection(map(str.casefold, cells)))
                rank = matches, len(cells) > 1, -position
                ranked.append((rank, delimiter, position))
    _, delimiter, position = max(ranked)
    return position, delimiter


def _declared_goal(preamble: list[str]) -> Goal | None:
    """The goal in a line such as `# metric_direction: lower` above the header."""
    goal = None
    for line, source in enumerate(preamble, 1):
        found = re.search(r"(?i)metric_direction\s*[:=]\s*(\w+)", source)
        if found:
            goal = read_goal(found[1], line)
    return goal


def _split(source: str, delimiter: str) -> list[str]:
    """The cells of a line that are not empty, roughly: enough to tell whether it is the header."""
    cells = [part.strip().strip('"').strip() for part in source.split(delimiter)]
    return [cell for cell in cells if cell]


def _records(text: str, delimiter: str, first_line: int) -> list[_Record]:
    try:
        return list(_parsed(text, delimiter, first_line, quoted=True))
    except InvalidInput:
        if delimiter != "\t":
            raise
        # A loop writes its tabs with echo, and then a quotation mark is just a character.
        return list(_parsed(text, delimiter, first_line, quoted=False))


def _parsed(text: str, delimiter: str, first_line: int, *, quoted: bool) -> Iterator[_Record]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a cell may hold a long diff
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        quotechar='"' if quoted else None,
        skipinitialspace=True,
        strict=True,
    )
    line = first_line
    try:
        for cells in reader:
            while cells and not cells[-1].strip():
                cells.pop()
            is_comment = len(cells) == 1 and cells[0].startswith(COMMENT_MARKS)
            if cells and not is_comment:
                yield _Record(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        hint = "Look for a quotation mark that is never closed."
        raise InvalidInput(f"this row cannot be read: {error}", line=line, hint=hint) from None


def _rows(
    header: _Record, body: list[_Record], delimiter: str, expected: Sequence[str]
) -> Iterator[Row]:
    names = _column_names(header, expected)
    ends_in_title = names[-1].casefold() == expected[0].casefold()
    body = [record for record in body if record.cells != header.cells]
    style = NumberStyle(cell for record in body for cell in record.cells)
    for line, cells in body:
        if len(cells) > len(names):
            if not ends_in_title:
                message = f"this row has {len(cells)} cells, and the header has {len(names)}"
                raise InvalidInput(message, line=line, hint="Put its text in quotation marks.")
            # The title holds the delimiter, and was not quoted.
            last = len(names) - 1
            cells[last:] = [delimiter.join(cells[last:])]
        values = [style.value(cell.strip(), line) for cell in cells]
        yield Row(line, dict(itertools.zip_longest(names, values)))


def _column_names(header: _Record, expected: Sequence[str]) -> list[str]:
    names = [cell.strip() or f"column_{number}" for number, cell in enumerate(header.cells, 1)]
    # `Status` shows that the whole header was restyled, and its case then means nothing.
    if any(name != name.lower() and name.lower() in expected for name in names):
        names = [name.lower() for name in names]
    repeated = [name for name in names if names.count(name) > 1]
    if repeated:
        raise InvalidInput(f"the header names '{repeated[0]}' twice", line=header.line)
    return names
