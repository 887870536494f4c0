"""The verb `list`: records of one sort, in pages."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator, Sequence
from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.events import parse_time, read_events
from knoten.features.entities.proposals import all_proposals
from knoten.features.entities.records import Edge, Records, unknown
from knoten.features.entities.rows import Json, Viewpoint
from knoten.features.entities.spelling import parse_kinds
from knoten.features.entities.substrates import EDGE, EVENT, PLURALS, PROPOSAL
from knoten.features.entities.text_search import narrowed
from knoten.model.identity import uuid_of
from knoten.model.vocabulary import ENTITY, NOTE

_LIMITS = {
    ENTITY: (50, 500),
    NOTE: (20, 200),
    EDGE: (100, 1000),
    EVENT: (100, 1000),
    PROPOSAL: (50, 500),
}
"""The usual size of a page, and the largest."""
_FILTERS = {
    ENTITY: ("entity_kind", "entity_type", "tags"),
    NOTE: ("note_kind", "tags"),
    EDGE: ("source_id", "target_id", "relations", "min_weight", "max_weight"),
    EVENT: ("event_kind", "event_kinds", "verb", "verbs", "actor", "outcome", "substrate", "since",
            "until", "target_id"),
    PROPOSAL: ("status", "proposer", "actor"),
}  # fmt: skip
_NOT_IN_A_LISTED_PROPOSAL = ("description", "changeset", "reviews")

_Match = str | Json
"""A node's id, as only the nodes of one page are loaded, or an edge's shape."""


@operation("list")
def list_(
    call: Call,
    kind: str,
    *,
    limit: int | None = None,
    offset: int = 0,
    after: str | None = None,
    entity_kind: str | None = None,
    entity_type: str | None = None,
    note_kind: str | None = None,
    tags: Sequence[str] | None = None,
    source_id: str | None = None,
    target_id: str | None = None,
    relations: Sequence[str] | None = None,
    min_weight: float | None = None,
    max_weight: float | None = None,
    event_kind: str | None = None,
    event_kinds: Sequence[str] | None = None,
    verb: str | None = None,
    verbs: Sequence[str] | None = None,
    actor: str | None = None,
    outcome: str | None = None,
    substrate: str | None = None,
    since: int | str | None = None,
    until: int | str | None = None,
    status: str | None = None,
    proposer: str | None = None,
    **where: Unpack[Viewpoint],
) -> Json:
    """A page of records, the newest first. With `after`, from "" on, it walks from the oldest."""
    arguments = dict(locals())
    filters = {
        key: arguments[key]
        for keys in _FILTERS.values()
        for key in keys
        if arguments[key] is not None
    }
    records = Records(call, **where)
    sort = _sort_of_record(records, kind, filters)
    usual, most = _LIMITS[sort]
    requested = usual if limit is None else limit
    _check_page(sort, requested, offset, after)
    size = min(requested, most)
    limits = {
        "requested_limit": requested,
        "effective_limit": size,
        "limit_clamped": size < requested,
    }
    if sort in (EVENT, PROPOSAL):
        found = _events(records, filters) if sort == EVENT else _proposals(call, records, filters)
        items = list(itertools.islice(found, offset, offset + size + 1))
        return {"items": items[:size], **limits, "has_more": len(items) > size}

    matches = _edges(records, filters) if sort == EDGE else _node_ids(records, kind, filters)
    if after is None:
        items = _shapes(records, matches[::-1][offset : offset + size])
        has_more = offset + size < len(matches)
        return {"items": items, **limits, "has_more": has_more, "total": len(matches)}

    start = _position_after(records, after, matches)
    items = _shapes(records, matches[start : start + size])
    has_more = start + size < len(matches)
    next_after = items[-1]["id"] if has_more and items else None
    return {PLURALS[sort]: items, **limits, "next_after": next_after}


def _sort_of_record(records: Records, kind: str, filters: Json) -> str:
    """The substrate that `kind` asks for. Every filter must apply to it."""
    sort = kind.strip().lower()
    if sort not in (EDGE, EVENT, PROPOSAL):
        sort = parse_kinds(records.config, kind)[0].substrate
    for key in filters:
        if key not in _FILTERS[sort]:
            hint = f"It takes: {', '.join(_FILTERS[sort])}."
            raise InvalidInput(f"{key} does not apply to a list of kind {kind}", hint=hint)
    return sort


def _check_page(sort: str, limit: int, offset: int, after: str | None) -> None:
    takes_after = offset == 0 and sort in (ENTITY, NOTE, EDGE)
    if limit < 0 or offset < 0 or (after is not None and not takes_after):
        hint = "Count from 0. Only entities, notes and edges take after, in place of offset."
        raise InvalidInput("there is no such page", hint=hint)


def _node_ids(records: Records, kind: str, filters: Json) -> Sequence[_Match]:
    """The ids of the entities or notes that pass the filters, oldest first."""
    kinds = parse_kinds(records.config, kind, filters.get("entity_kind"), filters.get("note_kind"))
    ids = records.ids_of_kinds(kinds)
    return narrowed(records, ids, kinds, filters.get("entity_type"), filters.get("tags", ()))


def _edges(records: Records, filters: Json) -> Sequence[_Match]:
    """The shapes of the edges that pass the filters, oldest first."""
    source, target = (
        records.require(filters[key]) if key in filters else None
        for key in ("source_id", "target_id")
    )
    known_end = source or target
    candidates = records.touching(known_end) if known_end else records.every_edge()
    relations = records.relations(filters.get("relations"))

    def has_ends(start: str, end: str) -> bool:
        return (source is None or source.id == start) and (target is None or target.id == end)

    def passes(edge: Edge) -> bool:
        if relations is not None and edge.rel not in relations:
            return False
        lightest = filters.get("min_weight", edge.weight)
        heaviest = filters.get("max_weight", edge.weight)
        if not (lightest <= edge.weight <= heaviest and records.is_in_namespace(edge)):
            return False
        if has_ends(edge.holder.id, edge.to):
            return True
        return records.is_symmetric(edge.rel) and has_ends(edge.to, edge.holder.id)

    shapes = [records.shape(edge) for edge in records.live(candidates) if passes(edge)]
    return sorted(shapes, key=_creation_order)


def _shapes(records: Records, matches: Sequence[_Match]) -> list[Json]:
    """The shapes of some matches, which are all nodes or all edges."""
    if ids := [match for match in matches if isinstance(match, str)]:
        return [records.shape(node) for node in records.load(ids)]
    return [match for match in matches if isinstance(match, dict)]


def _creation_order(shape: Json) -> tuple[str, str]:
    return shape["created_at"] or "", shape.get("node") or shape["id"]


def _position_after(records: Records, cursor: str, matches: Sequence[_Match]) -> int:
    """Where the page after a cursor starts. The cursor's own record may have been deleted since."""
    if not cursor:
        return 0
    record = records.node_or_edge(cursor, deleted=True)
    if record is None:
        raise unknown(cursor)

    def order(match: _Match) -> tuple[str, str]:
        return _creation_order(_shapes(records, [match])[0])

    return bisect.bisect(matches, _creation_order(records.shape(record)), key=order)


