"""Valid time: when a node or a link held in the world, whenever that was recorded."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from knoten.errors import InvalidInput, NotFound
from knoten.model.node import Node
from knoten.model.patched import PatchedSnapshot
from knoten.model.snapshot import Delta, Filter, Snapshot
from knoten.text.values import Value, as_text

FROM, TO = BOUNDS = ("valid_from", "valid_to")


def instant(value: Value) -> datetime:
    """Parse a date or time. A year, month or day means its start, and no zone means UTC."""
    text = as_text(value).strip()
    padded = f"{text}-01-01"[:10] if re.fullmatch(r"\d{4}(-\d\d)?", text) else text
    try:
        time = datetime.fromisoformat(padded)
    except ValueError:
        raise InvalidInput(f"'{text}' is not a date", hint="Write YYYY-MM-DD.") from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def interval(holder: Mapping[str, Value]) -> tuple[datetime | None, datetime | None]:
    """The start and end of the time in which a node's fields, or a link, say that it held."""
    start, end = (instant(holder[key]) if as_text(holder.get(key)) else None for key in BOUNDS)
    if start and end and end < start:
        raise InvalidInput(f"{TO} {as_text(holder[TO])} is before {FROM} {as_text(holder[FROM])}")
    return start, end


class ValidAt(PatchedSnapshot):
    """A snapshot without the nodes and links that did not hold at a time."""

    def __init__(self, base: Snapshot, when: str) -> None:
        self._when, self._time = when, instant(when)
        whole = base.whole  # a link may lead out of the nodes that `base` lists
        self._absent = self._nodes_that_did_not_hold(whole)
        trimmed = Filter(ids=self._nodes_that_lose_links(whole))
        nodes: dict[str, Node | None] = {
            node.id: self._with_links_that_held(node) for node in whole.nodes(trimmed)
        }
        super().__init__(base, nodes | dict.fromkeys(self._absent))
        self._listed = {node_id: self._changed[node_id] for node_id in base.ids(trimmed)}

    def candidates(self, name: str) -> list[str]:
        """The ids that a name could mean, of the nodes that held."""
        return [node_id for node_id in self.base.candidates(name) if node_id not in self._absent]

    def require(self, name: str) -> Node:
        if node_id := self.identify(name):
            found = self.base.require(node_id)
            return self.node(node_id) or found
        if self.base.candidates(name):
            raise NotFound(f"'{name}' did not hold at {self._when}")
        return super().require(name)

    def recall(self, name: str) -> tuple[Any, Delta] | None:
        # An earlier answer can be brought up to date only for changes to the listed nodes.
        return super().recall(name) if self.base.whole is self.base else None

    def _nodes_that_did_not_hold(self, whole: Snapshot) -> set[str]:
        bounded = {node_id for bound in BOUNDS for node_id in whole.ids(Filter(field=bound))}
        return {
            node.id for node in whole.nodes(Filter(ids=bounded)) if not self._holds(node.fields)
        }

    def _nodes_that_lose_links(self, whole: Snapshot) -> set[str]:
        """The nodes with a link that did not hold, or that leads to a node that did not."""
        ids = {link.source for link in whole.links(targets=self._absent)}
        for node_id, links in whole.field_values("links"):
            if isinstance(links, list) and not all(map(self._holds, links)):
                ids.add(node_id)
        return ids

    def _with_links_that_held(self, node: Node) -> Node:
        links = zip(node.listed("links"), node.links, strict=True)
        return node.with_fields(
            links=[raw for raw, link in links if self._holds(raw) and link.to not in self._absent]
        )

    def _holds(self, holder: Value) -> bool:
        """Whether a node or link held. A malformed interval holds, and `validate` reports it."""
        if not isinstance(holder, dict) or holder.keys().isdisjoint(BOUNDS):
            return True
        try:
            start, end = interval(holder)
        except InvalidInput:
            return True
        return (start is None or start <= self._time) and (end is None or self._time < end)
