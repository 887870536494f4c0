"""Finding records by their words, narrowing what was found, and scoring it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json
from knoten.features.entities.spelling import one_of
from knoten.model.identity import folded, uuid_of
from knoten.model.node import Node
from knoten.model.packs import Kind
from knoten.model.vocabulary import NOTE
from knoten.text.values import Value, is_number, same

_ENTITY_DAMPING, _NOTE_DAMPING = 10, 60
_EXACT_NAME_BONUS = 0.5
_USUAL_SALIENCE = 0.5


class Hit(NamedTuple):
    node: Node
    score: float


def ids_containing(records: Records, query: str, kinds: list[Kind]) -> list[str]:
    """The ids of the records whose name and text hold every word of the query."""
    return records.catalogue.containing(query, records.namespace, [kind.type for kind in kinds])


def text_hits(records: Records, query: str, kinds: list[Kind], limit: int) -> list[Hit]:
    return scored(records, ids_containing(records, query, kinds)[:limit], query)


def narrowed(
    records: Records,
    ids: list[str],
    kinds: list[Kind],
    entity_type: str | None,
    tags: Sequence[str],
    properties: Mapping[str, Value] | None = None,
) -> list[str]:
    """The ids of the records that have this entity type, one of the tags and all the properties."""
    if not (entity_type or tags or properties):
        return ids
    if entity_type:
        legal = [word for kind in kinds for word in kind.entity_types]
        entity_type = one_of(entity_type, "entity_type", legal)
    wanted_tags = set(map(folded, tags))

    def passes(node: Node) -> bool:
        if entity_type and node.fields.get("entity_type") != entity_type:
            return False
        if wanted_tags and wanted_tags.isdisjoint(map(folded, node.tags)):
            return False
        own = node.mapping("properties")
        return all(
            key in own and same(own[key], value) for key, value in (properties or {}).items()
        )

    return [node.id for node in records.load(ids) if passes(node)]


def scored(records: Records, ids: list[str], query: str) -> list[Hit]:
    """Scores records by their rank in `ids`. A note's salience counts, as does an exact name."""
    hits = []
    for rank, node in enumerate(records.load(ids), 1):
        if records.substrate(node) == NOTE:
            written = node.fields.get("salience")
            salience = written if is_number(written) else _USUAL_SALIENCE
            score = (1 + salience) / 2 / (_NOTE_DAMPING + rank)
        else:
            score = 1 / (_ENTITY_DAMPING + rank)
            if folded(node.title) == folded(query):
                score += _EXACT_NAME_BONUS
        hits.append(Hit(node, score))
    return hits


def hit_summary(hit: Hit) -> Json:
    return {"id": uuid_of(hit.node), "name": hit.node.title, "score": hit.score}
