"""Checking, adding, rewriting and removing edges in a draft."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.entities.editing import without_nulls
from knoten.features.entities.records import LINKS, REMARKS, Edge, Records
from knoten.features.entities.spelling import one_of
from knoten.model.node import Node
from knoten.rules.pairs import fraction_fault, pair_fault
from knoten.text.values import Value, as_text, same

DEPENDENCY_KIND = "dependency_kind"


def check_pair(records: Records, source: Node, rel: str, target: Node) -> None:
    """Refuses a relation that may not join nodes of these two kinds."""
    if fault := pair_fault(records.config, rel, source.head, target.head):
        raise InvalidInput(fault)


def edge_attributes(
    records: Records,
    source: Node,
    rel: str,
    target: object,
    weight: float,
    metadata: dict[str, Value],
) -> dict[str, Value]:
    """An edge's weight and metadata, checked. None stands for one that is not written."""
    if fault := fraction_fault("weight", weight):
        raise InvalidInput(fault)
    roles = records.roles
    if DEPENDENCY_KIND in metadata:
        if rel != roles["depends_on"]:
            raise InvalidInput(f"{DEPENDENCY_KIND} belongs to {roles['depends_on']} alone")
        named = as_text(metadata[DEPENDENCY_KIND])
        metadata[DEPENDENCY_KIND] = one_of(named, DEPENDENCY_KIND, roles["dependency_kinds"])
    elif rel == roles["depends_on"] and isinstance(target, Node):
        usual = roles["usual_dependency_kinds"].get(source.type, {}).get(target.type)
        if usual:
            metadata[DEPENDENCY_KIND] = usual
    return {"weight": None if weight == 1 else weight, "metadata": metadata or None}


def existing_edge(
    records: Records, source: Node, rel: str, target: Node | Mapping[str, str]
) -> Edge | None:
    """Finds the edge between two ends, even if deleted. A symmetric one may be in either file."""
    directions = [(source, target.id if isinstance(target, Node) else target["to"])]
    if isinstance(target, Node) and records.is_symmetric(rel):
        directions.append((target, source.id))
    for holder, to in directions:
        for edge in records.written_in(holder):
            if (edge.rel, edge.to) == (rel, to):
                return edge
    return None


def add_edge(draft: Draft, holder: Node, raw: dict[str, Value], to: str | None = None) -> Edge:
    place = REMARKS if raw.get("about") else LINKS
    draft.edit(holder).frontmatter.extend(place, [raw])
    return Edge(holder, (*place, -1), as_text(raw["rel"]), to or as_text(raw["to"]), raw)


def rewrite_edge(draft: Draft, edge: Edge, changes: dict[str, Value], now: str) -> Edge:
    """Changes an edge's keys, where None takes one out. A deleted edge comes back."""
    raw = without_nulls(edge.raw | changes | {"deleted": None})
    if same(raw, edge.raw):
        return edge
    raw["updated"] = now
    frontmatter = draft.edit(edge.holder).frontmatter
    if edge.is_deleted:
        frontmatter.delete(edge.place)
        return add_edge(draft, edge.holder, raw, edge.to)
    for key in raw | edge.raw:
        if key not in raw:
            frontmatter.delete((*edge.place, key))
        elif not same(raw[key], edge.raw.get(key)):
            frontmatter.set((*edge.place, key), raw[key])
    return edge._replace(rel=as_text(raw["rel"]), raw=raw)


def remove_edges(records: Records, draft: Draft, edges: Iterable[Edge], *, cascade: bool) -> None:
    """Takes edges out of their files. With `cascade`, the edges that annotate them go too."""
    doomed = list(edges)
    if cascade:
        doomed += [remark for edge in doomed for remark in records.remarks_on(records.uuid(edge))]
    places = {(edge.holder.id, edge.place): edge for edge in doomed}
    for key in sorted(places, reverse=True):  # from the end of each list
        draft.edit(places[key].holder).frontmatter.delete(places[key].place)
