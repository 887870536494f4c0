"""The verb `search`: entities or notes by their words, or by their meaning."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.entities.records import Records
from knoten.features.entities.rows import Json, Rows, Viewpoint
from knoten.features.entities.spelling import parse_kinds
from knoten.features.entities.text_search import Hit, ids_containing, narrowed, scored
from knoten.model.entity_text import NameAndText
from knoten.model.packs import Kind
from knoten.model.vocabulary import NOTE
from knoten.text.markdown import one_line
from knoten.text.values import Value

_MOST_HITS = 100
_SNIPPET_LENGTH = 200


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
    kinds = parse_kinds(records.config, kind, entity_kind, note_kind)
    if source == "vector" and not call.workspace.embeddings:
        hint = "Turn on --semantic, or KNOTEN_SEMANTIC=1."
        raise InvalidInput("search is by text alone", hint=hint)
    limit = max(0, min(limit, _MOST_HITS))
    are_notes = kinds[0].substrate == NOTE

    by_text = [] if source == "vector" else ids_containing(records, query, kinds)
    by_meaning = [] if source == "text" else _closest(records, query, kinds)
    ids = list(dict.fromkeys([*by_text, *by_meaning]))
    if are_notes and not include_superseded:
        ids = _without_superseded(records, ids)
    ids = narrowed(records, ids, kinds, entity_type, tags, properties)
    if by_meaning:  # these only fill up the list
        ids = ids[: max(limit, len(set(by_text).intersection(ids)))]

    # An entity's score follows its rank, so only the first need be loaded.
    to_score = ids if are_notes or min_score else ids[:limit]
    hits = [hit for hit in scored(records, to_score, query) if hit.score >= min_score]
    hits.sort(key=lambda hit: -hit.score)
    found = [
        _row(records, hit, "text" if hit.node.id in by_text else "vector") for hit in hits[:limit]
    ]
    return Rows(found, len(hits) + len(ids) - len(to_score))


def _closest(records: Records, query: str, kinds: list[Kind]) -> list[str]:
    """The ids of these kinds that are closest in meaning. Without semantic search, none."""
    closest = records.snapshot.closest(query)
    if not closest:
        return []
    eligible = set(records.ids_of_kinds(kinds))
    return [key for key in closest if key in eligible]


def _without_superseded(records: Records, ids: list[str]) -> list[str]:
    superseded = {link.to for link in records.snapshot.links([records.roles["supersedes"]])}
    return [key for key in ids if key not in superseded]


def _row(records: Records, hit: Hit, source: str) -> Json:
    node = hit.node
    shape = records.shape(node)
    return {
        **{key: shape[key] for key in ("id", "node", "kind", "name", "created_at")},
        f"{records.substrate(node)}_kind": records.kind(node),
        "title": records.name(node),
        "snippet": one_line(NameAndText.of(node).text, _SNIPPET_LENGTH),
        "score": hit.score,
        **records.cautions(node),
        "source": source,
    }
