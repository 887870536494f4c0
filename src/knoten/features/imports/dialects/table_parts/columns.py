"""What each column of a table usually holds, and so how well a cell fits it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from knoten.features.imports.dialects.table_parts.cells import (
    COMMIT_NAME,
    HEX,
    STATUS_NAME,
    TITLE_NAME,
    Kind,
    kind_of,
)
from knoten.features.imports.dialects.table_parts.lines import Record
from knoten.text.values import is_number, measurement

CLASH = 100
"""The misfit of a cell that cannot belong in a column. One that is only odd there has a few."""

_SAMPLE = 200  # rows
_MISFITS = {
    Kind.NUMBER: {Kind.WORD: 1, Kind.HASH: 1, Kind.STATUS: 3, Kind.PHRASE: CLASH},
    Kind.HASH: {Kind.WORD: 1, Kind.NUMBER: 3, Kind.STATUS: 3, Kind.PHRASE: 5},
    Kind.STATUS: {Kind.WORD: 2, Kind.NUMBER: CLASH, Kind.HASH: CLASH, Kind.PHRASE: CLASH},
    Kind.WORD: {Kind.NUMBER: 1, Kind.HASH: 1, Kind.STATUS: 1, Kind.PHRASE: 1},
    Kind.PHRASE: {Kind.NUMBER: 1, Kind.HASH: 1, Kind.STATUS: 1},
}


class Column:
    """A column, as its name and its cells in the first whole rows show it."""

    def __init__(self, name: str, cells: Sequence[str]) -> None:
        self.name = name
        self.cells = [cell.strip() for cell in cells if kind_of(cell) is not Kind.BLANK]
        self.kind = self._usual_kind()
        self._statuses = {"baseline"} | {cell for cell in self.cells if kind_of(cell) is Kind.WORD}
        sizes = [size for size in map(size_of, self.cells) if size]
        self._range = (min(sizes) / 2, max(sizes) * 2) if sizes else None

    @property
    def is_text(self) -> bool:
        return self.kind in (Kind.WORD, Kind.PHRASE)

    def misfit(self, cell: str) -> int:
        """0 for a cell of the usual kind, and more the less it belongs here."""
        if self.kind is Kind.HASH and HEX.fullmatch(cell.strip()):
            return 0
        if self.kind is Kind.STATUS and cell.strip() in self._statuses:
            return 0
        return _MISFITS[self.kind].get(kind_of(cell), 0)

    def is_out_of_range(self, cell: str) -> bool:
        """Whether a cell is a number that is far from all others here."""
        size = size_of(cell)
        return bool(size and self._range and not self._range[0] <= size <= self._range[1])

    def _usual_kind(self) -> Kind:
        if TITLE_NAME.fullmatch(self.name):
            return Kind.PHRASE
        if COMMIT_NAME.fullmatch(self.name):
            return Kind.HASH
        counts = Counter(map(kind_of, self.cells))
        # A word that stands for a missing number, such as ERR, counts once.
        for kind in (Kind.WORD, Kind.PHRASE):
            counts[kind] = len({cell for cell in self.cells if kind_of(cell) is kind})
        usual = max((Kind.HASH, Kind.NUMBER, Kind.STATUS), key=counts.__getitem__)
        if STATUS_NAME.fullmatch(self.name):
            return Kind.NUMBER if 2 * counts[Kind.NUMBER] > len(self.cells) else Kind.STATUS
        if not self.cells:
            return Kind.NUMBER
        if counts[usual] >= counts[Kind.WORD] + counts[Kind.PHRASE]:
            return usual
        return Kind.PHRASE if counts[Kind.PHRASE] else Kind.WORD


def describe_columns(names: Sequence[str], body: Sequence[Record], delimiter: str) -> list[Column]:
    """The columns of a header, from the first rows below it that have a cell for each."""
    width = len(names)
    records = [record for record in body if not record.is_comment]
    rows = [each.cells for each in records if 1 < len(each.cells) <= width <= each.width]
    ends_in_title = TITLE_NAME.fullmatch(names[-1]) or names[-1] == f"column_{width}"
    if ends_in_title and (delimiter == " " or (delimiter == "\t" and not rows)):
        texts = (" ".join(each.cells) for each in records if delimiter == " " or each.width == 1)
        rows = [cells for text in texts if len(cells := text.split(maxsplit=width - 1)) == width]
    rows = _unshifted(rows[:_SAMPLE])
    return [
        Column(name, [cells[place] for cells in rows if place < len(cells)])
        for place, name in enumerate(names)
    ]


def _unshifted(rows: list[list[str]]) -> list[list[str]]:
    """The rows but for those that have a status, and not where most have it."""
    places = [
        {place for place, cell in enumerate(cells) if kind_of(cell) is Kind.STATUS}
        for cells in rows
    ]
    usual = {place for place, _ in Counter(place for own in places for place in own).most_common(1)}
    return [cells for cells, own in zip(rows, places, strict=True) if not own or own & usual]


def size_of(cell: str) -> float:
    """The size of a plain number, and 0 for any other cell."""
    value = measurement(cell)
    return abs(value) if is_number(value) else 0
