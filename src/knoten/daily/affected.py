"""If this claim falls, what falls with it?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.doubt import chain_along, challengers, grounds_of
from knoten.analysis.grounds import Fall, Trail
from knoten.analysis.runs import Run, as_run, inherited_code
from knoten.console.command import Command
from knoten.console.flags import HISTORY, capped
from knoten.console.prose import badge, counted, route, table
from knoten.console.run_prose import standing
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.model.node import Link
from knoten.model.snapshot import Filter

_ROWS = 50


@dataclass
class AffectedNode:
    id: str
    status: str
    verdict: str
    title: str
    distance: int
    route: list[str]
    """From this node to the one asked about. A long route is cut short before its last id."""
    relations: list[str]
    challenged: bool
    run: Run | None = None


@dataclass
class Affected(Report):
    id: str
    affected: list[AffectedNode]
    total: int
    retracted: bool
    """Whether it is so already."""
    fallen: bool
    note: str | None = None


@operation("affected")
def affected(
    call: Call, node: str, *, limit: int | None = None, **scope: Unpack[Scope]
) -> Affected:
    """What would be in question if this node were retracted, nearest first."""
    check_limit(limit)
    snapshot = call.read(about=[node], **scope)
    words = snapshot.config.words
    asked = snapshot.require(node)
    fall = Fall(asked.id, words.status.retracted)
    grounds = grounds_of(snapshot, kinds=[fall.kind], towards=fall.id)
    trail = grounds.spread(then=fall)
    chosen = trail.keys() if snapshot.whole is snapshot else {*snapshot.ids(Filter(trail))}
    standing = chosen - grounds.fallen.keys()
    distances, nearest = {fall.id: 0}, list[tuple[int, str]]()
    for key, (_, link) in trail.items():
        distances[key] = distances[link.other_end(key)] + 1
        if limit and len(nearest) >= limit and distances[key] > nearest[-1][0]:
            break
        nearest += [(distances[key], key)] * (key in standing)
    shown = [key for _, key in sorted(nearest)[:limit]]
    heads = {head.id: head for head in snapshot.heads(Filter(ids=shown))}
    rows = []
    for head in map(heads.__getitem__, shown):
        chain = chain_along(words, head.id, _way_back(trail, head.id), fall, distances[head.id])
        rows.append(
            AffectedNode(
                *(head.id, head.status, words.verdict(head.status), head.title),
                *(chain.distance, chain.route, chain.relations),
                head.id in challengers(snapshot),
                as_run(snapshot, head.id, head.status),
            )
        )
    kinds, note = grounds.fallen.get(fall.id, []), inherited_code(snapshot, fall.id, asked.status)
    return Affected(fall.id, rows, len(standing), fall.kind in kinds, bool(kinds), note)


def _way_back(trail: Trail, node_id: str) -> Iterator[Link]:
    while node_id in trail:
        yield (link := trail[node_id][1])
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
    flags={**HISTORY, "limit": capped(_ROWS, f"List more than the nearest {_ROWS}.")},
)