def _events(records: Records, filters: Json) -> Iterator[Json]:
    """The events that pass the filters, newest first."""
    allowed = _allowed_event_values(records, filters)
    since = parse_time(filters["since"]) if "since" in filters else ""
    until = parse_time(filters["until"]) if "until" in filters else None

    def passes(event: Json) -> bool:
        if any(event.get(key) not in values for key, values in allowed.items()):
            return False
        return since <= event["created_at"] and (until is None or event["created_at"] < until)

    return filter(passes, read_events(records.snapshot, newest_first=True))


def _allowed_event_values(records: Records, filters: Json) -> dict[str, list[str]]:
    """For each key of an event that is filtered, the values that it may have."""
    allowed: dict[str, list[str]] = {
        key: [filters[key]] for key in ("actor", "outcome", "substrate") if key in filters
    }
    for key, singular, plural in (("kind", "event_kind", "event_kinds"), ("verb", "verb", "verbs")):
        values = list(filters.get(plural, ()))
        if filters.get(singular):
            values.append(filters[singular])
        if values:
            allowed[key] = values
    if "target_id" in filters:
        node = records.find(filters["target_id"], deleted=True)
        allowed["target_id"] = [uuid_of(node) if node else filters["target_id"]]
    allowed["namespace"] = [records.namespace]
    return allowed


def _proposals(call: Call, records: Records, filters: Json) -> Iterator[Json]:
    """The proposals that pass the filters, newest first and without their long parts."""
    wanted: Json = {key: filters[key] for key in ("status", "proposer") if key in filters}
    wanted["namespace"] = records.namespace
    for proposal in reversed(all_proposals(records, call.workspace.clock())):
        if any(proposal[key] != value for key, value in wanted.items()):
            continue
        actors = [proposal["proposer"], *(review["reviewer"] for review in proposal["reviews"])]
        if "actor" in filters and filters["actor"] not in actors:
            continue
        yield {
            key: value for key, value in proposal.items() if key not in _NOT_IN_A_LISTED_PROPOSAL
        }
