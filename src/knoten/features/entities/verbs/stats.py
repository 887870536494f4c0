"""The verb `stats`: counts of records."""

from __future__ import annotations

from collections import Counter
from typing import Unpack

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.features.entities.records import Edge, Records
from knoten.features.entities.rows import Json, Viewpoint
from knoten.features.entities.spelling import parse_kinds
from knoten.features.entities.substrates import PLURALS
from knoten.model.vocabulary import ENTITY, NOTE


@operation("stats")
def stats(call: Call, **where: Unpack[Viewpoint]) -> Json:
    """How many entities, notes and edges there are, without the deleted ones."""
    records = Records(call, **where)
    counts = {
        PLURALS[substrate]: len(records.ids_of_kinds(parse_kinds(records.config, substrate)))
        for substrate in (ENTITY, NOTE)
    }
    relations = Counter(
        edge.rel
        for edge in records.live(records.every_edge())
        if records.is_in_namespace(edge) and _touches_an_entity_or_note(records, edge)
    )
    return {
        **counts,
        "edges": relations.total(),
        "edges_by_relation": dict(sorted(relations.items())),
        "count_scope": "live",
    }


def _touches_an_entity_or_note(records: Records, edge: Edge) -> bool:
    ends = [edge.holder, *records.load([edge.to])]
    return any(node.type in records.config.kinds for node in ends)
