"""Asking the graph with a pattern."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Any, Unpack

from knoten.console.command import Command
from knoten.console.invocation import Invocation
from knoten.console.terminal import print_warnings, warn
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.features.queries.patterns.gql import parse_gql
from knoten.features.queries.patterns.graph_view import GraphView
from knoten.features.queries.patterns.matcher import Matcher
from knoten.features.queries.patterns.rows import rows
from knoten.features.queries.query_options import QUERY_FLAGS, ROWS_SHOWN, row_lines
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
    pattern = parse_gql(query)
    world = GraphView(call.read(**scope))
    matcher = Matcher(pattern, world, call.workspace.query_seconds(timeout))
    # One row beyond the limit tells whether there are more.
    found = list(itertools.islice(rows(pattern, matcher), limit and limit + 1))
    names = [column.name for column in pattern.columns]
    shown = [dict(zip(names, row, strict=True)) for row in found[:limit]]
    warnings = list(world.warnings())
    if not found:
        warnings += matcher.hopeless()
    return Matched(names, shown, len(shown) < len(found), warnings)


def _run(invocation: Invocation, query: str, format: str, everything: bool, **options: Any) -> None:
    limit: int | None = DEFAULT_LIMIT if invocation.as_json else ROWS_SHOWN
    if everything or format == "csv":
        limit = None
    result = match.run(invocation.workspace, query, limit=limit, **options)
    invocation.report(result, lambda found: row_lines(found.columns, found.rows, format))
    print_warnings(result.warnings)
    if result.truncated:
        warn(f"there are more than {limit:,} rows; --all lists them")


COMMAND = Command(
    match,
    help="Ask with a pattern: MATCH (a:finding)-->(b) WHERE ... RETURN a.id, b.status; - is stdin.",
    flags=QUERY_FLAGS,
    omit=["limit"],
    run=_run,
)
