"""The formats of `knoten export`.

To add one, write a file here with a function from a `Subgraph` to text, and list it in `FORMATS`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from knoten.features.exports.formats import dot, graphml, mermaid, node_link, rdf
from knoten.features.exports.subgraph import Subgraph


class Format(NamedTuple):
    write: Callable[[Subgraph], str]
    needs_placeholders: bool = True
    """Whether a link's target must have a vertex even if it is missing or not exported."""


FORMATS = {
    "mermaid": Format(mermaid.write),
    "dot": Format(dot.write),
    "graphml": Format(graphml.write),
    "json": Format(node_link.write),
    "turtle": Format(rdf.write_turtle, needs_placeholders=False),
    "ntriples": Format(rdf.write_ntriples, needs_placeholders=False),
    "jsonld": Format(rdf.write_jsonld, needs_placeholders=False),
}
