"""Handing the graph to other tools."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.analysis.lineage import within
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput, suggest
from knoten.features.exports.formats import FORMATS, Vertex
from knoten.features.queries.rdf.formats import RDF_FORMATS, as_rdf
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import as_text

ALL_FORMATS = [*FORMATS, *RDF_FORMATS]


@dataclass
class Exported(Report):
    format: str
    nodes: int
    links: int
    text: str


@operation("export")
def export(
    call: Call,
    format: str,
    *,
    around: str | None = None,
    hops: int | None = None,
    **scope: Unpack[Scope],
) -> Exported:
    """The graph in another tool's format, whole or within `hops` of one node.

    The formats are mermaid, dot, graphml and json, and for RDF turtle, ntriples and jsonld.
    """
    if format not in ALL_FORMATS:
        raise InvalidInput(f"there is no format '{format}'", hint=suggest(format, ALL_FORMATS))
    if hops is not None and (around is None or hops < 0):
        raise InvalidInput("hops need a node to start from", hint="Give --around ID --hops N.")
    snapshot = call.read(about=[around or ""], exporting=True, **scope)
    near = None
    if around is not None:
        near = within(snapshot, snapshot.require(around).id, 1 if hops is None else hops)
    vertices = {vertex.id: vertex for vertex in _vertices(snapshot, Filter(near))}
    links = snapshot.links(sources=near, targets=near)
    links = [
        k
        for k in links
        if k.to in vertices
        or snapshot.is_unreadable(k.to)
        or not snapshot.path(k.to)
        or (near is None and snapshot.head(k.to))
    ]
    if format in RDF_FORMATS:
        return Exported(format, len(vertices), len(links), as_rdf(snapshot, format, vertices))
    for absent in sorted({link.to for link in links} - vertices.keys()):
        vertices[absent] = Vertex(
            absent,
            "",
            "elsewhere" if snapshot.head(absent) else "missing",
            "",
            [],
            "",
            False,
            False,
            False,
            {},
            "other",
        )
    name = snapshot.config.name or os.path.basename(call.store.root)
    return Exported(
        format, len(vertices), len(links), FORMATS[format](name, [*vertices.values()], links)
    )


def _vertices(snapshot: Snapshot, where: Filter) -> Iterator[Vertex]:
    words = snapshot.config.words
    doubted, withdrawn, challenged = (
        in_question(snapshot),
        retracted(snapshot),
        challengers(snapshot),
    )
    standing = [*words.statuses_meaning(words.status.alive), words.outcome.kept]
    for node in snapshot.nodes(where):
        looks = {
            "fallen": node.id in withdrawn or node.status in words.fallen,
            "doubted": node.id in doubted or node.id in challenged,
            "alive": node.status in standing,
        }
        yield Vertex(
            *(node.id, node.type, node.status, node.title, node.tags),
            as_text(node.fields.get("cause")),
            *(node.id in doubted, node.id in withdrawn, node.id in challenged),
            node.results,
            next(filter(looks.get, looks), "other"),
        )
