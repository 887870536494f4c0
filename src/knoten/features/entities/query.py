"""Patterns and SPARQL, answered in khive's shapes."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.events import EDGE, read_events
from knoten.features.entities.records import LINKS, Edge, Records
from knoten.features.entities.rows import Json, Viewpoint
from knoten.features.mounts.union import Part, Union
from knoten.features.queries.patterns.gql import parse_gql
from knoten.features.queries.patterns.matcher import Matcher
from knoten.features.queries.patterns.rows import rows
from knoten.features.queries.patterns.short_sparql import parse_short_sparql
from knoten.features.queries.patterns.syntax import Column, Field, Pattern
from knoten.features.queries.patterns.world import Path, World
from knoten.features.queries.rdf.paging import is_sparql, with_offset
from knoten.features.queries.sparql import answered
from knoten.model.node import Link
from knoten.model.plain import plain
from knoten.model.snapshot import Snapshot
from knoten.model.things import LOCAL, namespace_of
from knoten.text.values import Value, as_text, lookup

_USUAL_PAGE, _LARGEST_PAGE = 500, 10_000
_WHOLE_NODE = (
    "id",
    "namespace",
    "kind",
    "entity_type",
    "name",
    "properties",
    "created_at",
    "updated_at",
)
_WHOLE_EDGE = ("id", "source", "target", "relation", "weight")
_TIMES = ("created_at", "updated_at")
_OF_EDGES = {
    "id": "id",
    "source": "source_id",
    "target": "target_id",
    "source_id": "source_id",
    "target_id": "target_id",
}


@operation("query")
def query(
    call: Call,
    query: str,
    *,
    page_size: int | None = None,
    limit: int | None = None,
    timeout: float | None = None,
    **where: Unpack[Viewpoint],
) -> Json:
    """The rows of a MATCH pattern or of a SPARQL query, in pages that SKIP moves through."""
    if page_size is not None and limit is not None:
        raise InvalidInput("give page_size or its old name limit, and not both")
    size = next(each for each in (page_size, limit, _USUAL_PAGE) if each is not None)
    if not 1 <= size <= _LARGEST_PAGE:
        raise InvalidInput(f"page_size must be from 1 to {_LARGEST_PAGE}")
    if is_sparql(query):
        query, offset = with_offset(query)
        pattern = parse_short_sparql(query)
    else:
        pattern = parse_gql(query)
        offset = pattern.skip
    warnings: list[str] = []
    if pattern is None:
        found = answered(call, _namespace_alone(call, **where), query, timeout).rows
    else:
        world = _Substrates(Records(call, **where))
        matcher = Matcher(_flattened(pattern), world, call.workspace.query_seconds(timeout))
        shaped = (_row(pattern.columns, row) for row in rows(pattern, matcher))
        found = list(itertools.islice(shaped, size + 1))
        warnings = [] if found else matcher.hopeless()
    more = len(found) > size
    page = {
        "rows": plain(found[:size]),
        "offset": offset,
        "page_size": size,
        "has_more": more,
        "truncated": more,
    }
    return (
        page
        | ({"next_offset": offset + size} if more else {})
        | ({"warnings": warnings} if warnings else {})
    )


def _namespace_alone(call: Call, *, namespace: str = LOCAL, as_of: str | None = None) -> Snapshot:
    """A snapshot that lists the nodes of one namespace. Doubt still comes from all of them."""
    home = call.read_whole(as_of)
    ids = home.ids()
    chosen = _in_namespace(home, ids, namespace)
    if len(chosen) == len(ids):
        return home
    return Union(home, [Part("", home, set(chosen))], f"the namespace {namespace!r}")


def _in_namespace(snapshot: Snapshot, ids: list[str], namespace: str) -> list[str]:
    spaces = dict(snapshot.field_values("namespace"))
    return [key for key in ids if (as_text(spaces.get(key)) or LOCAL) == namespace]


def _flattened(pattern: Pattern) -> Pattern:
    """A column for each part of a whole node or edge, and two for a path of several links."""

    def parts(column: Column) -> Iterator[Column]:
        field = column.field
        if (
            field is None
            or column.aggregate
            or column.name != ".".join([field.variable, *field.path])
        ):
            yield column
            return
        whole = _WHOLE_NODE if field.variable in pattern.labels else _WHOLE_EDGE
        for path in [field.path] if field.path else [(key,) for key in whole]:
            yield Column("_".join([field.variable, *path]), field._replace(path=path))

    grouped = pattern.distinct or any(column.aggregate for column in pattern.columns)
    pattern.columns = [part for column in pattern.columns for part in parts(column)]
    if not grouped and (path := next((step.variable for step in pattern.steps if step.hops), None)):
        depth, weight = (
            Column("_depth", Field(path, ("depth",))),
            Column("_total_weight", Field(path, ("weight",))),
        )
        pattern.columns += [depth, weight]
        pattern.order = pattern.order or [(depth, False), (weight, True)]
    return pattern


def _row(columns: list[Column], values: Sequence[Value]) -> Json:
    return {
        column.name: json.dumps(value)
        if column.name.endswith("_properties") and value is not None
        else value
        for column, value in zip(columns, values, strict=True)
    }


class _Substrates(World):
    """Ids are UUIDs here, and the labels `edge` and `event` bring those in as nodes."""

    def __init__(self, records: Records) -> None:
        super().__init__(records.snapshot)
        self._records = records
        self._others: dict[str, Json] = {}
        self._remarks: list[Link] = []

    def has(self, node_id: str) -> bool:
        return node_id in self._others or super().has(node_id)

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
        records = self._records
        if label not in (EDGE, "event"):
            kinds = [kind.type for kind in self.config.kinds.values() if kind.name == label.lower()]
            return self._in_namespace(super().labelled(kinds[0] if kinds else label))
        edges = records.live(records.every_edge())
        if label == EDGE:
            shapes = [
                records.shape(e) for e in edges if namespace_of(e.holder) == records.namespace
            ]
        else:
            events = read_events(records.snapshot)
            shapes = [event for event in events if event.get("namespace") == records.namespace]
        found = {shape["id"]: {"kind": label, **shape} for shape in shapes}
        self._others |= found
        self._remarks = [Link(e.holder.id, e.rel, e.to) for e in edges if not e.leads_to_a_node]
        return list(found)

    def of_node(self, path: tuple[str, ...]) -> Callable[[str], Value]:
        plainly = super().of_node(path)

        def read(node_id: str) -> Value:
            if node_id not in self._others and (not path or path[0] not in (*_WHOLE_NODE, "node")):
                return plainly(node_id)
            value: Any = lookup(
                self._others.get(node_id) or self._records.shape(self.node(node_id)), path
            )
            return (
                round(datetime.fromisoformat(value).timestamp() * 1e6)
                if value and path[-1:] and path[0] in _TIMES
                else value
            )

        return read

    def of_links(self, path: tuple[str, ...]) -> Callable[[Path], Value]:
        if len(path) != 1 or path[0] not in _OF_EDGES:
            return super().of_links(path)

        def one(link: Link) -> Any:
            edge = Edge(self.node(link.source), (*LINKS, 0), link.rel, link.to, self.written(link))
            return self._records.shape(edge)[_OF_EDGES[path[0]]]

        return lambda links: one(links[0]) if len(links) == 1 else list(map(one, links))

    def written(self, link: Link) -> dict[str, Any]:
        edges = self._records.written_in(self.node(link.source))
        return next(edge.raw for edge in edges if (edge.rel, edge.to) == link[1:])

    def _in_namespace(self, ids: list[str]) -> list[str]:
        return _in_namespace(self.snapshot, ids, self._records.namespace)
