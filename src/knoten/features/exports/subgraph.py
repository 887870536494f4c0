"""The nodes and links that an export holds, as every format gets them."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterator
from typing import NamedTuple

from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.model.node import Link
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.files import without_controls
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text
from knoten.text.xml import without_forbidden

COLOURS = {"alive": "#1a7f4b", "fallen": "#b3362b", "doubted": "#a86500", "other": "#667085"}
"""The colour in which each style of vertex is drawn."""

_LABEL_WIDTH = 32
_LABEL_LENGTH = 120


class Vertex(NamedTuple):
    """What an export shows of a node."""

    id: str
    type: str
    status: str
    title: str
    tags: list[str]
    cause: str
    in_question: bool
    retracted: bool
    challenged: bool
    results: dict[str, Value]
    style: str
    """A key of `COLOURS`."""

    @property
    def label(self) -> list[str]:
        """The lines in its box: the title, and then the id with how the node stands."""
        title = textwrap.wrap(one_line(without_controls(self.title), _LABEL_LENGTH), _LABEL_WIDTH)
        standing = ", ".join(self._standing())
        caption = one_line(f"{self.id} ({standing})" if standing else self.id)
        return [without_forbidden(line) for line in (*title, caption)]

    @property
    def attributes(self) -> dict[str, Value]:
        """Its fields, for a format that holds data."""
        return {key: value for key, value in self._asdict().items() if key not in ("id", "style")}

    def _standing(self) -> Iterator[str]:
        if self.status:
            yield self.status
        if self.retracted and self.status != "retracted":
            yield "retracted"
        if self.in_question:
            yield "in question"
        if self.challenged:
            yield "challenged"


class Subgraph(NamedTuple):
    """The exported part of a graph."""

    name: str
    vertices: list[Vertex]
    links: list[Link]
    snapshot: Snapshot
    """The whole graph, for a format that needs more of a node than its vertex has."""

    def with_placeholders(self) -> Subgraph:
        """The same, with an empty vertex for each link's target that has none."""
        absent = {link.to for link in self.links} - {vertex.id for vertex in self.vertices}
        placeholders = [_placeholder(self.snapshot, node_id) for node_id in sorted(absent)]
        return self._replace(vertices=self.vertices + placeholders)


def subgraph_of(snapshot: Snapshot, name: str, ids: Collection[str] | None) -> Subgraph:
    """The nodes with these ids, or all for None, and their links."""
    vertices = list(_vertices(snapshot, Filter(ids)))
    exported = {vertex.id for vertex in vertices}

    def may_be_linked_to(target: str) -> bool:
        if target in exported or snapshot.is_unreadable(target) or not snapshot.path(target):
            return True
        # A whole export also keeps the links that lead out of what `--in` chose.
        return ids is None and snapshot.head(target) is not None

    links = [link for link in snapshot.links(sources=ids, targets=ids) if may_be_linked_to(link.to)]
    return Subgraph(name, vertices, links, snapshot)


def _vertices(snapshot: Snapshot, where: Filter) -> Iterator[Vertex]:
    words = snapshot.config.words
    questioned_ids = in_question(snapshot)
    retracted_ids = retracted(snapshot)
    challenged_ids = challengers(snapshot)
    alive_statuses = [*words.statuses_meaning(words.status.alive), words.outcome.kept]
    for node in snapshot.nodes(where):
        if node.id in retracted_ids or node.status in words.fallen:
            style = "fallen"
        elif node.id in questioned_ids or node.id in challenged_ids:
            style = "doubted"
        elif node.status in alive_statuses:
            style = "alive"
        else:
            style = "other"
        yield Vertex(
            id=node.id,
            type=node.type,
            status=node.status,
            title=node.caption,
            tags=node.tags,
            cause=as_text(node.fields.get("cause")),
            in_question=node.id in questioned_ids,
            retracted=node.id in retracted_ids,
            challenged=node.id in challenged_ids,
            results=node.results,
            style=style,
        )


def _placeholder(snapshot: Snapshot, node_id: str) -> Vertex:
    return Vertex(
        id=node_id,
        type="",
        status="elsewhere" if snapshot.head(node_id) else "missing",
        title="",
        tags=[],
        cause="",
        in_question=False,
        retracted=False,
        challenged=False,
        results={},
        style="other",
    )
