"""RDF's file formats. Each holds the triples that the nodes have in SPARQL's default graph."""

from __future__ import annotations

from knoten.errors import needing
from knoten.features.exports.subgraph import Subgraph
from knoten.features.queries.rdf.mapping import Mapping
from knoten.model.snapshot import Filter


def write_ntriples(graph: Subgraph) -> str:
    return _ntriples(graph, Mapping(graph.snapshot))


def write_turtle(graph: Subgraph) -> str:
    return _converted(graph, "ttl")


def write_jsonld(graph: Subgraph) -> str:
    return _converted(graph, "jsonld")


def _ntriples(graph: Subgraph, mapping: Mapping) -> str:
    nodes = graph.snapshot.nodes(Filter([vertex.id for vertex in graph.vertices]))
    triples = dict.fromkeys(triple for node in nodes for triple in mapping.triples(node))
    return "".join(f"{' '.join(triple)} .\n" for triple in triples)


def _converted(graph: Subgraph, extension: str) -> str:
    """The triples as Oxigraph writes them into a file with this extension."""
    with needing("rdf"):
        from pyoxigraph import RdfFormat, parse, serialize
    mapping = Mapping(graph.snapshot)
    triples = parse(_ntriples(graph, mapping), RdfFormat.N_TRIPLES)
    prefixes = {prefix: iri for prefix, iri in mapping.prefixes.items() if prefix}
    data = serialize(triples, format=RdfFormat.from_extension(extension), prefixes=prefixes)
    return (data or b"").decode()
