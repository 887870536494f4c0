"""Segments and rows: what every dialect reads a log into."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.model.numbers import Goal
from knoten.text.files import BOM, unix_lines
from knoten.text.values import Value, as_text

SEGMENT = "segment"
COMMENT_MARKS = ("#", "//", "```")
"""How a line opens that is no row."""


class Row(NamedTuple):
    """One run of a log: the line where it starts, from 1, and its cells by column."""

    line: int
    cells: dict[str, Value]


@dataclass
class Segment:
    """A stretch of a log whose rows can be compared, with what the log declares about it."""

    number: int
    metric: str | None = None
    goal: Goal | None = None
    rows: list[Row] = field(default_factory=list)
    has_header: bool = True
    """If not, its columns are called `column_1`, `column_2` and so on."""
    remarks: list[str] = field(default_factory=list)
    """Which lines were left out or read in part, in words for the user."""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row.cells))


def plain_lines(text: str) -> str:
    """The text with Unix line ends, and without the NULs that a crash leaves in a file."""
    return unix_lines(text).replace("\0", "").replace(BOM, "")


def read_goal(word: Value, line: int) -> Goal | None:
    """The goal that a word such as `lower` or `maximize` stands for."""
    text = as_text(word).strip().lower()
    if not text:
        return None
    if text.startswith(("low", "min", "less", "small", "down", "decreas")):
        return "min"
    if text.startswith(("high", "max", "more", "large", "great", "up", "increas")):
        return "max"
    raise InvalidInput(f"'{text}' is no direction", line=line, hint="Write lower or higher.")


def take_segment_number(cells: dict[str, Value]) -> int | None:
    """Removes and gives the number in the cell `segment`. A word there is a cell like any other."""
    whole = re.fullmatch(r"(\d{1,9})(\.0*)?|", as_text(cells.get(SEGMENT)))
    if not whole:
        return None
    cells.pop(SEGMENT, None)
    return int(whole[1]) if whole[1] else None
