"""If this claim falls, what falls with it?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.chains import chain_along
from knoten.analysis.doubt import challengers, grounds_of
from knoten.analysis.grounds import Fall, Trail
from knoten.analysis.loops.runs import Run, as_run, inherited_code
from knoten.console.command import Command
from knoten.console.flags import HISTORY, capped
from knoten.console.prose import badge, counted, route, table
from knoten.console.run_prose import standing
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.model.node import Link
from knoten.model.snapshot import Filter, Snapshot

_ROWS = 50


@dataclass
class AffectedNode:
    id: str
    status: str
    verdict: str
    title: str
    distance: int
    route: list[str]
    """The ids from this node to the one asked about. A long route is cut before its last id."""
    relations: list[str]
    challenged: bool
    run: Run | None = None


@dataclass
class Affected(Report):
    id: str
    affected: list[AffectedNode]
    total: int
    retracted: bool
    """Whether the node is retracted already."""
    fallen: bool
    """Whether it has fallen already, in any way."""
    note: str | None = None


@operation("affected")
def affected(
    call: Call, node: str, *, limit: int | None = None, **scope: Unpack[Scope]
) -> Affected:
    """What would be in question if this node were retracted, nearest first."""
    check_limit(limit)
    snapshot = call.read(about=[node], **scope)
    asked = snapshot.require(node)
    fall = Fall(asked.id, snapshot.config.words.status.retracted)
    grounds = grounds_of(snapshot, kinds=[fall.kind], towards=fall.id)
    trail = grounds.spread(then=fall)
    in_scope = trail.keys() if snapshot.whole is snapshot else set(snapshot.ids(Filter(trail)))
    still_standing = in_scope - grounds.fallen.keys()
    nearest = _nearest(trail, fall, still_standing, limit)
    actual_falls = grounds.fallen.get(fall.id, [])
    return Affected(
        id=fall.id,
        affected=list(_rows(snapshot, trail, fall, nearest)),
        total=len(still_standing),
        retracted=fall.kind in actual_falls,
        fallen=bool(actual_falls),
        note=inherited_code(snapshot, fall.id, asked.status),
    )


def _nearest(trail: Trail, fall: Fall, wanted: set[str], limit: int | None) -> dict[str, int]:
    """The wanted nodes that are nearest to the fall, in order, each with its distance."""
    distances = {fall.id: 0}
    found: list[tuple[int, str]] = []
    for node_id, (_, link) in trail.items():
        distance = distances[link.other_end(node_id)] + 1
        distances[node_id] = distance
        if limit and len(found) >= limit and distance > found[-1][0]:
            break  # the trail is in order of distance, so no nearer node is left
        if node_id in wanted:
            found.append((distance, node_id))
    return {node_id: distance for distance, node_id in sorted(found)[:limit]}


def _rows(
    snapshot: Snapshot, trail: Trail, fall: Fall, distances: dict[str, int]
) -> Iterator[AffectedNode]:
    words = snapshot.config.words
    heads = {head.id: head for head in snapshot.heads(Filter(ids=distances))}
    for node_id, distance in distances.items():
        head = heads[node_id]
        chain = chain_along(words, node_id, _links_to_fall(trail, node_id), fall, distance)
        yield AffectedNode(
            id=node_id,
            status=head.status,
            verdict=words.verdict(head.status),
            title=head.title,
            distance=chain.distance,
            route=chain.route,
            relations=chain.relations,
            challenged=node_id in challengers(snapshot),
            run=as_run(snapshot, node_id, head.status),
        )


def _links_to_fall(trail: Trail, node_id: str) -> Iterator[Link]:
    while node_id in trail:
        _, link = trail[node_id]
        yield link
        node_id = link.other_end(node_id)


def _prose(result: Affected) -> Iterator[str]:
    nodes = counted(result.total, "node")
    if not result.total:
        yield f"Nothing that stands rests on {result.id}."
    elif result.retracted:
        yield f"{result.id} is retracted, which puts {nodes} in question:"
    elif result.fallen:
        yield f"{result.id} is dead already. A retraction would reach {nodes}:"
    else:
        yield f"If {result.id} were retracted, {nodes} would be in question:"
    rows = [
        (row.id, badge(row), route(row.route, row.relations), standing(row.run) if row.run else "")
        for row in result.affected
    ]
    yield from table(rows, "  ")
    if more := result.total - len(rows):
        yield f"  … and {more} more; --all lists them"
    if result.note:
        yield result.note


COMMAND = Command(
    affected,
    _prose,
    help="What would be in question if NODE were retracted, nearest first, each with its route.",
    examples=["exp-uncross"],
    flags={**HISTORY, "limit": capped(_ROWS, f"List more than the nearest {_ROWS}.")},
)
