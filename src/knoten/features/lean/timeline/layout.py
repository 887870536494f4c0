"""Where each claim is drawn: to the right of what it rests on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable
from statistics import fmean
from typing import NamedTuple

from knoten.features.lean.blueprint.order import dependency_order

_FEWEST_COLUMNS = 4


class Cell(NamedTuple):
    column: int
    row: int


def grid(ids: Collection[str], arrows: Iterable[tuple[str, str]]) -> dict[str, Cell]:
    """A cell for each id, so that arrows point right. Ids with no arrow fill the rows below."""
    tails: dict[str, list[str]] = {}
    for tail, head in arrows:
        tails.setdefault(tail, [])
        tails.setdefault(head, []).append(tail)
    cells = _joined(tails)
    width = max([_FEWEST_COLUMNS, *(cell.column + 1 for cell in cells.values())])
    first_row = max((cell.row + 1 for cell in cells.values()), default=0)
    for position, key in enumerate(key for key in ids if key not in tails):
        row, column = divmod(position, width)
        cells[key] = Cell(column, first_row + row)
    return cells


def _joined(tails: dict[str, list[str]]) -> dict[str, Cell]:
    """Each id takes the first free row that is not above the mean row of its arrows' tails."""
    cells: dict[str, Cell] = {}
    for column, ids in sorted(_columns(tails).items()):
        wanted = {
            key: fmean([cells[tail].row for tail in tails[key] if tail in cells] or [0])
            for key in ids
        }
        row = -1
        for key in sorted(ids, key=wanted.__getitem__):
            row = max(row + 1, round(wanted[key]))
            cells[key] = Cell(column, row)
    return cells


def _columns(tails: dict[str, list[str]]) -> dict[int, list[str]]:
    """The ids by the longest chain of arrows that leads to them. A cycle is cut where it closes."""
    depths: dict[str, int] = {}
    columns: dict[int, list[str]] = defaultdict(list)
    for key in dependency_order(tails).ids:
        depths[key] = max((depths[tail] + 1 for tail in tails[key] if tail in depths), default=0)
        columns[depths[key]].append(key)
    return columns
