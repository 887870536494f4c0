"""Reading records one at a time, in pages, and as counts."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.events import EDGE, read_events
from knoten.features.entities.log import find_event, find_proposal, proposals, time_meant
from knoten.features.entities.records import Edge, Records, unknown
from knoten.features.entities.rows import Json, Space, Viewpoint
from knoten.features.entities.search import narrowed
from knoten.features.entities.words import kinds_meant
from knoten.model.identity import uuid_of
from knoten.model.node import Node
from knoten.model.things import LOCAL, namespace_of
from knoten.model.vocabulary import ENTITY, NOTE

EVENT, PROPOSAL = "event", "proposal"

_LIMITS = {
    ENTITY: (50, 500),
    NOTE: (20, 200),
    EDGE: (100, 1000),
    EVENT: (100, 1000),
    PROPOSAL: (50, 500),
}
_PLURALS = {ENTITY: "entities", NOTE: "notes", EDGE: "edges"}
_FILTERS = {
    ENTITY: ("entity_kind", "entity_type", "tags"),
    NOTE: ("note_kind", "tags"),
    EDGE: ("source_id", "target_id", "relations", "min_weight", "max_weight"),
    EVENT: ("event_kind", "event_kinds", "verb", "verbs", "actor", "outcome", "substrate", "since",
            "until", "target_id"),
    PROPOSAL: ("status", "proposer", "actor"),
}  # fmt: skip


@operation("get")
def get(call: Call, id: str, *, include_deleted: bool = False, **where: Unpack[Viewpoint]) -> Json:
    """One entity, note, edge, event or proposal, or any other node."""
    records = Records(call, **where)
    record = records.node_or_edge(id, deleted=include_deleted)
    if isinstance(record, Node):
        return records.shape(record) | records.cautions(record)
    if record:
        remarks = records.live(records.remarks_on(records.uuid(record)))
        notes = [records.shape(e.holder) | {"annotation_edge_id": records.uuid(e)} for e in remarks]
        return records.shape(record) | {"kind": EDGE, "annotations": notes}
    if found := find_proposal(records, id, call.workspace.clock()) or find_event(records, id):
        return found
    raise unknown(id)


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
    asked = {
        key: arguments[key]
        for keys in _FILTERS.values()
        for key in keys
        if arguments[key] is not None
    }
    records, listed = Records(call, **where), kind.strip().lower()
    if listed not in (EDGE, EVENT, PROPOSAL):
        listed = kinds_meant(records.config, kind)[0].substrate
    for key in asked.keys() - _FILTERS[listed]:
        hint = f"It takes: {', '.join(_FILTERS[listed])}."
        raise InvalidInput(f"{key} does not apply to a list of kind {kind}", hint=hint)
    usual, most = _LIMITS[listed]
    requested = usual if limit is None else limit
    if requested < 0 or offset < 0 or (after is not None and (offset or listed not in _PLURALS)):
        hint = "Count from 0. Only entities, notes and edges take after, in place of offset."
        raise InvalidInput("there is no such page", hint=hint)
    size = min(requested, most)
    page = {
        "requested_limit": requested,
        "effective_limit": size,
        "limit_clamped": size < requested,
    }
    if listed in (EVENT, PROPOSAL):
        rows = _events(records, asked) if listed == EVENT else _proposals(call, records, asked)
        items = list(itertools.islice(rows, offset, offset + size + 1))
        return {"items": items[:size], **page, "has_more": len(items) > size}
    oldest, shape = _edges(records, asked) if listed == EDGE else _things(records, kind, asked)
    if after is None:
        items = shape(oldest[::-1][offset : offset + size])
        return {
            "items": items,
            **page,
            "has_more": offset + size < len(oldest),
            "total": len(oldest),
        }
    start = _place_after(records, after, oldest)
    items, more = shape(oldest[start : start + size]), start + size < len(oldest)
    return {
        _PLURALS[listed]: items,
        **page,
        "next_after": items[-1]["id"] if more and items else None,
    }


_Listed = tuple[list[Any], Callable[[list[Any]], list[Json]]]
"""What matches, oldest first, and how to shape a part of it."""


def _things(records: Records, kind: str, asked: Json) -> _Listed:
    kinds = kinds_meant(records.config, kind, asked.get("entity_kind"), asked.get("note_kind"))
    ids = records.catalogue.oldest_first(records.namespace, [each.type for each in kinds])
    ids = narrowed(records, ids, kinds, asked.get("entity_type"), asked.get("tags", ()))
    return ids, lambda some: [records.shape(node) for node in records.load(some)]


def _edges(records: Records, asked: Json) -> _Listed:
    ends = {key: records.require(asked[key]) for key in ("source_id", "target_id") if key in asked}
    near = records.touching(next(iter(ends.values()))) if ends else records.every_edge()
    relations = records.relations(asked.get("relations"))

    def passes(edge: Edge) -> bool:
        ways = [(edge.holder.id, edge.to), (edge.to, edge.holder.id)][
            : 1 + records.is_symmetric(edge.rel)
        ]
        named = (dict(zip(("source_id", "target_id"), way, strict=True)) for way in ways)
        return (
            any(all(way[key] == node.id for key, node in ends.items()) for way in named)
            and (relations is None or edge.rel in relations)
            and asked.get("min_weight", edge.weight)
            <= edge.weight
            <= asked.get("max_weight", edge.weight)
            and namespace_of(edge.holder) == records.namespace
        )

    shapes = map(records.shape, filter(passes, records.live(near)))
    return sorted(shapes, key=_age), lambda some: some


def _age(shape: Json) -> tuple[str, str]:
    return shape["created_at"] or "", shape.get("node") or shape["id"]


def _place_after(records: Records, cursor: str, oldest: list[Any]) -> int:
    """The cursor's own record may have been deleted since."""
    import bisect

    if not cursor:
        return 0
    if (record := records.node_or_edge(cursor, deleted=True)) is None:
        raise unknown(cursor)

    def age(entry: Any) -> tuple[str, str]:
        return _age(entry if isinstance(entry, dict) else records.shape(records.load([entry])[0]))

    return bisect.bisect(oldest, _age(records.shape(record)), key=age)


