"""Splits the lines of a table into cells, however its writer quoted them or wrote its tabs."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knoten.features.imports.dialects.table_parts.cells import DATA, Kind, kind_of
from knoten.features.imports.segments import COMMENT_MARKS

_GAPS = re.compile(r" {2,}")
_GLUED_HEADER = re.compile(r"(?i)(.*\tdescription)((?:[0-9a-f]{7,40}|\d+|baseline)\t.*)")


class Record(NamedTuple):
    """A row or a header as text, without the empty cells at its end."""

    line: int
    cells: list[str]
    width: int
    """How many cells were written, with the empty ones."""
    has_open_quote: bool = False

    @property
    def is_comment(self) -> bool:
        first = self.cells[0].lstrip()
        is_numbered = len(self.cells) > 1 and re.match(r"#\d{1,5}\b", first)
        return first.startswith(COMMENT_MARKS) and not is_numbered


def record(line: int, cells: list[str], has_open_quote: bool = False) -> Record:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return Record(line, cells[:end], len(cells), has_open_quote)


def split_lines(lines: Sequence[str], delimiter: str) -> Iterator[Record]:
    """The records that are not empty."""
    position = 0
    while position < len(lines):
        source, line = lines[position], position + 1
        quoted = _quoted(lines, position, delimiter) if '"' in source else None
        if quoted:
            found, length = [record(line, quoted[0])], quoted[1]
        else:
            found, length = [_unquoted(line, row, delimiter) for row in _rows(source, delimiter)], 1
        yield from (each for each in found if each.cells)
        position += length


def _rows(source: str, delimiter: str) -> list[str]:
    """The rows on a line, with the tabs and line ends that `echo` or `printf` did not write."""
    if delimiter != "\t":
        return [source]
    source = source.removeprefix("-e ")
    if source.count("\\t") > source.count("\t"):
        source = source.removesuffix("\\n")
        rows = source.split("\\n")
        if not all("\\t" in row for row in rows):
            rows = [source]
        return [row.replace("\\t", "\t") for row in rows]
    glued = _GLUED_HEADER.fullmatch(source)
    return list(glued.groups()) if glued else [source]


def _unquoted(line: int, source: str, delimiter: str) -> Record:
    """The record on a line whose quotation marks, if it has any, are just characters."""
    if delimiter == " ":
        return record(line, source.split())
    if delimiter == "\t":
        return record(line, source.split("\t") if "\t" in source else _GAPS.split(source.strip()))
    cells = source.split(delimiter)
    if '"' not in source:
        return record(line, cells)
    cells = [re.sub(r'^\s*"(.*)"\s*$', r"\1", cell) for cell in cells]
    return record(line, cells, any(cell.startswith('"') and cell.count('"') == 1 for cell in cells))


def _quoted(lines: Sequence[str], start: int, delimiter: str) -> tuple[list[str], int] | None:
    """The cells of a record by the rules of CSV, and its number of lines, if it keeps them."""
    if delimiter in " \t" and delimiter not in lines[start]:
        return None
    reader = csv.reader(
        _until_next_row(lines, start, delimiter),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,
    )
    try:
        cells = next(reader)
    except csv.Error:
        return None
    if delimiter == "\t" and cells:
        cells[0] = cells[0].removeprefix("-e ")
    return cells, reader.line_num


def _until_next_row(lines: Sequence[str], start: int, delimiter: str) -> Iterator[str]:
    """The lines that a quoted cell may span. It must not swallow one that is a row itself."""
    yield lines[start] + "\n"
    if lines[start].startswith(COMMENT_MARKS):
        return
    pattern = _pattern(lines[start], delimiter)
    for position in range(start + 1, len(lines)):
        if pattern and _pattern(lines[position], delimiter) == pattern:
            return
        yield lines[position] + "\n"


def _pattern(source: str, delimiter: str) -> list[tuple[int, bool]]:
    """Where a line has figures and statuses, and which of the two each is."""
    kinds = map(kind_of, source.split(delimiter))
    return [(place, kind is Kind.STATUS) for place, kind in enumerate(kinds) if kind in DATA]
