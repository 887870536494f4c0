"""Finds a table's delimiter and its header, by ordinary names and by words above numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from knoten.features.imports.dialects.table_parts.cells import (
    DATA,
    ORDINARY_NAME,
    Kind,
    has_figures,
    kind_of,
)
from knoten.features.imports.dialects.table_parts.lines import Record, split_lines
from knoten.features.imports.spreadsheet_numbers import is_numeral

_DELIMITERS = "\t;,|"
_OPENING = 200  # lines
_BELOW = 5  # records
_LONGEST_NAME = 6  # words


class Layout(NamedTuple):
    delimiter: str
    header: Record | None
    width: int


def find_layout(lines: Sequence[str], expected: Sequence[str]) -> Layout | None:
    """How a text is laid out as a table. None if it is none."""
    for delimiters in (_DELIMITERS, " "):
        ranked = []
        for delimiter in delimiters:
            records = list(split_lines(lines[:_OPENING], delimiter))
            header = find_header(records, expected, is_spaced=delimiter == " ")
            if header:
                width = len(header_cells(header))
                rank = 1, known_names(header, expected), -header.line, width
                ranked.append((rank, Layout(delimiter, header, width)))
            elif width := _width_of_rows(records, delimiter):
                ranked.append(((0, 0, 0, width), Layout(delimiter, None, width)))
        if ranked:
            best = max(ranked, key=lambda each: each[0])[1]
            return best if best.header else _with_spaced_header(best, lines, expected)
    return None


def find_header(
    records: Sequence[Record], expected: Sequence[str], *, is_spaced: bool = False
) -> Record | None:
    """The best of the lines that could be the header, above the first row that follows one."""
    candidates: list[Record] = []
    widths_of_rows: set[int] = set()
    for position, record in enumerate(records):
        below = [each for each in records[position + 1 :][: 4 * _BELOW] if not each.is_comment]
        if is_spaced and _is_sentence(record, below):
            continue
        if _is_named(record, expected):
            candidates.append(record)
        elif has_figures(record.cells) and not _has_a_few_figures(record, below):
            if any(len(record.cells) > len(each.cells) / 2 for each in candidates):
                break
            widths_of_rows.add(record.width)
        elif (
            record.width not in widths_of_rows
            and _is_near_top(records, position, 0 if is_spaced else _BELOW)
            and _heads(record, below[:_BELOW], is_spaced)
        ):
            candidates.append(record)
    return max(
        candidates, key=lambda each: (known_names(each, expected), len(each.cells)), default=None
    )


def is_new_header(record: Record, names: Sequence[str]) -> bool:
    """Whether a line among the rows is a header, the same again or one with other columns."""
    if len(record.cells) < 2 or has_figures(record.cells):
        return [cell.strip() for cell in record.cells] == names
    return 2 * known_names(record, names) >= max(len(record.cells), 3)


def header_cells(header: Record) -> list[str]:
    """A header's names, without a comment mark before the first. `#` alone is a name."""
    first, *others = (cell.strip() for cell in header.cells)
    return [re.sub(r"^(#+|//)\s*(?=\w)(?!of )", "", first), *others]


def column_names(header: Record) -> list[str]:
    """A name that comes again gets `.1`, as in pandas. MLflow may log `lr` in two ways."""
    names, seen = [], Counter[str]()
    for place, cell in enumerate(header_cells(header), 1):
        name = cell or f"column_{place}"
        names.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


def known_names(record: Record, expected: Sequence[str]) -> int:
    """How many different cells are ordinary names of columns, or `expected` ones."""
    wanted = {name.casefold() for name in expected}
    cells = {cell.casefold() for cell in header_cells(record)}
    return sum(1 for cell in cells if cell in wanted or ORDINARY_NAME.fullmatch(cell))


def _is_named(record: Record, expected: Sequence[str]) -> bool:
    """Whether a line's words alone show that it is a header."""
    known = known_names(record, expected)
    if has_figures(record.cells):
        return known >= 3
    return known >= 2 and _are_names(record)


