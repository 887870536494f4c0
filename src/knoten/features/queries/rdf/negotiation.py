"""Choosing the format of an answer for a client of the SPARQL protocol."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyoxigraph import QueryResultsFormat, RdfFormat, parse, serialize

from knoten.features.queries.rdf.rdf_xml import NoXmlName, as_rdf_xml
from knoten.features.queries.rdf.sparql import Answer
from knoten.text.xml import well_formed

_WILDCARDS = ("*/*", "text/*")


def negotiated(accept: Sequence[str], ask: Callable[[Sequence[str]], Answer]) -> Answer:
    """The answer in the first accepted media type that can hold it.

    `ask` runs the query, and answers in the first of the types given to it that suits its form.
    """
    first_rdf_format = next(filter(None, map(RdfFormat.from_media_type, accept)), None)
    prefers_xml = first_rdf_format == RdfFormat.RDF_XML
    # Oxigraph's RDF/XML can be malformed, so ours is written from N-Triples.
    n_triples = RdfFormat.N_TRIPLES.media_type
    answer = ask([n_triples, *accept] if prefers_xml else accept)
    if answer.media_type == QueryResultsFormat.XML.media_type:
        return answer._replace(text=well_formed(answer.text))
    if prefers_xml and answer.media_type == n_triples:
        return _as_xml_or_next_best(answer, accept)
    return answer


def _as_xml_or_next_best(answer: Answer, accept: Sequence[str]) -> Answer:
    triples = list(parse(answer.text, RdfFormat.N_TRIPLES, lenient=True))
    try:
        return answer._replace(media_type=RdfFormat.RDF_XML.media_type, text=as_rdf_xml(triples))
    except NoXmlName:
        chosen = _first_besides_xml(accept)
        if chosen is None:
            raise
    text = (serialize(triples, format=chosen) or b"").decode()
    return answer._replace(media_type=chosen.media_type, text=text)


def _first_besides_xml(accept: Sequence[str]) -> RdfFormat | None:
    for media_type in accept:
        if media_type in _WILDCARDS:
            return RdfFormat.TURTLE
        format = RdfFormat.from_media_type(media_type)
        if format and format != RdfFormat.RDF_XML:
            return format
    return None
