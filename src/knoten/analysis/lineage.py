"""Walks along links: to a node's question, to its ancestors, and from one node to another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from knoten.model.node import Link
from knoten.model.snapshot import Filter, Snapshot


def questions_of(snapshot: Snapshot, ids: Collection[str]) -> dict[str, str]:
    """Each node's nearest question along rooting links, the earlier link winning a tie.

    A node that reaches none is left out. All share one walk, so long chains cost linear time.
    """
    if not ids:
        return {}
    questions = set(snapshot.ids(Filter(types=[snapshot.config.words.type.question])))
    parents: dict[str, list[str]] = defaultdict(list)
    children: dict[str, list[str]] = defaultdict(list)
    for link in _rooting_links(snapshot, ids, stop=questions):
        parents[link.source].append(link.to)
        children[link.to].append(link.source)
    found = {question: question for question in questions}
    nearer = dict(found)
    while nearer:
        further = {child for parent in nearer for child in children[parent] if child not in found}
        nearer = {
            child: next(nearer[parent] for parent in parents[child] if parent in nearer)
            for child in further
        }
        found |= nearer
    return {node_id: found[node_id] for node_id in ids if node_id in found}


def ancestors(snapshot: Snapshot, ids: Collection[str], hops: int) -> dict[str, set[str]]:
    """For each node, what it reaches within `hops` rooting links."""
    parents: dict[str, set[str]] = defaultdict(set)
    for link in _rooting_links(snapshot, ids, hops=hops):
        parents[link.source].add(link.to)
    reached: dict[str, set[str]] = {}
    for node_id in ids:
        seen = reached[node_id] = set()
        frontier = {node_id}
        for _ in range(hops):
            frontier = {parent for child in frontier for parent in parents[child]} - seen
            seen |= frontier
    return reached


def within(snapshot: Snapshot, start: str, hops: int) -> list[str]:
    """The nodes that at most `hops` links lead to, whichever way each points."""
    trail: dict[str, Link | None] = {start: None}
    frontier = [start]
    while frontier and hops:
        frontier = _spread(snapshot, frontier, trail)
        hops -= 1
    return list(trail)


def shortest_route(snapshot: Snapshot, start: str, end: str) -> list[Link] | None:
    """The fewest links that join two nodes, whichever way each points, in order from `start`."""
    trails: list[dict[str, Link | None]] = [{start: None}, {end: None}]
    frontiers = [[start], [end]]
    meeting = start if start == end else None
    while meeting is None:
        side = 1 if len(frontiers[1]) < len(frontiers[0]) else 0  # widen the smaller one
        frontiers[side] = _spread(snapshot, frontiers[side], trails[side])
        if not frontiers[side]:
            return None
        meeting = next((met for met in frontiers[side] if met in trails[1 - side]), None)
    return [*reversed(list(_back(trails[0], meeting))), *_back(trails[1], meeting)]


def _spread(snapshot: Snapshot, frontier: list[str], trail: dict[str, Link | None]) -> list[str]:
    """Go one link further either way. Returns the new nodes, and adds them to `trail`."""
    outward = snapshot.links(sources=frontier)
    existing = set(snapshot.ids(Filter(ids={link.to for link in outward})))
    steps = [(link.to, link) for link in outward if link.to in existing]
    steps += [(link.source, link) for link in snapshot.links(targets=frontier)]
    reached = []
    for node_id, link in steps:
        if node_id not in trail:
            trail[node_id] = link
            reached.append(node_id)
    return reached


def _back(trail: dict[str, Link | None], node_id: str) -> Iterator[Link]:
    """The links that lead from a node back to where the trail began."""
    while link := trail[node_id]:
        yield link
        node_id = link.other_end(node_id)


def _rooting_links(
    snapshot: Snapshot, ids: Collection[str], stop: Collection[str] = (), hops: int = -1
) -> Iterator[Link]:
    """The rooting links that lead up from these nodes, as far as `stop` or for `hops` steps."""
    seen = {*ids, *stop}
    frontier = set(ids).difference(stop)
    while frontier and hops:
        links = snapshot.links(snapshot.config.words.rooting, sources=frontier)
        yield from links
        frontier = {link.to for link in links} - seen
        seen |= frontier
        hops -= 1
