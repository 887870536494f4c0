"""Experiment logs, in the dialects that loops write them in."""

from collections.abc import Callable, Collection

from knoten.features.imports.dialects import json_lines, table
from knoten.features.imports.dialects.log import Segment

Dialect = Callable[[str, Collection[str]], list[Segment] | None]
"""Given a text and some names that its columns may have. None means that it is in another."""

DIALECTS: tuple[Dialect, ...] = (json_lines.read, table.read)


def read_log(text: str, expected: Collection[str]) -> list[Segment]:
    """The segments that have rows."""
    readings = (read(text, expected) for read in DIALECTS)
    return [each for each in next(r for r in readings if r is not None) if each.rows]
