"""Which nodes of a snapshot are in question, and why."""

from __future__ import annotations

import itertools
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from knoten.analysis.grounds import Fall, Grounds
from knoten.model.node import Link, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.vocabulary import Vocabulary
from knoten.text.values import Value, as_text, comma_list

ROUTE_LIMIT = 20
_MOST_LEVELS = 2000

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


def grounds_of(
    snapshot: Snapshot,
    *,
    kinds: Collection[str] = (),
    whole: bool = False,
    towards: str | None = None,
) -> Grounds:
    """Load what is needed to follow a snapshot's falls, and further ones of these `kinds`.

    Only the links that could carry such a fall are loaded. `whole` loads every status too. With
    `towards`, only that node's fall can be followed.
    """
    snapshot = snapshot.whole
    words = snapshot.config.words
    retractions_and_proofs = snapshot.links([words.rel.retracts, *words.relations_that("closes")])
    used = {link.rel for link in retractions_and_proofs}
    statuses = snapshot.statuses() if whole else _needed_statuses(snapshot, retractions_and_proofs)
    present = {*kinds, *map(words.meaning.get, set(statuses.values()))}
    if words.rel.retracts in used:
        present.add(words.status.retracted)
    rels = _relations_carrying(present, words, resting_too=whole)
    despite, stated = _despite_and_stated(snapshot)
    has_proofs = bool(used - {words.rel.retracts})
    if towards and not has_proofs:
        links = _towards(snapshot, towards, rels)
    else:
        links = snapshot.links(rels)
    return Grounds(words, statuses, [*retractions_and_proofs, *links], despite, stated)


def _needed_statuses(snapshot: Snapshot, links: list[Link]) -> dict[str, str]:
    """The statuses of the fallen nodes, and of both ends of these links."""
    statuses = snapshot.statuses(Filter(statuses=snapshot.config.words.fallen))
    if links:
        ends = {end for link in links for end in (link.source, link.to)}
        statuses |= snapshot.statuses(Filter(ids=ends))
    return statuses


def _relations_carrying(
    kinds: set[str | None], words: Vocabulary, *, resting_too: bool
) -> list[str]:
    """The relations that carry a fall of these kinds, other than retractions and proofs."""
    return [
        rel
        for rel, relation in words.relations.items()
        if (kinds.intersection(relation.carries) or (resting_too and relation.rests))
        and not relation.closes
        and rel != words.rel.retracts
    ]


def _despite_and_stated(snapshot: Snapshot) -> tuple[dict[str, list[Fall]], dict[str, str]]:
    """From knoten's own key in each node: the falls that it stands despite, and its own status."""
    despite: dict[str, list[Fall]] = {}
    stated: dict[str, str] = {}
    for node_id, own in snapshot.own_values("despite", "stated"):
        despite[node_id] = [
            fall._replace(id=snapshot.resolve(fall.id) or fall.id)
            for fall in excused_falls(own, snapshot.config.words.falls)
        ]
        if "stated" in own:
            stated[node_id] = as_text(own["stated"])
    return despite, stated


def _towards(snapshot: Snapshot, node_id: str, rels: list[str]) -> list[Link]:
    """At least the links that lead to a node. Past some depth it is quicker to load them all."""
    counted = [rel for rel in rels if snapshot.config.words.relations[rel].general]
    links, others = snapshot.links(counted), [rel for rel in rels if rel not in counted]
    level = {node_id, *(link.source for link in links)}
    seen = set(level)
    for _ in range(_MOST_LEVELS):
        found = snapshot.links(others, targets=level)
        links += found
        level = {link.source for link in found} - seen
        if not level:
            return links
        seen |= level
    return snapshot.links(rels)


def excused_falls(own: dict[str, Value], kinds: Collection[str]) -> list[Fall]:
    """The falls that a node stands despite, from what it holds under knoten's own key.

    An entry that names its kind of fall does not excuse a later fall of another kind.
    """
    entries = own.get("despite")
    if not isinstance(entries, dict):
        return []
    falls = []
    for fallen, entry in entries.items():
        excused = kinds
        if isinstance(entry, dict) and "fall" in entry:
            excused = comma_list(entry["fall"])
        falls += [Fall(fallen, kind) for kind in excused]
    return falls


def in_question(snapshot: Snapshot, loaded: Grounds | None = None) -> dict[str, str]:
    """Each node in question, with a fallen node that puts it there."""

    def compute() -> dict[str, str]:
        return (loaded or grounds_of(snapshot)).in_question()

    return snapshot.whole.remember("in question", compute)


def withdrawn_by(node: Node | None, words: Vocabulary) -> set[str]:
    """The ids that a node retracts. It retracts none unless it is alive."""
    if node is None or node.status != words.status.alive:
        return set()
    return set(node.targets(words.rel.retracts))


def retractors(snapshot: Snapshot) -> dict[str, str]:
    """Each node that an alive node retracts, with one that does."""
    snapshot, words = snapshot.whole, snapshot.config.words
    links = snapshot.links([words.rel.retracts])
    sources = {link.source for link in links}
    alive = set(snapshot.ids(Filter(ids=sources, statuses=[words.status.alive])))
    return {link.to: link.source for link in links if link.source in alive}


def retracted(snapshot: Snapshot) -> set[str]:
    """Nodes with that status, and those that an alive node retracts."""
    by_status = snapshot.whole.ids(Filter(statuses=[snapshot.config.words.status.retracted]))
    return {*by_status, *retractors(snapshot)}


def retracted_or_in_question(snapshot: Snapshot) -> set[str]:
    """What is retracted or in question."""
    ids: set[str] = snapshot.keep(
        "retracted_or_in_question", lambda: {*retracted(snapshot), *in_question(snapshot)}
    )
    return ids


def challengers(snapshot: Snapshot) -> dict[str, list[str]]:
    """Each challenged node, with the alive nodes that challenge it."""
    snapshot = snapshot.whole

    def compute() -> dict[str, list[str]]:
        words = snapshot.config.words
        links = snapshot.links([words.rel.challenges])
        if not links:
            return {}
        alive = Filter({link.source for link in links}, statuses=[words.status.alive])
        standing = set(snapshot.ids(alive)).difference(retractors(snapshot))
        found: dict[str, list[str]] = {}
        for link in dict.fromkeys(links):
            if link.source in standing:
                found.setdefault(link.to, []).append(link.source)
        return found

    return snapshot.remember("challenged", compute)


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
