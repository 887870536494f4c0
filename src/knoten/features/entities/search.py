"""Finding records by their words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Rows, Viewpoint
from knoten.features.entities.words import kinds_meant, one_of
from knoten.model.identity import as_prefix, folded, uuid_of
from knoten.model.node import Node
from knoten.model.packs import Kind
from knoten.model.things import Wording, namespace_of
from knoten.model.vocabulary import ENTITY, NOTE
from knoten.text.markdown import one_line
from knoten.text.values import Value, is_number, same

_MOST_HITS, _MOST_CANDIDATES = 100, 20
_SNIPPET = 200
_ENTITY_DAMPING, _NOTE_DAMPING, _EXACT_BONUS = 10, 60, 0.5
_BY_ID, _BY_NAME, _BY_FOLDED_NAME, _BY_SEARCH = 1.0, 0.98, 0.95, 0.6

Hit = tuple[Node, float]


@operation("search")
def search(
    call: Call,
    kind: str,
    query: str,
    *,
    limit: int = 10,
    entity_kind: str | None = None,
    entity_type: str | None = None,
    note_kind: str | None = None,
    tags: Sequence[str] = (),
    properties: Mapping[str, Value] | None = None,
    min_score: float = 0,
    source: Literal["text", "vector", "both"] | None = None,
    include_superseded: bool = False,
    **where: Unpack[Viewpoint],
) -> Rows:
    """The entities or notes whose name and text hold every word of the query, in any case.

    Under semantic search, those that are closest in meaning fill the list.
    """
    records = Records(call, **where)
    kinds = kinds_meant(records.config, kind, entity_kind, note_kind)
    if source == "vector" and not call.workspace.embeddings:
        raise InvalidInput(
            "search is by text alone", hint="Turn on --semantic, or KNOTEN_SEMANTIC=1."
        )
    types = [each.type for each in kinds]
    worded = (
        [] if source == "vector" else records.catalogue.containing(query, records.namespace, types)
    )
    ids, closest = worded, {} if source == "text" else records.snapshot.closest(query)
    if closest:
        own = set(records.catalogue.oldest_first(records.namespace, types))
        ids = list(dict.fromkeys([*worded, *filter(own.__contains__, closest)]))
    notes, limit = kinds[0].substrate == NOTE, max(0, min(limit, _MOST_HITS))
    if notes and not include_superseded:
        replaced = {link.to for link in records.snapshot.links([records.roles["supersedes"]])}
        ids = [key for key in ids if key not in replaced]
    ids = narrowed(records, ids, kinds, entity_type, tags, properties)
    ids = ids[: max(limit, len(set(worded).intersection(ids)))] if closest else ids
    # An entity's score follows its rank, so only the first need be loaded.
    unseen = 0 if notes or min_score else len(ids[limit:])
    hits = [hit for hit in _scored(records, ids[: len(ids) - unseen], query) if hit[1] >= min_score]
    hits.sort(key=lambda hit: -hit[1])
    rows = (
        _row(records, *hit) | {"source": "text" if hit[0].id in worded else "vector"}
        for hit in hits[:limit]
    )
    return Rows(rows, len(hits) + unseen)


def narrowed(
    records: Records,
    ids: list[str],
    kinds: list[Kind],
    entity_type: str | None,
    tags: Sequence[str],
    properties: Mapping[str, Value] | None = None,
) -> list[str]:
    if not (entity_type or tags or properties):
        return ids
    legal = dict.fromkeys(word for kind in kinds for word in kind.entity_types)
    subtype, wanted = (
        entity_type and one_of(entity_type, "entity_type", legal),
        set(map(folded, tags)),
    )

    def passes(node: Node) -> bool:
        own = node.mapping("properties")
        return (
            (not subtype or node.fields.get("entity_type") == subtype)
            and (not wanted or not wanted.isdisjoint(map(folded, node.tags)))
            and all(
                key in own and same(own[key], value) for key, value in (properties or {}).items()
            )
        )

    return [node.id for node in records.load(ids) if passes(node)]


def found_by(records: Records, query: str, kinds: list[Kind], limit: int) -> list[Hit]:
    ids = records.catalogue.containing(query, records.namespace, [kind.type for kind in kinds])
    return list(_scored(records, ids[:limit], query))


def _scored(records: Records, ids: list[str], query: str) -> Iterator[Hit]:
    for rank, node in enumerate(records.load(ids), 1):
        if records.substrate(node) == NOTE:
            salience = value if is_number(value := node.fields.get("salience")) else 0.5
            yield node, (1 + salience) / 2 / (_NOTE_DAMPING + rank)
        else:
            yield (
                node,
                1 / (_ENTITY_DAMPING + rank) + _EXACT_BONUS * (folded(node.title) == folded(query)),
            )


def _row(records: Records, node: Node, score: float) -> Json:
    shape, kind = records.shape(node), records.kind(node)
    row = {key: shape[key] for key in ("id", "node", "kind", "name", "created_at")}
    row |= {f"{records.substrate(node)}_kind": kind, "title": records.name(node)}
    return row | {
        "snippet": one_line(Wording.of(node).text, _SNIPPET),
        "score": score,
        **records.cautions(node),
    }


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
    kinds = kinds_meant(records.config, kind or ENTITY)
    if kinds[0].substrate != ENTITY:
        raise InvalidInput("only entities are resolved", hint="Find a note with search.")
    results = []
    for ref in refs:
        hits, sure = _candidates(records, ref, kinds)
        if sure:
            node = hits[0][0]
            told: Json = {
                "status": "resolved",
                "id": uuid_of(node),
                "node": node.id,
                "confidence": sure,
            }
        elif hits:
            shown = hits[: max(1, min(limit, _MOST_CANDIDATES))]
            candidates = [{"id": uuid_of(n), "name": n.title, "score": score} for n, score in shown]
            told = {
                "status": "ambiguous",
                "candidates": candidates,
                "truncated": len(shown) < len(hits),
            }
        else:
            told = {"status": "not_found"}
        results.append({"ref": ref, **told})
    return {"results": results}


def _candidates(records: Records, ref: str, kinds: list[Kind]) -> tuple[list[Hit], float | None]:
    """With the confidence in the first, if that one is meant."""
    snapshot, types = records.snapshot, [kind.type for kind in kinds]
    ids = [node_id] if (node_id := snapshot.resolve(ref)) else snapshot.with_uuid(ref)
    by_id = [n for n in records.load(ids) if not n.is_deleted and records.substrate(n) == ENTITY]
    named = [
        node
        for node in records.entities_named(ref)
        if not node.is_deleted and node.type in types and namespace_of(node) == records.namespace
    ]
    exact = [node for node in named if node.title == ref]
    for stage, confidence in ((by_id, _BY_ID), (exact, _BY_NAME), (named, _BY_FOLDED_NAME)):
        if stage:
            return [(node, confidence) for node in stage], confidence if len(stage) == 1 else None
    hits = [] if as_prefix(ref) else found_by(records, ref, kinds, _MOST_CANDIDATES + 1)
    return hits, _BY_SEARCH if len(hits) == 1 else None
