"""Entries and readings: what a log's rows and a tracker's trials have in common."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from knoten.console.prose import some
from knoten.model.numbers import Goal, is_measure
from knoten.text.files import encode
from knoten.text.values import Value

Decision = Literal["kept", "discarded", "crashed"]

_LINES_SHOWN = 8


@dataclass(kw_only=True)
class Entry:
    """What a row or a trial says of its run."""

    line: int | None
    title: str
    """Empty if it has none of its own."""
    decision: Decision | None
    """None if it leaves that to knoten."""
    key: str | None = None
    """A tracker's id for it."""
    commit: str | None = None
    day: str | None = None
    results: dict[str, Value] = field(default_factory=dict)
    params: dict[str, Value] = field(default_factory=dict)
    others: dict[str, Value] = field(default_factory=dict)
    """The cells that are neither results nor parameters."""
    edit: str | None = None
    """The diff in its cell `diff`, if that holds one."""
    made_title: str = ""
    """The parameters that set it apart, for an entry without a title."""

    @property
    def fingerprint(self) -> str:
        """A hash of it, which stays the same after a trip through a spreadsheet."""
        if self.key is not None:
            return hashlib.sha256(encode(self.key)).hexdigest()[:16]
        numbers = {
            name.casefold(): float(value)
            for name, value in (self.params | self.results).items()
            if is_measure(value)
        }
        content = json.dumps([self.title, self.decision, self.commit, numbers], sort_keys=True)
        return f"{zlib.crc32(content.encode()):08x}"

    def number(self, name: str | None) -> float | None:
        value = self.results.get(name or "")
        return value if is_measure(value) else None


@dataclass(kw_only=True)
class Reading:
    """The entries of one future series, the oldest first, and what their source declares."""

    entries: list[Entry]
    columns: list[str]
    """The names that may hold results, in the order in which they are to be considered."""
    objectives: dict[str, Goal | None] = field(default_factory=dict)
    """The metrics that the source declares."""
    goal: Goal | None = None
    """The goal that it declares without naming a metric."""
    parameters: list[str] = field(default_factory=list)
    """The columns that look like parameters. The metric may yet turn out to be one of them."""
    source: str = "the log"
    """What to call the source in a message."""
    segment: int = 0
    is_sweep: bool = False
    leads_with_metric: bool = False
    """Whether the first column is where loops put their metric: right after the commit."""
    has_header: bool = True
    inferred: list[str] = field(default_factory=list)
    """What had to be worked out, in words for the user."""
    remarks: list[str] = field(default_factory=list)
    """What was left out or read in part, likewise."""

    def values(self, name: str) -> list[float]:
        """The numbers in a column."""
        numbers = (entry.number(name) for entry in self.entries)
        return [number for number in numbers if number is not None]


def find_ignoring_case(name: str, names: Iterable[str]) -> str | None:
    """The name as `names` spells it. An exact match comes first."""
    alike = [other for other in names if other.casefold() == name.casefold()]
    return name if name in alike else next(iter(alike), None)


def on_lines(lines: Sequence[int | None]) -> str:
    """Where some entries stand: `line 3`, `lines 3, 7`, or for a store their number."""
    known = [str(line) for line in lines if line]
    if not known:
        return "1 run" if len(lines) == 1 else f"{len(lines)} runs"
    return f"{'line' if len(known) == 1 else 'lines'} {some(known, _LINES_SHOWN)}"
