"""The time at which a write is judged, where not every writer's clock is right.

A verdict's `time` never goes back, so one clock that is years ahead dates every later verdict.
Such a verdict keeps the time that its writer went by among its `arguments`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import timedelta

from knoten.features.governance.verdict import Verdict, read_time

CLOCK = "clock"
"""The name of that argument."""
FAR_AHEAD = timedelta(days=7)


def time_judged(verdict: Verdict) -> str:
    """The time against which a verdict's delegations, windows and ended links are held."""
    own = verdict.arguments.get(CLOCK, "")
    try:
        return own if _is_far_ahead(verdict.time, own) else verdict.time
    except (ValueError, OverflowError):
        return verdict.time


def time_after(heads: Sequence[str], clock: str, verdict_of: Callable[[str], Verdict]) -> str:
    """The later of a clock and the record, leaving out the verdicts that are far ahead of it."""
    latest, waiting, seen = clock, [*heads], {*heads}
    while waiting:
        verdict = verdict_of(waiting.pop())
        time = time_judged(verdict)
        if _is_far_ahead(time, clock):
            waiting += set(verdict.parents) - seen
            seen.update(verdict.parents)
        else:
            latest = max(latest, time)
    recorded = max([latest, *(verdict_of(head).time for head in heads)])
    return latest if _is_far_ahead(recorded, latest) else recorded


def _is_far_ahead(time: str, of: str) -> bool:
    return read_time(time) - read_time(of) > FAR_AHEAD
