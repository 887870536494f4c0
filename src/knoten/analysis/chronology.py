"""The order in which nodes came to be, as far as their dates and their links tell."""

from __future__ import annotations

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from knoten.analysis.loops.runs import Run
from knoten.model.node import Head
from knoten.model.snapshot import Snapshot

_Precedence = tuple[int, int]
"""The places of two nodes in a list, of which the first must come before the second."""


def oldest_first(heads: Iterable[Head], runs: Mapping[str, Run], snapshot: Snapshot) -> list[Head]:
    """The nodes by date, with undated ones last.

    Within a day, runs go by step and a node follows those that it links to. Else ids decide.
    """
    ordered = sorted(heads, key=lambda head: _age(head, runs.get(head.id)))
    precedences = {*_by_step(ordered, runs), *_by_link(ordered, runs, snapshot)}
    if all(earlier < later for earlier, later in precedences):
        return ordered
    followers, waits = defaultdict(list), [0] * len(ordered)
    for earlier, later in precedences:
        followers[earlier].append(later)
        waits[later] += 1
    days = itertools.groupby(range(len(ordered)), lambda place: ordered[place].created)
    return [ordered[place] for _, day in days for place in _in_turn(list(day), followers, waits)]


def _age(head: Head, run: Run | None) -> tuple[bool, str, str, int]:
    name, step = (f"{head.type}-{run.series}", run.step) if run else (head.id, 0)
    return not head.created, head.created, name, step


def _by_step(ordered: list[Head], runs: Mapping[str, Run]) -> Iterator[_Precedence]:
    days = [(head.created, runs[head.id].series) if head.id in runs else None for head in ordered]
    for place, (day, next_day) in enumerate(itertools.pairwise(days)):
        if day and day == next_day:
            yield place, place + 1


def _by_link(
    ordered: list[Head], runs: Mapping[str, Run], snapshot: Snapshot
) -> Iterator[_Precedence]:
    places = {head.id: place for place, head in enumerate(ordered)}
    ends = {(h.created, runs[h.id].series): places[h.id] for h in ordered if h.id in runs}
    for link in snapshot.links(sources=places):
        later, earlier = places[link.source], places.get(link.to)
        if (
            earlier is None
            or earlier == later
            or ordered[earlier].created != ordered[later].created
        ):
            continue
        run, base = runs.get(link.source), runs.get(link.to)
        if not (run and base):
            yield earlier, later
        elif run.series != base.series:  # a series that continues another follows all of it
            yield ends[ordered[earlier].created, base.series], later


def _in_turn(
    places: list[int], followers: Mapping[int, list[int]], waits: list[int]
) -> Iterator[int]:
    """One day's places in order, each put off until as many as it `waits` for have come."""
    ready = [place for place in places if not waits[place]]
    blocked = (place for place in places if waits[place] > 0)
    for _ in places:
        place = heapq.heappop(ready) if ready else next(blocked)  # links may form a circle
        waits[place] = 0
        yield place
        for follower in followers.get(place, ()):
            waits[follower] -= 1
            if waits[follower] == 0:
                heapq.heappush(ready, follower)
