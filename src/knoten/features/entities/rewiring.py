"""Moving the edges of a merged record to the one that is kept."""

from __future__ import annotations

from knoten.engine.draft import Draft
from knoten.features.entities.edges import add_edge, remove_edges
from knoten.features.entities.records import Edge, Records
from knoten.features.entities.rows import Json
from knoten.model.identity import UUID_KEY
from knoten.model.node import Node
from knoten.rules.pairs import pair_fault
from knoten.text.values import Value


class Rewiring:
    """Sorts the edges of the other record into those that move and those that are dropped."""

    def __init__(self, records: Records, kept: Node, other: Node) -> None:
        self._records = records
        self._kept = kept
        self._other = other
        self._edges = records.touching(other)
        self._survivors: dict[str, str] = {}
        """For the UUID of each edge dropped as a duplicate, that of the edge which stays."""
        self.moved: list[Edge] = []
        self.dropped: list[Value] = []
        self.conflicts: list[Json] = []
        self.illegal = self.loops = 0
        present = {
            self._key(edge): edge for edge in records.touching(kept) if not self._is_loop(edge)
        }
        for edge in self._edges:
            self._sort(edge, present)

    def apply(self, draft: Draft) -> None:
        self._redirect_remarks(draft)
        self._redirect_inward_edges(draft)
        for edge in self.moved:
            if edge.holder.id == self._other.id:
                add_edge(draft, self._kept, edge.raw | {UUID_KEY: self._records.uuid(edge)})

    def _redirect_remarks(self, draft: Draft) -> None:
        """Points the notes about a dropped duplicate at the edge that stays."""
        for dropped, survivor in self._survivors.items():
            for remark in self._records.remarks_on(dropped):
                if remark not in self._edges:
                    draft.edit(remark.holder).frontmatter.set((*remark.place, "to"), survivor)

    def _redirect_inward_edges(self, draft: Draft) -> None:
        inward = [edge for edge in self._edges if edge.holder.id != self._other.id]
        dropped = []
        for edge in inward:
            if edge in self.moved:
                frontmatter = draft.edit(edge.holder).frontmatter
                frontmatter.set((*edge.place, "to"), self._kept.id)
                frontmatter.set((*edge.place, UUID_KEY), self._records.uuid(edge))
            else:
                dropped.append(edge)
        remove_edges(self._records, draft, dropped, cascade=False)

    def _sort(self, edge: Edge, present: dict[tuple[str, ...], Edge]) -> None:
        """Moves or drops one edge. `present` holds those that the kept record has so far."""
        key = self._key(edge)
        if self._is_loop(edge):
            self.loops += 1
        elif not self._is_legal(edge):
            self.illegal += 1
        elif key in present:
            survivor = self._records.uuid(present[key])
            self._survivors[self._records.uuid(edge)] = survivor
            self.conflicts.append(
                {"dropped_edge": self._records.shape(edge), "surviving_edge_id": survivor}
            )
        else:
            present[key] = edge
            self.moved.append(edge)
            return
        self.dropped.append({"from": edge.holder.id, **edge.raw})

    def _ends(self, edge: Edge) -> list[str]:
        """The ids of an edge's ends after the merge."""
        return [
            self._kept.id if end == self._other.id else end for end in (edge.holder.id, edge.to)
        ]

    def _is_loop(self, edge: Edge) -> bool:
        return len(set(self._ends(edge))) == 1

    def _is_legal(self, edge: Edge) -> bool:
        ends, config = self._records.load(self._ends(edge)), self._records.config
        if len(ends) < 2 or edge.rel not in config.words.relations:
            return True
        return not pair_fault(config, edge.rel, ends[0].head, ends[1].head)

    def _key(self, edge: Edge) -> tuple[str, ...]:
        """What two edges share if the merge makes them duplicates."""
        return edge.rel, *self._records.ordered_ends(edge.rel, self._ends(edge))
