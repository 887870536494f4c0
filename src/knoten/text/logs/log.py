"""What every dialect is read into."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from knoten.errors import InvalidInput
from knoten.text.values import Value, as_text

SEGMENT = "segment"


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
    own = row.cells.pop(SEGMENT, None)
    if not isinstance(own, int | None):
        raise InvalidInput(f"the segment '{as_text(own)}' is not a whole number", line=row.line)
    number = declared.number if own is None else own
    segments.setdefault(number, Segment(number, declared.metric, declared.goal)).rows.append(row)
