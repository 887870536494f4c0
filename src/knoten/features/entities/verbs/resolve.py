"""The verb `resolve`: which entity a loose reference means."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Viewpoint
from knoten.features.entities.spelling import parse_kinds
from knoten.features.entities.text_search import Hit, hit_summary, text_hits
from knoten.model.entity_text import namespace_of
from knoten.model.identity import as_prefix, uuid_of
from knoten.model.node import Node
from knoten.model.packs import Kind
from knoten.model.vocabulary import ENTITY

_MOST_CANDIDATES = 20
# The confidence in a candidate, by how it was found.
_BY_ID, _BY_NAME, _BY_FOLDED_NAME, _BY_SEARCH = 1.0, 0.98, 0.95, 0.6


@operation("resolve")
def resolve(
    call: Call,
    refs: Sequence[str],
    *,
    kind: str | None = None,
    limit: int = 5,
    **where: Unpack[Viewpoint],
) -> Json:
    """The entity that each reference means: by id, then by its exact name, then by search."""
    records = Records(call, **where)
    kinds = parse_kinds(records.config, kind or ENTITY)
    if kinds[0].substrate != ENTITY:
        raise InvalidInput("only entities are resolved", hint="Find a note with search.")
    return {"results": [{"ref": ref, **_resolution(records, ref, kinds, limit)} for ref in refs]}


def _resolution(records: Records, ref: str, kinds: list[Kind], limit: int) -> Json:
    hits, confidence = _candidates(records, ref, kinds)
    if not hits:
        return {"status": "not_found"}
    if len(hits) == 1:
        node = hits[0].node
        return {
            "status": "resolved",
            "id": uuid_of(node),
            "node": node.id,
            "confidence": confidence,
        }
    shown = hits[: max(1, min(limit, _MOST_CANDIDATES))]
    return {
        "status": "ambiguous",
        "candidates": [hit_summary(hit) for hit in shown],
        "truncated": len(shown) < len(hits),
    }


def _candidates(records: Records, ref: str, kinds: list[Kind]) -> tuple[list[Hit], float]:
    """The entities found by the surest method that finds any, with that method's confidence."""
    by_id = _by_id(records, ref)
    by_name = _by_name(records, ref, kinds)
    by_exact_name = [node for node in by_name if node.title == ref]
    methods = ((by_id, _BY_ID), (by_exact_name, _BY_NAME), (by_name, _BY_FOLDED_NAME))
    for nodes, confidence in methods:
        if nodes:
            return [Hit(node, confidence) for node in nodes], confidence
    hits = [] if as_prefix(ref) else text_hits(records, ref, kinds, _MOST_CANDIDATES + 1)
    return hits, _BY_SEARCH


def _by_id(records: Records, ref: str) -> list[Node]:
    node_id = records.snapshot.resolve(ref)
    nodes = records.load([node_id] if node_id else records.snapshot.with_uuid(ref))
    return [node for node in nodes if not node.is_deleted and records.substrate(node) == ENTITY]


def _by_name(records: Records, ref: str, kinds: list[Kind]) -> list[Node]:
    types = [kind.type for kind in kinds]
    return [
        node
        for node in records.entities_named(ref)
        if not node.is_deleted and node.type in types and namespace_of(node) == records.namespace
    ]
