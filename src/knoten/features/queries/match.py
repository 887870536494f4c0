"""Asking the graph with a pattern."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Unpack

from knoten.engine.arguments import check_limit
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.features.queries.patterns.gql import parse_gql
from knoten.features.queries.patterns.matcher import Matcher
from knoten.features.queries.patterns.rows import rows
from knoten.features.queries.patterns.world import World
from knoten.text.values import Value

DEFAULT_LIMIT = 10_000


@dataclass
class Matched(Report):
    columns: list[str]
    rows: list[dict[str, Value]]
    truncated: bool
    warnings: list[str]


@operation("match")
def match(
    call: Call,
    query: str,
    *,
    limit: int | None = DEFAULT_LIMIT,
    timeout: float | None = None,
    **scope: Unpack[Scope],
) -> Matched:
    """The rows of `MATCH (a:type)-[:relation]->(b) WHERE … RETURN …`, within `timeout` seconds."""
    check_limit(limit)
    pattern, world = parse_gql(query), World(call.read(**scope))
    matcher = Matcher(pattern, world, call.workspace.query_seconds(timeout))
    found = list(itertools.islice(rows(pattern, matcher), limit and limit + 1))
    names = [column.name for column in pattern.columns]
    shown = [dict(zip(names, row, strict=True)) for row in found[:limit]]
    warnings = [*world.remarks(), *([] if found else matcher.hopeless())]
    return Matched(names, shown, len(shown) < len(found), warnings)