def _is_near_top(records: Sequence[Record], position: int, most_above: int) -> bool:
    """Whether so few lines are above a record, comments aside. A comment must be the first."""
    if records[position].is_comment:
        return position == 0
    return sum(1 for each in records[:position] if not each.is_comment) <= most_above


def _are_names(record: Record) -> bool:
    """Whether all cells are short, and none is a piece of a call or a list that was cut apart."""
    return all(
        len(cell.split()) <= _LONGEST_NAME
        and sum(map(cell.count, "([{")) == sum(map(cell.count, ")]}"))
        for cell in record.cells
    )


def _is_sentence(record: Record, below: Sequence[Record]) -> bool:
    """Whether words with single spaces between them are prose, though some are ordinary names."""
    if any(re.fullmatch(r"(?i)the|an?|of|is|and|to|for|.*[.,:=]", cell) for cell in record.cells):
        return True
    return bool(below) and not any(has_figures(each.cells) for each in below[:2])


def _has_a_few_figures(record: Record, below: Sequence[Record]) -> bool:
    """Whether a line names a column `1k` or `10`, but has several words above numbers."""
    if not below or record.width != below[0].width:
        return False
    pairs = list(zip(map(kind_of, record.cells), map(kind_of, below[0].cells), strict=False))
    is_titled = bool(ORDINARY_NAME.fullmatch(record.cells[0].strip()))
    return is_titled and pairs.count((Kind.WORD, Kind.NUMBER)) >= 2


def _heads(record: Record, below: Sequence[Record], is_spaced: bool) -> bool:
    """Whether a line of unknown words stands above rows, and is not one of them."""
    if len(record.cells) < 2 or not _are_names(record):
        return False
    if not below:
        return not is_spaced and record.line == 1 and Kind.PHRASE not in map(kind_of, record.cells)
    rows = [each for each in below if len(each.cells) <= record.width <= each.width]
    pairs = [
        (kind_of(name), kind_of(cell))
        for row in rows
        for name, cell in zip(record.cells, row.cells, strict=False)
    ]
    if (Kind.STATUS, Kind.STATUS) in pairs or 2 * len(rows) < len(below):
        return False
    above_data = sum(1 for name, cell in pairs if name is not Kind.BLANK and cell in DATA)
    return 2 * above_data >= len(pairs) if is_spaced else above_data > 0


def _width_of_rows(records: Sequence[Record], delimiter: str) -> int:
    """The usual number of cells, if most lines are rows. Otherwise 0."""
    lines = [record.cells for record in records if not record.is_comment]
    if delimiter == " ":
        widths = [width for width in map(_width_with_spaces, lines) if width]
    else:
        rows = [cells for cells in lines if any(is_numeral(cell.strip()) for cell in cells)]
        widths = [len(cells) for cells in rows if len(cells) > 1]
    if 2 * len(widths) <= len(lines):
        return 0
    return Counter(widths).most_common(1)[0][0]


def _width_with_spaces(words: list[str]) -> int:
    """The number of cells on a line of figures, a status and a title. 0 for any other line."""
    kinds = list(map(kind_of, words))
    if Kind.STATUS not in kinds[2:]:
        return 0
    status = kinds.index(Kind.STATUS, 2)
    return status + 2 if set(kinds[1:status]) <= {*DATA, Kind.BLANK} else 0


def _with_spaced_header(layout: Layout, lines: Sequence[str], expected: Sequence[str]) -> Layout:
    """The layout of rows without a header, unless one with spaces for delimiters is above them."""
    for record in split_lines(lines[:_BELOW], " "):
        if has_figures(record.cells):
            break
        header = record._replace(cells=record.cells[-layout.width :])
        is_whole = record.cells in (header.cells, ["#", *header.cells])
        if is_whole and len(header.cells) == layout.width and known_names(header, expected):
            return layout._replace(header=header)
    return layout
