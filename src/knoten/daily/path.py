"""How did we get from one node to another?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.lineage import shortest_route
from knoten.console.command import Command
from knoten.console.flags import NODE
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report


@dataclass
class Hop:
    node: str
    via: str | None = None
    """The relation that led here, after `←` if it was followed against its direction."""


@dataclass
class Route(Report):
    """A chain of links. Its `path` is None if nothing joins the two nodes."""

    path: list[Hop] | None
    hops: int | None = None
    note: str | None = None


@operation("path")
def path(call: Call, a: str, b: str, **scope: Unpack[Scope]) -> Route:
    """The shortest chain of links between two nodes, whichever way each link points."""
    snapshot = call.read(about=[a, b], **scope)
    start, end = snapshot.require(a).id, snapshot.require(b).id
    links = shortest_route(snapshot, start, end)
    if links is None:
        return Route(None, note=f"No chain of links joins {start} and {end}.")
    hops = [Hop(start)]
    for link in links:
        here = hops[-1].node
        hops.append(Hop(link.other_end(here), link.rel if link.source == here else f"←{link.rel}"))
    return Route(hops, len(links))


def _prose(route: Route) -> Iterator[str]:
    for hop in route.path or []:
        yield f"  {hop.via} {hop.node}" if hop.via else hop.node
    if route.note:
        yield route.note


COMMAND = Command(
    path,
    _prose,
    help="The shortest chain of links from A to B. A link followed backwards is marked ←.",
    flags={"a": NODE, "b": NODE},
)
