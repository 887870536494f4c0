"""What two runs' code took over from the runs before them, and so which values it had."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from knoten.analysis.loops.noise import base_of
from knoten.analysis.loops.run_facts import RunFacts
from knoten.text.settings import identity, name_key
from knoten.text.values import Value

_OLD, _NEW = 0, 1
_WORD = re.compile(r"[^\W_]+")
_REMARK = re.compile(r"\([^()]*\)")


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


class Hints:
    """The parameters that a run with no known edit has likely set, though no value was read.

    "tiny VE WD" names `VE WD`. "RoPE base frequency 10K to 50K" sets the value from which another
    run changes `RoPE base`.
    """

    def __init__(self, facts: Iterable[RunFacts]) -> None:
        self._names: dict[str, set[tuple[str, frozenset[str]]]] = defaultdict(set)
        """Each parameter's key and words, under each of those words."""
        self._old_values: dict[str, set[Hashable]] = defaultdict(set)
        for run in facts:
            for name, (old, _) in run.own_changes.items():
                key, words = name_key(name), _words(name)
                self._old_values[key].add(identity(old))
                for word in words:
                    self._names[word].add((key, words))

    def of(self, run: RunFacts) -> set[str]:
        """Their keys."""
        if run.edit_row is not None:
            return set()
        read = run.changes_in_title
        unread = _words(_REMARK.sub(" ", run.title)).difference(*map(_words, read))
        found = {key for key, words in self._sharing(unread) if words <= unread}
        for name, (_, new) in read.items():
            own = _words(name)
            alike = (key for key, words in self._sharing(own) if words <= own or own <= words)
            found.update(key for key in alike if identity(new) in self._old_values[key])
        return found.difference(map(name_key, read))

    def _sharing(self, words: Iterable[str]) -> set[tuple[str, frozenset[str]]]:
        return {name for word in words for name in self._names.get(word, ())}


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold()))


def descents(a: str, b: str, facts: Mapping[str, RunFacts]) -> tuple[Descent, Descent]:
    """For each of two runs, the edits that only it holds and the values of its parameters."""
    first, second = _ancestry(a, facts), _ancestry(b, facts)
    hints = Hints(facts.values())
    return _descent(first, second, facts, hints), _descent(second, first, facts, hints)


def _ancestry(run_id: str, facts: Mapping[str, RunFacts]) -> list[str]:
    found = {run_id: None}
    while (base := base_of(facts[next(reversed(found))], facts)) and base not in found:
        found[base] = None
    return list(found)


def _descent(
    ours: list[str], theirs: list[str], facts: Mapping[str, RunFacts], hints: Hints
) -> Descent:
    def values(ids: Iterable[str], side: int) -> dict[str, Held | None]:
        """The old or new values in these runs, or None where unknown. The last run counts."""
        found: dict[str, Held | None] = {}
        for key in ids:
            found |= dict.fromkeys(hints.of(facts[key]))
            for name, change in facts[key].own_changes.items():
                is_known = change[side] is not None
                found[name_key(name)] = Held(name, change[side], key) if is_known else None
        return found

    shared = set(ours).intersection(theirs)
    own = [key for key in ours if key not in shared]
    params = values(reversed([key for key in ours if key in shared]), _NEW)
    start, other_start = facts[ours[-1]].commit, facts[theirs[-1]].commit
    if shared or (start and start == other_start):
        # What the other side first replaced is what both had when they parted.
        params |= _known(values((key for key in theirs if key not in shared), _OLD))
    params |= values(reversed(own), _NEW)
    run = ours[0]
    params |= {name_key(name): Held(name, value, run) for name, value in facts[run].params.items()}
    return Descent(own, _known(params))


def _known(values: Mapping[str, Held | None]) -> dict[str, Held]:
    return {key: held for key, held in values.items() if held}
