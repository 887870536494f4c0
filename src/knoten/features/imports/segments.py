"""Segments and rows: what every dialect reads a log into."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.model.numbers import Goal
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


def read_goal(word: Value, line: int) -> Goal | None:
    """The goal that a word such as `lower` or `maximize` stands for."""
    text = as_text(word).strip().lower()
    if not text:
        return None
    if text.startswith(("lower", "min")):
        return "min"
    if text.startswith(("higher", "max")):
        return "max"
    raise InvalidInput(f"'{text}' is no direction", line=line, hint="Write lower or higher.")


def add_row(segments: dict[int, Segment], declared: Segment, row: Row) -> None:
    """Adds a row to the segment that was last declared, unless it has a `segment` cell."""
    own = as_text(row.cells.pop(SEGMENT, None))
    whole = re.fullmatch(r"(\d{1,9})(\.0*)?", own or str(declared.number))
    if not whole:
        raise InvalidInput(f"the segment '{own}' is not a whole number", line=row.line)
    number = int(whole[1])
    segments.setdefault(number, Segment(number, declared.metric, declared.goal)).rows.append(row)
