"""What every dialect is read into."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from knoten.errors import InvalidInput
from knoten.text.values import Value, as_text

SEGMENT = "segment"
REMARKS = ("#", "//", "```")
"""How a line opens that is no row."""


class Row(NamedTuple):
    line: int
    cells: dict[str, Value]


@dataclass
class Segment:
    """A stretch of a log whose rows can be compared, with what the log declares about it."""

    number: int
    metric: str | None = None
    goal: Literal["min", "max"] | None = None
    rows: list[Row] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row.cells))


def direction(word: Value, line: int) -> Literal["min", "max"] | None:
    if not (text := as_text(word).strip().lower()):
        return None
    if found := re.match(r"(lower|min)|higher|max", text):
        return "min" if found[1] else "max"
    raise InvalidInput(f"'{text}' is no direction", line=line, hint="Write lower or higher.")


def add_row(segments: dict[int, Segment], declared: Segment, row: Row) -> None:
    """A row belongs to the segment that was last declared, unless it names its own."""
    own = as_text(row.cells.pop(SEGMENT, None))
    if not (whole := re.fullmatch(r"(\d{1,9})(\.0*)?", own or str(declared.number))):
        raise InvalidInput(f"the segment '{own}' is not a whole number", line=row.line)
    number = int(whole[1])
    segments.setdefault(number, Segment(number, declared.metric, declared.goal)).rows.append(row)
