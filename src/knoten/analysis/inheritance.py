"""What two runs' code took over from the runs before them, and so which values it had."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from knoten.analysis.noise import base_of
from knoten.analysis.run_facts import RunFacts
from knoten.text.settings import name_key
from knoten.text.values import Value

_OLD, _NEW = 0, 1


class Held(NamedTuple):
    """The value that a parameter had in one run."""

    name: str
    value: Value
    source: str
    """The run that shows it: the run itself, or one whose edit wrote or replaced the value."""


class Descent(NamedTuple):
    """One run's ancestry beside another's. Each list runs from the newest to the oldest."""

    own: list[str]
    """The run and those that it built on, as far as the other run does not share them."""
    params: dict[str, Held]
    """By `name_key`."""


def descents(a: str, b: str, facts: Mapping[str, RunFacts]) -> tuple[Descent, Descent]:
    """For each of two runs, the edits that only it holds and the values of its parameters."""
    first, second = _ancestry(a, facts), _ancestry(b, facts)
    return _descent(first, second, facts), _descent(second, first, facts)


def _ancestry(run_id: str, facts: Mapping[str, RunFacts]) -> list[str]:
    found = {run_id: None}
    while (base := base_of(facts[next(reversed(found))], facts)) and base not in found:
        found[base] = None
    return list(found)


def _descent(ours: list[str], theirs: list[str], facts: Mapping[str, RunFacts]) -> Descent:
    shared = set(ours).intersection(theirs)
    own = [key for key in ours if key not in shared]
    params = _values(reversed([key for key in ours if key in shared]), _NEW, facts)
    start, other_start = facts[ours[-1]].commit, facts[theirs[-1]].commit
    if shared or (start and start == other_start):
        # What the other side first replaced is what both had when they parted.
        params |= _values((key for key in theirs if key not in shared), _OLD, facts)
    params |= _values(reversed(own), _NEW, facts)
    run = ours[0]
    params |= {name_key(name): Held(name, value, run) for name, value in facts[run].params.items()}
    return Descent(own, params)


def _values(ids: Iterable[str], side: int, facts: Mapping[str, RunFacts]) -> dict[str, Held]:
    """The old or the new values in these runs' edits. Of several, the last one counts."""
    return {
        name_key(name): Held(name, change[side], key)
        for key in ids
        for name, change in facts[key].own_changes.items()
        if change[side] is not None
    }
