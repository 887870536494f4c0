"""The graph in RDF's file formats."""

from __future__ import annotations

from collections.abc import Collection

from knoten.errors import needing
from knoten.features.queries.rdf.mapping import Mapping
from knoten.model.snapshot import Filter, Snapshot

RDF_FORMATS = {"turtle": "ttl", "ntriples": "nt", "jsonld": "jsonld"}


def as_rdf(snapshot: Snapshot, format: str, ids: Collection[str]) -> str:
    """The triples of these nodes, which are those of SPARQL's default graph."""
    mapping = Mapping(snapshot)
    triples = (triple for node in snapshot.nodes(Filter(ids)) for triple in mapping.triples(node))
    lines = "".join(f"{' '.join(triple)} .\n" for triple in dict.fromkeys(triples))
    if format == "ntriples":
        return lines
    with needing("rdf"):
        from pyoxigraph import RdfFormat, parse, serialize
    prefixes = {prefix: iri for prefix, iri in mapping.prefixes.items() if prefix}
    written = RdfFormat.from_extension(RDF_FORMATS[format])
    return (
        serialize(parse(lines, RdfFormat.N_TRIPLES), format=written, prefixes=prefixes) or b""
    ).decode()
