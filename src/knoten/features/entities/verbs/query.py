"""The verb `query`: patterns and SPARQL, answered in khive's shapes."""

from __future__ import annotations

import itertools
import json
from collections.abc import Sequence
from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.pattern_world import WHOLE_NODE, EntityWorld, in_namespace
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Viewpoint
from knoten.features.mounts.union import Part, Union
from knoten.features.queries.patterns.gql import parse_gql
from knoten.features.queries.patterns.matcher import Matcher
from knoten.features.queries.patterns.rows import rows
from knoten.features.queries.patterns.short_sparql import parse_short_sparql
from knoten.features.queries.patterns.syntax import Column, Field, Pattern
from knoten.features.queries.rdf.paging import is_sparql, with_offset
from knoten.features.queries.sparql import sparql_on
from knoten.model.entity_text import LOCAL
from knoten.model.plain import plain
from knoten.model.snapshot import Snapshot
from knoten.text.values import Value

_USUAL_PAGE, _LARGEST_PAGE = 500, 10_000
_WHOLE_EDGE = ("id", "source", "target", "relation", "weight")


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
    size = _page_size(page_size, limit)
    if is_sparql(query):
        query, offset = with_offset(query)
        pattern = parse_short_sparql(query)
    else:
        pattern = parse_gql(query)
        offset = pattern.skip
    warnings: list[str] = []
    if pattern is None:  # SPARQL that no pattern can express
        found = sparql_on(call, _namespace_alone(call, **where), query, timeout).rows
    else:
        world = EntityWorld(Records(call, **where))
        _flatten_columns(pattern)
        matcher = Matcher(pattern, world, call.workspace.query_seconds(timeout))
        matches = itertools.islice(rows(pattern, matcher), size + 1)
        found = [_row(pattern.columns, values) for values in matches]
        if not found:
            warnings = matcher.hopeless()
    has_more = len(found) > size
    page: Json = {
        "rows": plain(found[:size]),
        "offset": offset,
        "page_size": size,
        "has_more": has_more,
        "truncated": has_more,
    }
    if has_more:
        page["next_offset"] = offset + size
    if warnings:
        page["warnings"] = warnings
    return page


def _page_size(page_size: int | None, limit: int | None) -> int:
    if page_size is not None and limit is not None:
        raise InvalidInput("give page_size or its old name limit, and not both")
    size = limit if page_size is None else page_size
    if size is None:
        return _USUAL_PAGE
    if not 1 <= size <= _LARGEST_PAGE:
        raise InvalidInput(f"page_size must be from 1 to {_LARGEST_PAGE}")
    return size


def _namespace_alone(call: Call, *, namespace: str = LOCAL, as_of: str | None = None) -> Snapshot:
    """A snapshot that lists the nodes of one namespace. Doubt still comes from all of them."""
    home = call.read_whole(as_of)
    ids = home.ids()
    chosen = in_namespace(home, ids, namespace)
    if len(chosen) == len(ids):
        return home
    return Union(home, [Part("", home, set(chosen))], f"the namespace {namespace!r}")


def _flatten_columns(pattern: Pattern) -> None:
    """Gives a pattern khive's columns: one for each part of a whole node or edge.

    A path of several links adds its depth and weight, which order the rows unless the query does.
    """
    is_grouped = pattern.distinct or any(column.aggregate for column in pattern.columns)
    pattern.columns = [part for column in pattern.columns for part in _parts(pattern, column)]
    path = next((step.variable for step in pattern.steps if step.hops), None)
    if path and not is_grouped:
        depth = Column("_depth", Field(path, ("depth",)))
        weight = Column("_total_weight", Field(path, ("weight",)))
        pattern.columns += [depth, weight]
        pattern.order = pattern.order or [(depth, False), (weight, True)]


def _parts(pattern: Pattern, column: Column) -> list[Column]:
    """The columns that stand for one: `a.name` is `a_name`, and `a` is `a_id`, `a_kind`, ..."""
    field = column.field
    if field is None or column.aggregate:
        return [column]
    if column.name != ".".join([field.variable, *field.path]):  # the query has named it
        return [column]
    whole = WHOLE_NODE if field.variable in pattern.labels else _WHOLE_EDGE
    paths = [field.path] if field.path else [(key,) for key in whole]
    return [Column("_".join([field.variable, *path]), field._replace(path=path)) for path in paths]


def _row(columns: list[Column], values: Sequence[Value]) -> Json:
    """A row by column name. As in khive, properties are given as JSON text."""
    row: Json = {}
    for column, value in zip(columns, values, strict=True):
        is_properties = column.name.endswith("_properties") and value is not None
        row[column.name] = json.dumps(value) if is_properties else value
    return row
