"""Gives each run of a JSON log to its segment, also where two loops wrote to one file."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from knoten.features.imports.segments import Row, Segment
from knoten.model.numbers import Goal


@dataclass
class Loop:
    """A config line, and the runs between it and the next, each with the segment that it names."""

    metric: str | None = None
    goal: Goal | None = None
    number: int | None = None
    """The segment that the config line itself names."""
    runs: list[tuple[int | None, Row]] = field(default_factory=list)

    def continues(self, segment: Segment) -> bool:
        """Whether nothing that it declares is at odds with a segment."""
        goals = {self.goal, segment.goal} - {None}
        return self.metric in (None, segment.metric) and len(goals) < 2


def into_segments(loops: Sequence[Loop]) -> list[Segment]:
    """The segments. Where two claim one number, the later gets the next that no other has."""
    sorter = _Sorter()
    for loop in loops:
        sorter.add(loop)
    taken = set(sorter.claims)
    for number, (_, *later) in sorter.claims.items():
        free = (each for each in itertools.count(number) if each not in taken)
        for segment in later:
            segment.number = next(free)
            taken.add(segment.number)
    return [segment for claims in sorter.claims.values() for segment in claims]


class _Sorter:
    """Follows which config line each segment number stands for, as the log goes on."""

    def __init__(self) -> None:
        self.claims: dict[int, list[Segment]] = {}
        self._owners: dict[int, Loop] = {}
        self._waiting: list[Loop] = []  # config lines that no run has followed yet
        self._next_number = 0

    def add(self, loop: Loop) -> None:
        own = self._next_number
        if loop.runs and loop.runs[0][0] is None:
            self._owners[own] = loop
        self._claim_numbers(loop)
        for named, row in loop.runs:
            number = own if named is None else named
            if self._owners.setdefault(number, loop) is loop:
                own = number
            self._segment(number).rows.append(row)

    def _claim_numbers(self, loop: Loop) -> None:
        """New numbers go to the latest config lines in order. With none new, position decides."""
        named = [number for number, _ in loop.runs if number is not None]
        if loop.number is not None:
            self._owners[loop.number] = loop
        elif not (loop.runs and loop.runs[0][0] is None):
            self._waiting.append(loop)
        new = sorted({number for number in named if number not in self._owners}, reverse=True)
        for number in new:
            self._owners[number] = self._waiting.pop() if self._waiting else loop
        if named and self._waiting and self._waiting[-1] is loop:
            self._owners[max(named)] = self._waiting.pop()

    def _segment(self, number: int) -> Segment:
        loop, claims = self._owners[number], self.claims.setdefault(number, [])
        self._next_number = max(self._next_number, number + 1)
        segment = next(filter(loop.continues, reversed(claims)), None)
        if segment is None:
            segment = Segment(number, loop.metric, loop.goal)
            claims.append(segment)
        return segment
