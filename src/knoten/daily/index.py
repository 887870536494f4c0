"""The graph as a list, one row for each node."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from knoten.analysis.compression import general_ids
from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.analysis.loops.runs import Run, as_run
from knoten.console.command import Command, Flag, UsageError
from knoten.console.flags import SEMANTIC
from knoten.console.prose import TITLE_WIDTH, badge, table
from knoten.console.run_prose import standing
from knoten.console.terminal import warn
from knoten.engine.arguments import Words, check_limit, several
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput, suggest
from knoten.model.config import Config
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.markdown import one_line
from knoten.text.tags import comma_warnings
from knoten.text.values import Value, as_text

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation
    from knoten.daily.listing.sorting import Sorted

DEFAULT_LIMIT = 1000
_VALUE_WIDTH = 40


@dataclass
class IndexRow:
    id: str
    type: str
    verdict: str
    """Its status as a badge shows it. For a general node it is `rule`, whatever the status."""
    tags: list[str]
    title: str
    status: str
    in_question: bool
    retracted: bool
    challenged: bool
    run: Run | None = None
    results: dict[str, Value] | None = None
    sort_value: Value = None
    """Its value of the name that the rows are sorted by."""


@dataclass
class IndexResult(Report):
    total: int
    hidden: int
    """How many superseded nodes were left out."""
    truncated: bool
    nodes: list[IndexRow]
    declared_tags: list[str]
    note: str | None = None
    sorted_by: str | None = None


@operation("index")
def index(
    call: Call,
    *,
    query: str | None = None,
    tags: Words = (),
    statuses: Words = (),
    types: Words = (),
    where: Mapping[str, Words | float] | Words | None = None,
    sort: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int | None = DEFAULT_LIMIT,
    all: bool = False,
    with_results: bool = False,
    **scope: Unpack[Scope],
) -> IndexResult:
    """List nodes, general ones first. A node must pass every filter, by any one of its values.

    `where` is conditions such as `["cause=no_signal", "loss<0.5"]`, or the same as a mapping:
    `{"cause": "no_signal", "loss<": 0.5}`. Every comparison must hold. `sort` is `NAME`, `NAME:asc`
    or `NAME:desc`. `since` and `until` include their day. Superseded nodes are left out unless
    `all` or a status is given. A `limit` of None lists every match.
    """
    check_limit(limit)
    snapshot = call.read(**scope)
    ranked = None if query is None else [match.id for match in snapshot.search(query)]
    passing, notes = _passing_where(snapshot, ranked, where)
    matching = Filter(
        ids=passing,
        types=several(types) or None,
        statuses=several(statuses) or None,
        tags=several(tags) or None,
        since=_checked_date(since),
        until=_checked_date(until),
    )
    hidden = 0
    if not (all or statuses):
        superseded = snapshot.config.words.status.superseded
        hidden = snapshot.count(matching._replace(statuses=[superseded]))
        matching = matching._replace(except_status=superseded)
    general = set(general_ids(snapshot))
    ids = _in_order(snapshot.ids(matching), ranked, general)
    order = None if sort is None else _sorted(snapshot, ids, sort)
    rows = _rows(snapshot, (order.ids if order else ids)[:limit], general, with_results)
    if order:
        for row in rows:
            row.sort_value = order.values.get(row.id)
        if order.note and order.note not in notes:
            notes.append(order.note)
    notes += comma_warnings(several(tags))
    notes += [*_undeclared_words(matching, snapshot.config), *_omissions(ids, rows, hidden, query)]
    return IndexResult(
        total=len(ids),
        hidden=hidden,
        truncated=len(rows) < len(ids),
        nodes=rows,
        declared_tags=snapshot.config.tags,
        note=" ".join(notes) or None,
        sorted_by=order.name if order else None,
    )


def _passing_where(
    snapshot: Snapshot, ids: list[str] | None, where: Mapping[str, Words | float] | Words | None
) -> tuple[Collection[str] | None, list[str]]:
    """Those of the ids that pass every condition, and notes. None stands for all nodes."""
    if not where:
        return ids, []
    from knoten.daily.listing.conditions import passing

    passed, notes = passing(snapshot, where)
    return passed if ids is None else passed.intersection(ids), notes


def _sorted(snapshot: Snapshot, ids: list[str], sort: str) -> Sorted:
    from knoten.daily.listing.sorting import sorted_by

    return sorted_by(snapshot, ids, sort)


def _checked_date(text: str | None) -> str | None:
    if text is None or re.fullmatch(r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?", text):
        return text
    raise InvalidInput(f"'{text}' is not a date", hint="Write YYYY-MM-DD, YYYY-MM or YYYY.")


def _in_order(ids: list[str], ranked: list[str] | None, general: set[str]) -> list[str]:
    """The ids with the general nodes first, and otherwise as the search ranked them."""
    if ranked is not None:
        matching = set(ids)
        ids = [node_id for node_id in ranked if node_id in matching]
    if general:
        ids = sorted(ids, key=lambda node_id: node_id not in general)
    return ids


def _rows(
    snapshot: Snapshot, ids: list[str], general: set[str], with_results: bool
) -> list[IndexRow]:
    words = snapshot.config.words
    heads = {head.id: head for head in snapshot.heads(Filter(ids=ids))}
    ids_in_question, retracted_ids = in_question(snapshot), retracted(snapshot)
    challenged_ids = challengers(snapshot)
    results = {}
    if with_results:
        results = {node.id: node.results for node in snapshot.nodes(Filter(ids))}
    return [
        IndexRow(
            head.id,
            head.type,
            "rule" if head.id in general else words.verdict(head.status),
            head.tags,
            head.title,
            head.status,
            head.id in ids_in_question,
            head.id in retracted_ids,
            head.id in challenged_ids,
            as_run(snapshot, head.id, head.status),
            results.get(head.id),
        )
        for head in [heads[node_id] for node_id in ids]
    ]


def _undeclared_words(asked: Filter, config: Config) -> Iterator[str]:
    """A note on each tag, status or type that was asked for, but that the graph lacks."""
    statuses = [*config.statuses, *config.words.meaning] if config.statuses else []
    for kind, given, known in (
        ("tag", asked.tags, config.tags),
        ("status", asked.statuses, statuses),
        ("type", asked.types, config.node_types),
    ):
        for word in given or ():
            if known and word not in known:
                yield f"The graph declares no {kind} '{word}'. {suggest(word, known)}"


def _omissions(
    ids: list[str], rows: list[IndexRow], hidden: int, query: str | None
) -> Iterator[str]:
    """Notes on what the rows may lack. `ids` are all the nodes that match."""
    if len(rows) < len(ids):
        yield f"{len(ids) - len(rows)} more: narrow the list, or use --limit {len(ids)}."
    if hidden:
        yield f"{hidden} superseded left out; --all shows them."
    if query is not None and not ids:
        yield "A miss proves nothing: it may have been tried in other words."


def _prose(result: IndexResult) -> Iterator[str]:
    rows = [[row.id, badge(row), _description(row)] for row in result.nodes]
    if result.sorted_by and any(_lacks_its_value(row, result.sorted_by) for row in result.nodes):
        for cells, row in zip(rows, result.nodes, strict=True):
            cells.insert(2, _sort_cell(row, result.sorted_by))
    yield from table(rows)
    if not result.nodes:
        yield "No node matches."
    if result.note:
        yield result.note


def _lacks_its_value(row: IndexRow, name: str) -> bool:
    """Whether a row has a value to sort by that its line omits. A run's line has its metric."""
    is_metric = row.run is not None and row.run.metric == name.removeprefix("results.")
    return row.sort_value is not None and not is_metric


