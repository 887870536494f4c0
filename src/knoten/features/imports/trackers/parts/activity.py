"""Tells by its times whether a run still goes on, where the tracker records no status."""

from __future__ import annotations

import time
from typing import NamedTuple

from knoten.features.imports.trackers.study import State

_PATIENCE = 15 * 60  # seconds
_WAIT_FOR_FIRST_RESULT = 60 * 60


class Activity(NamedTuple):
    """When a run first and last wrote, in seconds since 1970, and its longest pause."""

    first: float
    last: float
    pause: float = 0

    def state(self, *, has_results: bool) -> State:
        """A run has ended once it has been silent for long, by the measure of its own pace.

        So a run of seconds need not be waited for, and nor need files that were just copied.
        """
        silence = abs(time.time() - self.last)  # another machine's clock may be ahead
        if not has_results:
            return "running" if silence < _WAIT_FOR_FIRST_RESULT else "failed"
        lasted = int(self.last - self.first)
        patience = min(2 * lasted, max(_PATIENCE, 2 * self.pause))
        return "running" if silence < patience else "finished"
