"""Puts the cells of a row into their columns, also when it has too few or too many."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from knoten.features.imports.dialects.table_parts.cells import DATA, TITLE_NAME, Kind, kind_of
from knoten.features.imports.dialects.table_parts.columns import CLASH, Column, size_of
from knoten.features.imports.dialects.table_parts.lines import Record

Cells = list[str]

_GAPS_TRIED = 3  # the longest gap in a row that also lacks its last cells


class Fitter:
    """Tries each way in which a row may have gone wrong, and takes one only if it fits best.

    Cells for which the header has no column come last in a row.
    """

    def __init__(self, columns: Sequence[Column], delimiter: str, title: str | None) -> None:
        self.columns = columns
        self._delimiter = delimiter
        self._width = len(columns)
        self._statuses = [place for place, each in enumerate(columns) if each.kind is Kind.STATUS]
        texts = [place for place in reversed(range(self._width)) if columns[place].is_text]
        self._texts = sorted(texts, key=lambda place: not _is_title(columns[place].name, title))

    def fit(self, record: Record) -> Cells | None:
        """A record's cells in the order of the columns. None if their places are in doubt."""
        cells = record.cells
        is_whole = len(cells) <= self._width <= record.width
        if is_whole and (not self.misfit(cells) or self._is_sound(cells)):
            return cells
        if len(cells) > self._width:
            found = self._best([*self._joined(cells, self._delimiter), *self._extended(cells)])
        else:
            found = self._best([cells, *self._with_gap(cells)])
        if is_whole:
            return self._whole_or(cells, found)
        if self._delimiter in "\t " and (found is None or self.misfit(found)):
            return self._respaced(cells) or found
        return found

    def misfit(self, cells: Cells) -> int:
        return sum(column.misfit(cell) for column, cell in zip(self.columns, cells, strict=False))

    def evidence(self, cells: Cells) -> int:
        """How many cells are a number, a hash or a status in a column of those."""
        return sum(
            1
            for column, cell in zip(self.columns, cells, strict=False)
            if column.kind in DATA and kind_of(cell) is not Kind.BLANK and not column.misfit(cell)
        )

    def has_status(self, cells: Cells) -> bool:
        """Whether a row has a word in a column of statuses."""
        filled = (cells[place] for place in self._statuses if place < len(cells))
        return any(kind_of(cell) is not Kind.BLANK for cell in filled)

    def _is_sound(self, cells: Cells) -> bool:
        return self.misfit(cells) < CLASH and (self.has_status(cells) or not self._statuses)

    def _whole_or(self, cells: Cells, other: Cells | None) -> Cells | None:
        """A row with as many cells as columns stays as it is, unless its status has moved."""
        if other and self.misfit(other) < self.misfit(cells):
            return other
        has_status = any(
            not self.columns[place].misfit(cells[place]) for place in self._held(cells)
        )
        has_moved = self._held(cells) and not has_status and Kind.STATUS in map(kind_of, cells)
        return None if has_moved or not self.evidence(cells) else cells

    def _held(self, cells: Cells) -> list[int]:
        """The columns of statuses that a row reaches."""
        return [place for place in self._statuses if place < len(cells)]

    def _best(self, readings: list[Cells]) -> Cells | None:
        """The first of those that fit best, unless they disagree on where a number goes."""
        sound = [cells for cells in readings if self._is_sound(cells) and self.evidence(cells)]
        if not sound:
            return None
        ranks = [self._rank(cells) for cells in sound]
        lowest = min(ranks)
        first, *tied = (cells for cells, rank in zip(sound, ranks, strict=True) if rank == lowest)
        if all(self._numbers(cells) == self._numbers(first) for cells in tied):
            return first
        # A column that no row has filled yet was added to the header later.
        is_older = first is readings[0] and len(first) < self._width
        return first if is_older and not self.columns[len(first)].cells else None

    def _rank(self, cells: Cells) -> tuple[int, int]:
        pairs = zip(self.columns, cells, strict=False)
        words_added = sum(1 for cell in cells[self._width :] if kind_of(cell) is not Kind.NUMBER)
        far = sum(1 for column, cell in pairs if column.is_out_of_range(cell))
        return self.misfit(cells) + min(words_added, 1), far

    def _numbers(self, cells: Cells) -> dict[int, str]:
        """The numbers that the header names, by place. A zero says nothing wherever it goes."""
        return {
            place: cell
            for place, cell in enumerate(cells[: self._width])
            if kind_of(cell) is Kind.NUMBER and (size_of(cell) or cell.strip("0., "))
        }

    def _with_gap(self, cells: Cells) -> Iterator[Cells]:
        missing = self._width - len(cells)
        for size in sorted({*range(1, min(missing, _GAPS_TRIED) + 1), missing} - {0}):
            for place in reversed(range(len(cells))):
                yield [*cells[:place], *[""] * size, *cells[place:]]

    def _joined(self, cells: Cells, delimiter: str) -> Iterator[Cells]:
        """The row if one of its texts holds the delimiter. A tab before numbers is no such case."""
        surplus = len(cells) - self._width
        for place in self._texts:
            end = place + surplus + 1
            if delimiter != "\t" or set(map(kind_of, cells[place + 1 : end])) != {Kind.NUMBER}:
                yield [*cells[:place], delimiter.join(cells[place:end]), *cells[end:]]

    def _extended(self, cells: Cells) -> Iterator[Cells]:
        """The row if it has cells that the header does not name."""
        surplus = len(cells) - self._width
        if self._delimiter == " ":
            return
        for place in reversed(range(self._width + 1)):
            if not self._may_be_one_number(cells[max(place - 1, 0) : place + surplus + 1]):
                yield [*cells[:place], *cells[place + surplus :], *cells[place : place + surplus]]

    def _may_be_one_number(self, cells: Cells) -> bool:
        """Whether a comma between these cells may be that of `0,95` or `1,200`."""
        return self._delimiter == "," and bool(re.search(r"(^|,)-?\d+,\d+(,|$)", ",".join(cells)))

    def _respaced(self, cells: Cells) -> Cells | None:
        """The row if spaces stand for some of its tabs. Prose must not pass for one."""
        text = "\t".join(cells).strip()
        for gap in (r"\s{2,}|\t", r"\s+"):
            words = re.split(gap, text)
            readings = [words] if len(words) == self._width else []
            if len(words) > self._width:
                readings = list(self._joined(words, " "))
            found = self._best(readings)
            if found and self.misfit(found) < 2 <= self.evidence(found):
                return found
        return None


def _is_title(name: str, title: str | None) -> bool:
    return name.casefold() == (title or "").casefold() or bool(TITLE_NAME.fullmatch(name))
