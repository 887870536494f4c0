"""The graph as a list, one row for each node."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.compression import general_ids
from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.analysis.runs import Run, as_run
from knoten.engine.arguments import Words, check_limit, several
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput, suggest
from knoten.model.config import Config
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import Spelled, Value, as_text, key_path, lookup, same, scalar

DEFAULT_LIMIT = 1000


@dataclass
class IndexRow:
    id: str
    type: str
    verdict: str
    """`rule` for a general node, whatever its status."""
    tags: list[str]
    title: str
    status: str
    in_question: bool
    retracted: bool
    challenged: bool
    run: Run | None = None
    results: dict[str, Value] | None = None


@dataclass
class IndexResult(Report):
    total: int
    hidden: int
    """Superseded nodes that were left out."""
    truncated: bool
    nodes: list[IndexRow]
    declared_tags: list[str]
    note: str | None = None


@operation("index")
def index(
    call: Call,
    *,
    query: str | None = None,
    tags: Words = (),
    statuses: Words = (),
    types: Words = (),
    where: Mapping[str, Words] | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int | None = DEFAULT_LIMIT,
    all: bool = False,
    with_results: bool = False,
    **scope: Unpack[Scope],
) -> IndexResult:
    """List nodes, general ones first. A node must pass every filter, by any one of its values.

    `where` maps dotted paths to values. `since` and `until` include their day. Superseded nodes
    are left out unless `all` or a status is given. A `limit` of None lists every match.
    """
    check_limit(limit)
    snapshot = call.read(**scope)
    words = snapshot.config.words
    ranked = None if query is None else [match.id for match in snapshot.search(query)]
    matching = Filter(
        ids=_narrowed(snapshot, ranked, where or {}),
        types=several(types) or None,
        statuses=several(statuses) or None,
        tags=several(tags) or None,
        since=_date(since),
        until=_date(until),
    )
    hidden = 0
    if not (all or statuses):
        hidden = snapshot.count(matching._replace(statuses=[words.status.superseded]))
        matching = matching._replace(except_status=words.status.superseded)
    ids = snapshot.ids(matching)
    if ranked is not None:
        ids = list(filter(set(ids).__contains__, ranked))
    general = set(general_ids(snapshot))
    shown = (sorted(ids, key=lambda node_id: node_id not in general) if general else ids)[:limit]
    heads = {head.id: head for head in snapshot.heads(Filter(ids=shown))}
    notes = list(_undeclared(matching, snapshot.config))
    if len(shown) < len(ids):
        notes.append(f"{len(ids) - len(shown)} more: narrow the list, or use --limit {len(ids)}.")
    if hidden:
        notes.append(f"{hidden} superseded left out; --all shows them.")
    if query is not None and not ids:
        notes.append("A miss proves nothing: it may have been tried in other words.")
    doubted, withdrawn = in_question(snapshot), retracted(snapshot)
    challenged = challengers(snapshot)
    results = {n.id: n.results for n in snapshot.nodes(Filter(shown))} if with_results else {}
    rows = [
        IndexRow(
            head.id,
            head.type,
            "rule" if head.id in general else words.verdict(head.status),
            head.tags,
            head.title,
            head.status,
            head.id in doubted,
            head.id in withdrawn,
            head.id in challenged,
            as_run(snapshot, head.id, head.status),
            results.get(head.id),
        )
        for head in map(heads.__getitem__, shown)
    ]
    truncated = len(shown) < len(ids)
    return IndexResult(
        len(ids), hidden, truncated, rows, snapshot.config.tags, " ".join(notes) or None
    )


def _narrowed(
    snapshot: Snapshot, ids: Collection[str] | None, where: Mapping[str, Words]
) -> Collection[str] | None:
    for dotted, wanted in where.items():
        having = set(_having(snapshot, dotted, several(wanted)))
        ids = having if ids is None else having.intersection(ids)
    return ids


def _having(snapshot: Snapshot, dotted: str, wanted: list[str]) -> Iterator[str]:
    for key in {dotted, dotted.partition(".")[0]}:
        for node_id, field in snapshot.field_values(key):
            value = lookup({key: field}, key_path({key: field}, dotted))
            if any(_equals(value, text, measured=key == "results") for text in wanted):
                yield node_id


def _equals(value: Value, text: str, *, measured: bool) -> bool:
    """As written, or by value. Outside results a final zero counts: version 1.10 is not 1.1."""
    if isinstance(value, list):
        return any(_equals(item, text, measured=measured) for item in value)
    if value is None or as_text(value) == text:
        return value is not None
    asked = scalar(text)
    labels = (
        isinstance(side, Spelled) and re.fullmatch(r"\d+\.\d+0", side.text)
        for side in (value, asked)
    )
    return same(value, asked) and (measured or not any(labels))


def _date(text: str | None) -> str | None:
    if text is None or re.fullmatch(r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?", text):
        return text
    raise InvalidInput(f"'{text}' is not a date", hint="Write YYYY-MM-DD, YYYY-MM or YYYY.")


def _undeclared(asked: Filter, config: Config) -> Iterator[str]:
    for kind, given, known in (
        ("tag", asked.tags, config.tags),
        ("status", asked.statuses, config.statuses and [*config.statuses, *config.words.meaning]),
        ("type", asked.types, config.node_types),
    ):
        for word in given or ():
            if known and word not in known:
                yield f"The graph declares no {kind} '{word}'. {suggest(word, known)}"
