"""The graph as the patterns of the verb `query` see it: in khive's shapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from knoten.features.entities.events import read_events
from knoten.features.entities.records import LINKS, Edge, Records
from knoten.features.entities.rows import Json
from knoten.features.entities.substrates import EDGE, EVENT
from knoten.features.queries.patterns.graph_view import GraphView, Path
from knoten.model.entity_text import LOCAL
from knoten.model.node import Link
from knoten.model.snapshot import Snapshot
from knoten.text.values import Value, as_text, lookup

WHOLE_NODE = (
    "id",
    "namespace",
    "kind",
    "entity_type",
    "name",
    "properties",
    "created_at",
    "updated_at",
)
"""The columns that a pattern returns for a whole node."""

_SHAPE_KEYS = {*WHOLE_NODE, "node"}
_TIMES = ("created_at", "updated_at")
_EDGE_KEYS = {
    "id": "id",
    "source": "source_id",
    "target": "target_id",
    "source_id": "source_id",
    "target_id": "target_id",
}
"""For each field of an edge that a pattern may read, its key in the edge's shape."""


def in_namespace(snapshot: Snapshot, ids: list[str], namespace: str) -> list[str]:
    namespaces = dict(snapshot.field_values("namespace"))
    return [key for key in ids if (as_text(namespaces.get(key)) or LOCAL) == namespace]


class EntityWorld(GraphView):
    """A world whose ids are UUIDs, and where the labels `edge` and `event` make nodes of those."""

    def __init__(self, records: Records) -> None:
        super().__init__(records.snapshot)
        self._records = records
        self._edges_and_events: dict[str, Json] = {}
        self._remarks: list[Link] = []

    def has(self, node_id: str) -> bool:
        return node_id in self._edges_and_events or super().has(node_id)

    def links(self, node_id: str, *, outward: bool) -> Sequence[Link]:
        remarks = (
            link for link in self._remarks if node_id == (link.source if outward else link.to)
        )
        return [*super().links(node_id, outward=outward), *remarks]

    def everything(self) -> list[str]:
        return self._in_namespace(super().everything())

    def with_id(self, text: str) -> list[str]:
        return list(filter(self.has, [text.lower(), *self.snapshot.with_uuid(text)]))

    def labelled(self, label: str) -> list[str]:
        if label in (EDGE, EVENT):
            return self._add_as_nodes(label)
        types = [kind.type for kind in self.config.kinds.values() if kind.name == label.lower()]
        return self._in_namespace(super().labelled(types[0] if types else label))

    def of_node(self, path: tuple[str, ...]) -> Callable[[str], Value]:
        read_from_node = super().of_node(path)
        key = path[0] if path else None

        def read(node_id: str) -> Value:
            if node_id in self._edges_and_events:
                shape = self._edges_and_events[node_id]
            elif key in _SHAPE_KEYS:
                shape = self._records.shape(self.node(node_id))
            else:
                return read_from_node(node_id)
            value = lookup(shape, path)
            if value and key in _TIMES:
                return round(
                    datetime.fromisoformat(as_text(value)).timestamp() * 1e6
                )  # microseconds
            return value

        return read

    def of_links(self, path: tuple[str, ...]) -> Callable[[Path], Value]:
        if len(path) != 1 or path[0] not in _EDGE_KEYS:
            return super().of_links(path)

        def read(link: Link) -> Any:
            edge = Edge(self.node(link.source), (*LINKS, 0), link.rel, link.to, self.written(link))
            return self._records.shape(edge)[_EDGE_KEYS[path[0]]]

        return lambda links: read(links[0]) if len(links) == 1 else list(map(read, links))

    def written(self, link: Link) -> dict[str, Any]:
        edges = self._records.written_in(self.node(link.source))
        return next(edge.raw for edge in edges if (edge.rel, edge.to) == (link.rel, link.to))

    def _add_as_nodes(self, label: str) -> list[str]:
        """Makes nodes of the namespace's edges or of its events, and gives their ids."""
        records = self._records
        edges = records.live(records.every_edge())
        if label == EDGE:
            shapes = [records.shape(edge) for edge in edges if records.is_in_namespace(edge)]
        else:
            events = read_events(records.snapshot)
            shapes = [event for event in events if event.get("namespace") == records.namespace]
        found = {shape["id"]: {"kind": label, **shape} for shape in shapes}
        self._edges_and_events |= found
        self._remarks = [
            Link(edge.holder.id, edge.rel, edge.to) for edge in edges if not edge.leads_to_a_node
        ]
        return list(found)

    def _in_namespace(self, ids: list[str]) -> list[str]:
        return in_namespace(self.snapshot, ids, self._records.namespace)
