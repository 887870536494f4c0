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
    prefers_xml = (
        next(filter(None, map(RdfFormat.from_media_type, accept)), None) == RdfFormat.RDF_XML
    )
    plain = RdfFormat.N_TRIPLES.media_type
    answer = ask([plain, *accept] if prefers_xml else accept)
    if answer.media_type == QueryResultsFormat.XML.media_type:
        return answer._replace(text=well_formed(answer.text))
    if prefers_xml and answer.media_type == plain:
        return _as_xml_or_next_best(answer, accept)
    return answer


def _as_xml_or_next_best(answer: Answer, accept: Sequence[str]) -> Answer:
    triples = list(parse(answer.text, RdfFormat.N_TRIPLES, lenient=True))
    try:
        return answer._replace(media_type=RdfFormat.RDF_XML.media_type, text=as_rdf_xml(triples))
    except NoXmlName:
        formats = (
            RdfFormat.TURTLE if each in _WILDCARDS else RdfFormat.from_media_type(each)
            for each in accept
        )
        chosen = next((each for each in formats if each and each != RdfFormat.RDF_XML), None)
        if chosen is None:
            raise
    text = (serialize(triples, format=chosen) or b"").decode()
    return answer._replace(media_type=chosen.media_type, text=text)
