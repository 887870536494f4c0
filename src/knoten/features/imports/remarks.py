"""Which lines of a log were left out or read in part, and how the user is told."""

from __future__ import annotations

import re
from collections import defaultdict
from enum import Enum

from knoten.console.prose import some

CONFLICT_MARKER = re.compile(r"(<{7}|>{7}|\|{7})( .*)?|={7}")

_LINES_NAMED = 5


class Fault(Enum):
    """What is the matter with a line. Those that may have cost a run come first."""

    UNPLACED = "cells that do not fit the columns"
    NOT_JSON = "not a whole JSON object"
    NO_RUN = "no run"
    CONFLICT = "git's conflict markers"
    MENDED = "cells missing, added or run together"
    OPEN_QUOTE = "a quotation mark that is never closed"
    UNCLEAR_NUMBER = "a number such as 1,234 that may be a fraction, kept as text"


_LEFT_OUT = (Fault.UNPLACED, Fault.NOT_JSON, Fault.NO_RUN, Fault.CONFLICT)


class Remarks:
    """Gathers the faulty lines of one log."""

    def __init__(self) -> None:
        self.lines: defaultdict[Fault, set[int]] = defaultdict(set)

    def add(self, fault: Fault, line: int) -> None:
        self.lines[fault].add(line)

    def sentences(self) -> list[str]:
        """At most two: one on the lines that were left out, and one on those that were read."""
        found = [fault for fault in Fault if self.lines[fault]]
        groups = {
            "left out": [self._named(fault) for fault in found if fault in _LEFT_OUT],
            "read, but check": [self._named(fault) for fault in found if fault not in _LEFT_OUT],
        }
        return [f"{lead} {'; '.join(parts)}" for lead, parts in groups.items() if parts]

    def _named(self, fault: Fault) -> str:
        numbers = [str(line) for line in sorted(self.lines[fault])]
        noun = "line" if len(numbers) == 1 else "lines"
        return f"{noun} {some(numbers, _LINES_NAMED)} ({fault.value})"
