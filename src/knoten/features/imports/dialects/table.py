"""A header and rows with tabs, semicolons or commas between their cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.features.imports.dialects.figures import Figures
from knoten.features.imports.dialects.log import REMARKS, Row, Segment, add_row, direction
from knoten.text.files import unix_lines

_DELIMITERS = "\t;,|"
_PREAMBLE = 100  # lines


class _Record(NamedTuple):
    line: int
    cells: list[str]
    """Without the empty ones at its end."""


def read(text: str, expected: Collection[str]) -> list[Segment]:
    """The header is the line that has most of the `expected` names, else the first widest."""
    text = unix_lines(text)
    wanted = {name.casefold() for name in expected}
    opening = text.split("\n", _PREAMBLE)[:_PREAMBLE]
    *_, place, delimiter = max(
        (len(wanted.intersection(map(str.casefold, cells))), len(cells) > 1, -line, delimiter)
        for delimiter in _DELIMITERS
        for line, source in enumerate(opening)
        if (cells := _split(source, delimiter)) or not line
        if not source.startswith("#") or wanted.intersection(cells) or not line
    )
    declared = Segment(0)
    for line, source in enumerate(opening[:-place], 1):
        if found := re.search(r"(?i)metric_direction\s*[:=]\s*(\w+)", source):
            declared.goal = direction(found[1], line)
    records = _records(text.split("\n", -place)[-1], delimiter, first_line=1 - place)
    if not records:
        return []
    if len(records[0].cells) < 2:
        hint = "A log has a line that names its columns, such as commit, status and description."
        raise InvalidInput("there is no header", hint=hint)
    segments: dict[int, Segment] = {}
    for row in _rows(records[0], records[1:], delimiter, list(expected)):
        add_row(segments, declared, row)
    return list(segments.values())


def _split(source: str, delimiter: str) -> list[str]:
    return [cell for part in source.split(delimiter) if (cell := part.strip().strip('"').strip())]


def _records(text: str, delimiter: str, first_line: int) -> list[_Record]:
    try:
        return list(_parsed(text, delimiter, first_line, quoted=True))
    except InvalidInput:
        if delimiter != "\t":
            raise
        # A loop writes its tabs with echo, and then a quotation mark is just a character.
        return list(_parsed(text, delimiter, first_line, quoted=False))


def _parsed(text: str, delimiter: str, first_line: int, *, quoted: bool) -> Iterator[_Record]:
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
            if cells and not (len(cells) == 1 and cells[0].startswith(REMARKS)):
                yield _Record(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        hint = "Look for a quotation mark that is never closed."
        raise InvalidInput(f"this row cannot be read: {error}", line=line, hint=hint) from None


def _rows(
    header: _Record, body: list[_Record], delimiter: str, expected: list[str]
) -> Iterator[Row]:
    names = _names(header, expected)
    body = [record for record in body if record.cells != header.cells]
    figures = Figures(cell for record in body for cell in record.cells)
    for line, cells in body:
        if len(cells) > len(names):
            if names[-1].casefold() != expected[0].casefold():
                message = f"this row has {len(cells)} cells, and the header has {len(names)}"
                raise InvalidInput(message, line=line, hint="Put its text in quotation marks.")
            cells[len(names) - 1 :] = [delimiter.join(cells[len(names) - 1 :])]
        values = [figures.value(cell.strip(), line) for cell in cells]
        named = zip(names, [*values, *[None] * len(names)], strict=False)
        yield Row(line, dict(named))


def _names(header: _Record, expected: Iterable[str]) -> list[str]:
    names = [cell.strip() or f"column_{at}" for at, cell in enumerate(header.cells, 1)]
    # `Status` shows that the whole header was restyled, and its case then means nothing.
    if any(name != name.lower() and name.lower() in expected for name in names):
        names = [name.lower() for name in names]
    for name in (name for name in names if names.count(name) > 1):
        raise InvalidInput(f"the header names '{name}' twice", line=header.line)
    return names
