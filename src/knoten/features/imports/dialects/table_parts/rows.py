"""Sorts the lines below a header into runs and all else, such as remarks, units and totals."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knoten.features.imports.dialects.table_parts.cells import DATA, Kind, has_figures, kind_of
from knoten.features.imports.dialects.table_parts.columns import Column
from knoten.features.imports.dialects.table_parts.fitting import Cells, Fitter
from knoten.features.imports.dialects.table_parts.lines import Record
from knoten.features.imports.remarks import CONFLICT_MARKER, Fault, Remarks
from knoten.features.imports.units import UNIT

_RULE = re.compile(r"[-=_*+:\s]*")
_TOTAL = re.compile(r"(?i)\W*((grand |sub)?totals?|sum)\W*")
_STATISTIC = re.compile(
    rf"{_TOTAL.pattern}|\W*(mean|average|avg|median|std|stdev|min|max|best|overall|summary)\W*"
)
_UNIT = re.compile(rf"(?i)[(\[].*[)\]]|{UNIT.pattern}|float|int|number|count")


class TextRow(NamedTuple):
    line: int
    cells: dict[str, str]


def text_rows(body: Sequence[Record], fitter: Fitter, remarks: Remarks) -> Iterator[TextRow]:
    """The runs among the records below one header. The other lines go into `remarks`."""
    for record in body:
        text = " ".join(record.cells).strip()
        if CONFLICT_MARKER.fullmatch(text):
            remarks.add(Fault.CONFLICT, record.line)
        elif record.is_comment or _RULE.fullmatch(text):
            continue
        elif _is_total(record.cells, fitter) or _is_units(record, fitter, record is body[0]):
            remarks.add(Fault.NO_RUN, record.line)
        else:
            yield from _placed(record, fitter, remarks)


def _placed(record: Record, fitter: Fitter, remarks: Remarks) -> Iterator[TextRow]:
    parts = _unglued(record, fitter)
    if not parts:
        remarks.add(Fault.UNPLACED, record.line)
    for part in parts:
        cells = None if _is_remark(part, fitter) else fitter.fit(part)
        if cells is None:
            is_row = len(part.cells) > 1 and any(kind_of(cell) in DATA for cell in part.cells)
            remarks.add(Fault.UNPLACED if is_row else Fault.NO_RUN, record.line)
            continue
        if len(parts) > 1 or _was_mended(part.cells, cells, len(fitter.columns)):
            remarks.add(Fault.MENDED, record.line)
        if record.has_open_quote:
            remarks.add(Fault.OPEN_QUOTE, record.line)
        yield TextRow(record.line, _by_name(cells, fitter.columns))


def _was_mended(written: Cells, placed: Cells, width: int) -> bool:
    """Whether a row was given a gap or new columns. Joining a title's words needs no remark."""
    return len(placed) > width or ("" in placed and placed != written)


def _by_name(cells: Cells, columns: Sequence[Column]) -> dict[str, str]:
    named = dict.fromkeys((column.name for column in columns), "")
    for place, cell in enumerate(cells):
        named[columns[place].name if place < len(columns) else f"column_{place + 1}"] = cell.strip()
    return named


def _is_remark(record: Record, fitter: Fitter) -> bool:
    """Whether a line is one text that a spreadsheet padded. Under titles, it may name a run."""
    if len(record.cells) > 1 or record.width == 1:
        return False
    return not (fitter.columns[0].is_text and record.cells[0].strip()[0].isalnum())


def _is_total(cells: Cells, fitter: Fitter) -> bool:
    """Whether a row sums up the others. A run may be called `mean` too, but then it is whole."""
    place = next(place for place, cell in enumerate(cells) if cell.strip())
    label = cells[place].strip()
    if place >= len(fitter.columns) or not _STATISTIC.fullmatch(label):
        return False
    if Kind.STATUS in map(kind_of, cells):
        return False
    if not fitter.columns[place].is_text:
        return True
    if any(kind_of(cell) not in (Kind.NUMBER, Kind.BLANK) for cell in cells[place + 1 :]):
        return False
    filled = [
        column for column in fitter.columns if column.kind is not Kind.NUMBER and column.cells
    ]
    return len(filled) > 1 or bool(_TOTAL.fullmatch(label))


def _is_units(record: Record, fitter: Fitter, is_first: bool) -> bool:
    """Whether the first row has words in place of all numbers, and they are no run's."""
    if not is_first or has_figures(record.cells) or Kind.STATUS in map(kind_of, record.cells):
        return False
    words = [
        cell.strip()
        for column, cell in zip(fitter.columns, record.cells, strict=False)
        if column.kind is Kind.NUMBER and kind_of(cell) is not Kind.BLANK
    ]
    is_unnamed = kind_of(record.cells[0]) is Kind.BLANK and not fitter.has_status(record.cells)
    return bool(words) and (is_unnamed or any(map(_UNIT.fullmatch, words)))


def _unglued(record: Record, fitter: Fitter) -> list[Record]:
    """The rows on a line that may lack a line end between them. Empty if they cannot be parted."""
    width, cells = len(fitter.columns), list(record.cells)
    rows: list[Cells] = []
    start = 0
    while len(cells) - start >= 2 * width - 1:
        end = start + width
        if _is_row(cells[end : end + width], fitter) and len(cells) - end >= width:
            rows.append(cells[start:end])
            start = end
        elif _is_row(["", *cells[end : end + width - 1]], fitter):
            seam = _seam(cells[end - 1], cells[start].strip(), fitter.columns[0])
            if not seam:
                return []
            rows.append([*cells[start : end - 1], seam[1]])
            start, cells[end - 1] = end - 1, seam[2]
        else:
            break
    if not rows:
        return [record]
    return [Record(record.line, row, len(row)) for row in (*rows, cells[start:])]


def _is_row(cells: Cells, fitter: Fitter) -> bool:
    """Whether cells are a row beyond doubt."""
    return fitter.misfit(cells) < 2 <= fitter.evidence(cells)


def _seam(cell: str, previous: str, first: Column) -> re.Match[str] | None:
    """Parts the last cell of a row from the next row's hash or counter, given the row's own."""
    if first.kind is Kind.HASH:
        length = len(previous) if kind_of(previous) is Kind.HASH else 7
        return re.fullmatch(rf"(.*)([0-9a-f]{{{length}}})", cell)
    if re.fullmatch(r"[0-9]{1,9}", previous):
        return re.fullmatch(rf"(.*)({int(previous) + 1})", cell)
    return None
