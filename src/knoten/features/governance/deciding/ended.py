"""A state of the graph without the links that have ended, for policies with `skip_ended`."""

from __future__ import annotations

from datetime import datetime

from knoten.errors import InvalidInput
from knoten.features.governance.deciding.facts import State
from knoten.model.node import Node
from knoten.model.patched import PatchedSnapshot
from knoten.model.snapshot import Filter
from knoten.model.validity import TO, interval
from knoten.text.values import Value


def without_ended_links(state: State, now: datetime) -> State:
    """The state without each link whose `valid_to` has come, or that of a node at either end.

    A link that has yet to begin stays, or a date in the future would get round a policy.
    """
    snapshot = state.snapshot
    ended = {node.id for node in snapshot.nodes(Filter(field=TO)) if _has_ended(node.fields, now)}
    sources = ended | {link.source for link in snapshot.links(targets=ended)}
    for node_id, links in snapshot.field_values("links"):
        if isinstance(links, list) and any(_has_ended(link, now) for link in links):
            sources.add(node_id)
    nodes: dict[str, Node | None] = {}
    laid = dict(state.laid)
    for node in snapshot.nodes(Filter(sources)):
        written = node.listed("links")
        kept = [
            position
            for position, link in enumerate(node.links)
            if ended.isdisjoint([node.id, link.to]) and not _has_ended(written[position], now)
        ]
        nodes[node.id] = node.with_fields(links=[written[position] for position in kept])
        if node.path:  # another seal, so that the facts about it are loaded again
            laid[node.path] = f"{laid.get(node.path) or state.seals.get(node.path)} {kept}"
    return State(PatchedSnapshot(snapshot, nodes), state.seals, laid)


def _has_ended(fields: Value, now: datetime) -> bool:
    """Whether the `valid_to` of a node or a link has come. Not if its interval is malformed."""
    if not isinstance(fields, dict) or TO not in fields:
        return False
    try:
        end = interval(fields)[1]
    except InvalidInput:
        return False
    return end is not None and end <= now
