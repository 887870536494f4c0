"""What a log's keeps and discards show about a column, and the decisions that a log lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from knoten.features.imports.meaning.entries import Decision, Entry
from knoten.model.numbers import Goal, score


class Votes:
    """A keep below the last keep speaks for min, and so does a discard above it.

    A zero that was not kept has no vote, since it may stand for a run that was stopped.
    """

    def __init__(self, entries: Iterable[Entry], column: str) -> None:
        self._of_keeps: Counter[Goal] = Counter()
        self._of_discards: Counter[Goal] = Counter()
        last_kept = None
        for entry in entries:
            value, is_kept = entry.number(column), entry.decision == "kept"
            if value is None or not (is_kept or (value and entry.decision == "discarded")):
                continue
            if last_kept is not None and value != last_kept:
                votes = self._of_keeps if is_kept else self._of_discards
                votes["min" if (value < last_kept) == is_kept else "max"] += 1
            if is_kept:
                last_kept = value
        votes = self._of_keeps + self._of_discards
        self.goal: Goal = "min" if votes["min"] > votes["max"] else "max"
        self.for_goal = votes[self.goal]
        self.total = votes.total()

    @property
    def is_clear(self) -> bool:
        return 3 * self.for_goal > 2 * self.total

    @property
    def fit(self) -> float:
        """How well the column explains the decisions, from 0.5 to nearly 1.

        Keeps and discards weigh the same. Else a clock, which only rises, would explain a log
        that is mostly discards.
        """
        groups = self._of_keeps, self._of_discards
        for_min = sum((votes["min"] + 1) / (votes.total() + 2) for votes in groups) / len(groups)
        return max(for_min, 1 - for_min)


def decisions(
    entries: Iterable[Entry], metric: str | None, goal: Goal | None, to_beat: float | None
) -> Iterator[Decision]:
    """Each entry's decision. One that has none is kept if it beats the last keep, as in `run`."""
    for entry in entries:
        value = entry.number(metric)
        decision = entry.decision or _derived(entry, metric, goal, to_beat)
        if decision == "kept" and value is not None:
            to_beat = value
        yield decision


def _derived(
    entry: Entry, metric: str | None, goal: Goal | None, to_beat: float | None
) -> Decision:
    value = entry.number(metric)
    if metric and value is None:
        return "crashed"
    if value is None or to_beat is None:
        return "kept"
    return "kept" if goal and score(value - to_beat, goal) > 0 else "discarded"
