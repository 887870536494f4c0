"""Why a node is in question: the chains of links from it to the nodes that fell."""

from __future__ import annotations

import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from knoten.analysis.doubt import grounds_of, in_question
from knoten.analysis.grounds import Fall
from knoten.model.node import Link
from knoten.model.snapshot import Snapshot
from knoten.model.vocabulary import Vocabulary

ROUTE_LIMIT = 20

_Trail = dict[str, tuple[int, Link | None, str]]
"""For each node of a walk: its distance, the link to it, and its ancestor where routes are cut."""


@dataclass
class Chain:
    """How a fall reaches a node."""

    fallen: str
    kind: str
    distance: int
    route: list[str]
    """From the node to the fallen one. A long route is cut short before its last id."""
    relations: list[str]
    """What leads from each id of the route to the next."""


class Explainer:
    """Walks from a node to all the falls that reach it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.grounds = grounds = grounds_of(snapshot)
        doubted = in_question(snapshot)
        self._onward: dict[str, dict[str, list[Link]]] = {}
        for kind in grounds.words.falls:
            onward = self._onward[kind] = defaultdict(list)
            for link in grounds.carrying(kind):
                onward[link.source].append(link)
            for goal, links in grounds.borrowed().items():
                if all(link.source in doubted or link.source in grounds.fallen for link in links):
                    onward[goal] += links

    def chains(self, node_id: str) -> list[Chain]:
        """The shortest chain to each fall that reaches a node, nearest first."""
        chains = [chain for kind in self._onward for chain in self._chains(node_id, kind)]
        return sorted(chains, key=lambda chain: (chain.distance, chain.fallen))

    def _chains(self, start: str, kind: str) -> Iterator[Chain]:
        trail = self._walk(start, kind, None)
        excused = {fall for key in trail for fall in self.grounds.despite.get(key, ())}
        for fallen in trail:
            if fallen != start and kind in self.grounds.fallen.get(fallen, ()):
                fall = Fall(fallen, kind)
                found = self._walk(start, kind, fall) if fall in excused else trail
                if fallen in found:
                    yield self._chain(fall, found)

    def _walk(self, start: str, kind: str, fall: Fall | None) -> _Trail:
        """Follow the links that carry one kind of fall, up to nodes that excuse `fall`."""
        trail: _Trail = {start: (0, None, start)}
        waiting = deque([start])
        while waiting:
            here = waiting.popleft()
            if fall in self.grounds.despite.get(here, ()):
                continue
            distance, _, cut = trail[here]
            for link in self._onward[kind].get(here, ()):
                there = link.other_end(here)
                if there not in trail:
                    trail[there] = distance + 1, link, there if distance < ROUTE_LIMIT else cut
                    waiting.append(there)
        return trail

    def _chain(self, fall: Fall, trail: _Trail) -> Chain:
        distance, _, here = trail[fall.id]
        links = []
        while link := trail[here][1]:
            links.append(link)
            here = link.other_end(here)
        return chain_along(self.grounds.words, here, reversed(links), fall, distance)


def chain_along(
    words: Vocabulary, start: str, links: Iterable[Link], fall: Fall, distance: int
) -> Chain:
    """The chain that follows these links from `start` to a fall."""
    route, relations = [start], []
    for link in itertools.islice(links, ROUTE_LIMIT):
        relations.append(link.rel if link.source == route[-1] else words.inverse(link.rel))
        route.append(link.other_end(route[-1]))
    if distance > ROUTE_LIMIT:
        route.append(fall.id)
        relations.append("…")
    return Chain(fall.id, fall.kind, distance, route, relations)