def _sort_cell(row: IndexRow, name: str) -> str:
    value = one_line(as_text(row.sort_value), _VALUE_WIDTH)
    return f"{one_line(name)} {value}" if value else ""


def _description(row: IndexRow) -> str:
    text = one_line(row.title, TITLE_WIDTH)
    if row.tags:
        text = f"[{','.join(row.tags)}] {text}"
    if row.run:
        text += f"  ({standing(row.run)})"
    return text


def _id_lines(result: IndexResult) -> list[str]:
    if result.note and not result.nodes:
        warn(result.note)
    return [row.id for row in result.nodes]


def _csv_lines(result: IndexResult) -> Iterator[str]:
    from knoten.daily.listing.csv_table import csv_lines

    if result.note:
        warn(result.note)
    return csv_lines(result.nodes)


def _checked_conditions(invocation: Invocation, texts: Sequence[str]) -> Sequence[str]:
    """The conditions as they were typed. A malformed one is a slip of usage, with its exit code."""
    if not texts:
        return texts
    from knoten.daily.listing.conditions import conditions_of

    try:
        conditions_of(texts)
    except InvalidInput as error:
        raise UsageError(f"--where: {error.message}. {error.hint or ''}".strip()) from None
    return texts


def _run(invocation: Invocation, limit: int | None, ids: bool, style: str, **filters: Any) -> None:
    as_csv = style == "csv"
    if not limit:
        limit = None if ids or as_csv else DEFAULT_LIMIT
    result = index.run(invocation.workspace, limit=limit, with_results=as_csv, **filters)
    if ids:
        invocation.report(result, _id_lines)
    else:
        invocation.report(result, _csv_lines if as_csv else _prose)


COMMAND = Command(
    index,
    help="List the graph, one line for each node. Repeat a filter to allow several values.",
    examples=["--status dead --tag construction", "--where 'length<9000' --sort length"],
    flags={
        "query": Flag("Only nodes that share a word with this, best first."),
        "tags": Flag("Only nodes with this tag.", spelling="--tag"),
        "statuses": Flag("Only this status.", spelling="--status"),
        "types": Flag("Only this type.", spelling="--type"),
        "where": Flag(
            "KEY is a key, a result or a parameter, and may be dotted. "
            "In quotes, <, >, <=, >= and != compare: 'loss<0.5'.",
            "KEY=VALUE",
            kind=Sequence[str],
            convert=_checked_conditions,
        ),
        "sort": Flag("By a result or a parameter; a metric's best first.", "NAME[:asc|desc]"),
        "since": Flag("Created or updated on this day or later.", "DATE"),
        "until": Flag("Last created or updated on this day or earlier.", "DATE"),
        "limit": Flag(
            f"Rows to show. The default is {DEFAULT_LIMIT}.", "N", default=None, at_least=0
        ),
        "all": Flag("Include superseded nodes."),
        "ids": Flag("Print every matching id and nothing else.", kind=bool),
        "style": Flag(
            "CSV has every match, with its results as columns.",
            spelling="--format",
            choices=["text", "csv"],
            default="text",
        ),
        "semantic": SEMANTIC,
    },
    omit=["with_results"],
    run=_run,
)
