"""Logs that are a table, with tabs, semicolons, commas, bars or spaces between the cells."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.features.imports.dialects.table_parts.cells import has_figures
from knoten.features.imports.dialects.table_parts.columns import describe_columns
from knoten.features.imports.dialects.table_parts.fitting import Fitter
from knoten.features.imports.dialects.table_parts.header import (
    Layout,
    column_names,
    find_layout,
    is_new_header,
    known_names,
)
from knoten.features.imports.dialects.table_parts.lines import Record, split_lines
from knoten.features.imports.dialects.table_parts.markdown import markdown_records
from knoten.features.imports.dialects.table_parts.rows import TextRow, text_rows
from knoten.features.imports.dialects.table_parts.values import read_values
from knoten.features.imports.other_kinds import is_source_code, no_log
from knoten.features.imports.remarks import Fault, Remarks
from knoten.features.imports.segments import (
    Row,
    Segment,
    plain_lines,
    read_goal,
    take_segment_number,
)
from knoten.model.numbers import Goal

_LOWER_CASE = ("description", "status", "commit", "metric")
_MOST_PROSE = 20  # lines


class Table(NamedTuple):
    names: list[str]
    rows: list[Row]
    goal: Goal | None
    has_header: bool = True
    remarks: Sequence[str] = ()
    """Which lines were left out or read in part, in words for the user."""


class _Section(NamedTuple):
    """The records below one header."""

    names: list[str]
    body: list[Record]


def read(text: str, expected: Sequence[str]) -> list[Segment]:
    """The segments of a table. Any other text is refused, since no dialect is left to try."""
    table = read_table(text, expected, with_units=True)
    # `Status` shows that the whole header was restyled, and its case then means nothing.
    is_restyled = any(name != name.lower() in _LOWER_CASE for name in table.names)
    is_restyled &= len({name.lower() for name in table.names}) == len(table.names)
    segments: dict[int, Segment] = {}
    for line, cells in table.rows:
        if is_restyled:
            cells = {name.lower(): value for name, value in cells.items()}
        number = take_segment_number(cells) or 0
        if number not in segments:
            segments[number] = Segment(number, goal=table.goal, has_header=table.has_header)
        segments[number].rows.append(Row(line, cells))
    if segments:
        segments[min(segments)].remarks += table.remarks
    return list(segments.values())


def read_table(text: str, expected: Sequence[str], *, with_units: bool = False) -> Table:
    """A table's columns and rows. `expected` has names by which its header may be known.

    Only `with_units` is a cell such as `44 GB` a number.
    """
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a cell may hold a long diff
    lines = plain_lines(text).split("\n")
    found = _find_table(lines, expected)
    if not found:
        if text.strip() and all(line.startswith("#") for line in lines if line.strip()):
            return Table([], [], None)
        raise no_log("\n".join(lines))
    layout, records, remarks = found
    is_named = layout.header and known_names(layout.header, expected) >= 2
    if not is_named and is_source_code(text):
        raise no_log(text)
    sections = _sections(*_with_one_header(layout, records))
    placed = list(_placed(sections, layout, expected, remarks))
    is_mostly_prose = len(remarks.lines[Fault.NO_RUN]) > max(_MOST_PROSE, 3 * len(placed))
    if is_mostly_prose and layout.delimiter != "|":
        raise no_log(text)
    if remarks.lines[Fault.UNPLACED] and not placed:
        line = min(remarks.lines[Fault.UNPLACED])
        hint = f"Give each row one cell for each of the {layout.width} columns."
        raise InvalidInput("no row fits the header", line=line, hint=hint)
    rows = read_values(placed, layout.delimiter, expected, remarks, with_units=with_units)
    names = [name for section in sections for name in section.names]
    names = list(dict.fromkeys([*names, *(name for row in rows for name in row.cells)]))
    goal = _declared_goal(lines[: rows[0].line - 1] if rows else lines)
    return Table(names, rows, goal, bool(layout.header), remarks.sentences())


def _find_table(
    lines: list[str], expected: Sequence[str]
) -> tuple[Layout, list[Record], Remarks] | None:
    """The layout and the records. A markdown table wins, unless a better header is above it."""
    layout, remarks = find_layout(lines, expected), Remarks()
    records = markdown_records(lines, expected, remarks)
    if records:
        header = layout.header if layout and layout.delimiter != "|" else None
        if not header or known_names(header, expected) <= known_names(records[0], expected):
            return Layout("|", records[0], len(records[0].cells)), records, remarks
    return (layout, list(split_lines(lines, layout.delimiter)), Remarks()) if layout else None


def _with_one_header(layout: Layout, records: list[Record]) -> tuple[Layout, list[Record]]:
    """Joins a header of two rows, as pandas writes `params` above both `lr` and `depth`."""
    header = layout.header
    names = list(filter(None, header.cells)) if header else []
    below = next((each for each in records if header and each.line > header.line), None)
    if not (header and below) or len(set(names)) == len(names) or has_figures(below.cells):
        return layout, records
    pairs = itertools.zip_longest(header.cells, below.cells, fillvalue="")
    joined = header._replace(cells=["_".join(filter(None, pair)) for pair in pairs])
    return layout._replace(header=joined), [each for each in records if each.line > below.line]


def _sections(layout: Layout, records: Sequence[Record]) -> list[_Section]:
    """The records by the header that they are under. Those above the first count as under it."""
    header = layout.header
    names = [f"column_{place}" for place in range(1, layout.width + 1)]
    sections = [_Section(column_names(header) if header else names, [])]
    for record in records:
        names = sections[-1].names
        if header and record.line < header.line:
            if len(record.cells) >= max(layout.width, 3) and has_figures(record.cells):
                sections[0].body.append(record)
        elif header and len(sections) == 1 and _is_same(record, header):
            continue
        elif not is_new_header(record, names):
            sections[-1].body.append(record)
        elif [name.lower() for name in column_names(record)] != [name.lower() for name in names]:
            sections.append(_Section(column_names(record), []))
    return sections


def _is_same(record: Record, header: Record) -> bool:
    """Whether a line is the header, with whatever spaces between its words."""
    return " ".join(record.cells).lstrip("#").split() == " ".join(header.cells).lstrip("#").split()


def _placed(
    sections: Sequence[_Section], layout: Layout, expected: Sequence[str], remarks: Remarks
) -> Iterator[TextRow]:
    title = expected[0] if expected else None
    for names, body in sections:
        columns = describe_columns(names, body, layout.delimiter)
        yield from text_rows(body, Fitter(columns, layout.delimiter, title), remarks)


def _declared_goal(preamble: list[str]) -> Goal | None:
    """The goal in a line such as `# metric_direction: lower` above the rows."""
    goal = None
    for line, source in enumerate(preamble, 1):
        found = re.search(r"(?i)metric_direction\s*[:=]\s*(\w+)", source)
        if found:
            goal = read_goal(found[1], line)
    return goal