def _events(records: Records, asked: Json) -> Iterable[Json]:
    wanted: Json = {key: [asked[key]] for key in ("actor", "outcome", "substrate") if key in asked}
    for key, one in (("kind", "event_kind"), ("verb", "verb")):
        if words := [*asked.get(f"{one}s", ()), *filter(None, [asked.get(one)])]:
            wanted[key] = words
    if "target_id" in asked:
        node = records.find(asked["target_id"], deleted=True)
        wanted["target_id"] = [uuid_of(node) if node else asked["target_id"]]
    wanted["namespace"] = [records.namespace]
    since, until = (time_meant(asked[key]) if key in asked else None for key in ("since", "until"))
    return (
        event
        for event in read_events(records.snapshot, newest_first=True)
        if all(event.get(key) in words for key, words in wanted.items())
        if (since or "") <= event["created_at"] and (until is None or event["created_at"] < until)
    )


def _proposals(call: Call, records: Records, asked: Json) -> Iterable[Json]:
    for proposal in reversed(proposals(records, call.workspace.clock())):
        actors = [proposal["proposer"], *(review["reviewer"] for review in proposal["reviews"])]
        wanted = {key: asked.get(key, proposal[key]) for key in ("status", "proposer")}
        if (wanted | {"namespace": records.namespace}).items() <= proposal.items() and asked.get(
            "actor", actors[0]
        ) in actors:
            yield {
                k: v
                for k, v in proposal.items()
                if k not in ("description", "changeset", "reviews")
            }


@operation("stats")
def stats(call: Call, **where: Unpack[Viewpoint]) -> Json:
    """How many entities, notes and edges there are, without the deleted ones."""
    records = Records(call, **where)
    counts = {_PLURALS[word]: len(_things(records, word, {})[0]) for word in (ENTITY, NOTE)}
    edges = (
        e for e in records.live(records.every_edge()) if namespace_of(e.holder) == records.namespace
    )
    # Links between research nodes alone are no business of these verbs.
    ends = ((edge, [edge.holder, *records.load([edge.to])]) for edge in edges)
    relations = Counter(
        e.rel for e, nodes in ends if any(n.type in records.config.kinds for n in nodes)
    )
    by_relation = dict(sorted(relations.items()))
    return {
        **counts,
        "edges": relations.total(),
        "edges_by_relation": by_relation,
        "count_scope": "live",
    }


@operation("whoami")
def whoami(call: Call, **space: Unpack[Space]) -> Json:
    """The actor that events will name, which KNOTEN_ACTOR sets, or in a governed graph the key."""
    config = call.read().config
    told = {"actor": call.actor, "namespace": space.get("namespace", LOCAL)}
    return told | {"graph": config.name, "packs": list(config.packs)}
