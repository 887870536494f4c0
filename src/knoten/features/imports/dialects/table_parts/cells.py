"""What a cell or a column's name looks like. It is evidence of a table's shape, and no more:
what a column or a status means is worked out later, for all dialects."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from enum import Enum, auto

from knoten.features.imports.spreadsheet_numbers import is_numeral
from knoten.features.imports.units import quantity

TITLE_NAME = re.compile(r"(?i)desc(ription)?|title|notes?|idea|hypothesis|name|summary|comments?")
STATUS_NAME = re.compile(r"(?i)status|state|verdict|decision|outcome")
COMMIT_NAME = re.compile(r"(?i)(git.?)?(commit(.?(hash|sha|id))?|sha|hash|rev(ision)?)")
COUNTER_NAME = re.compile(
    r"(?i)#|(run|iter(ation)?|exp(eriment)?|trial|round|step|epoch)(.?id)?|id"
)
ORDINARY_NAME = re.compile(
    "|".join(
        name.pattern.removeprefix("(?i)")
        for name in (TITLE_NAME, STATUS_NAME, COMMIT_NAME, COUNTER_NAME)
    )
    + r"|timestamp|date|time|change|result|kept|model|value|(\w+_)?(metric|score|loss|accuracy)",
    re.IGNORECASE,
)
HEX = re.compile(r"[0-9a-f]{6,64}(-dirty)?")

_BLANK = re.compile(r"(?i)[-–—?]*|n/?a|none|null|nan")
_STATUS = re.compile(
    r"(?i)\W{0,3}(keep|kept|discard(ed)?|crash(ed)?|revert(ed)?|(accept|reject)(ed)?|ok|success"
    r"|(checks_)?fail(ed)?|error|timeout|finished|completed?)(\s*[-(:,*].*)?"
)


class Kind(Enum):
    BLANK = auto()
    NUMBER = auto()
    HASH = auto()
    STATUS = auto()
    WORD = auto()
    PHRASE = auto()


DATA = (Kind.NUMBER, Kind.HASH, Kind.STATUS)
"""The kinds that tell a row from prose."""


@functools.lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    text = cell.strip()
    if _BLANK.fullmatch(text):
        return Kind.BLANK
    if HEX.fullmatch(text) and (len(text) == 7 or not text.isdigit()):
        return Kind.NUMBER if text.isdigit() and text[0] != "0" else Kind.HASH
    if is_numeral(text) or quantity(text):
        return Kind.NUMBER
    if _STATUS.fullmatch(text):
        return Kind.STATUS
    return Kind.PHRASE if " " in text else Kind.WORD


def has_figures(cells: Iterable[str]) -> bool:
    """Whether any cell is a number or a hash."""
    return any(kind_of(cell) in (Kind.NUMBER, Kind.HASH) for cell in cells)
