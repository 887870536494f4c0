"""Triples as RDF/XML.

Oxigraph's writer makes an element of every type and predicate, even one that is no XML name.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Triple

from knoten.errors import InvalidInput
from knoten.text.xml import well_formed

_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_ITS = "{http://www.w3.org/2005/11/its}"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_STRING = "http://www.w3.org/2001/XMLSchema#string"
_SYNTAX_WORDS = (
    "RDF", "Description", "ID", "about", "parseType", "resource", "nodeID", "datatype", "li",
    "aboutEach", "aboutEachPrefix", "bagID",
)  # fmt: skip


class NoXmlName(InvalidInput):
    """RDF/XML writes a predicate as an element, so its IRI must end in an XML name."""

    def __init__(self, iri: str) -> None:
        super().__init__(
            f"RDF/XML has no way to write the predicate <{iri}>",
            hint="Accept text/turtle, application/n-triples or application/ld+json.",
        )


def as_rdf_xml(triples: Iterable[Quad]) -> str:
    root = Element(f"{_RDF}RDF")
    for triple in triples:
        _add_description(root, triple)
    return well_formed(
        f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
    )


def _add_description(parent: Element, triple: Quad | Triple) -> None:
    description = SubElement(parent, f"{_RDF}Description")
    _set_reference(description, "about", triple.subject)
    element = SubElement(description, _tag(triple.predicate.value))
    value = triple.object
    if isinstance(value, Literal):
        _set_literal(element, value)
    elif isinstance(value, Triple):
        element.attrib |= {f"{_RDF}version": "1.2", f"{_RDF}parseType": "Triple"}
        _add_description(element, value)
    else:
        _set_reference(element, "resource", value)


def _set_reference(element: Element, attribute: str, term: NamedNode | BlankNode | Triple) -> None:
    assert not isinstance(term, Triple)
    if isinstance(term, BlankNode):  # its label may start with a digit, and an XML name may not
        element.set(f"{_RDF}nodeID", f"b{term.value}")
    else:
        element.set(_RDF + attribute, term.value)


def _set_literal(element: Element, literal: Literal) -> None:
    element.text = literal.value
    if literal.direction:
        element.attrib |= {f"{_RDF}version": "1.2", f"{_ITS}dir": str(literal.direction)}
    if literal.language:
        element.set(_LANGUAGE, literal.language)
    elif literal.datatype.value != _STRING:
        element.set(f"{_RDF}datatype", literal.datatype.value)


@functools.lru_cache(maxsize=4096)
def _tag(iri: str) -> str:
    """A predicate as a namespace and the longest XML name that its IRI ends in."""
    ending = re.split(r"[^\w.-]", iri)[-1]
    name = next(filter(_is_xml_name, (ending[start:] for start in range(len(ending)))), None)
    if name is None:
        raise NoXmlName(iri)
    tag = f"{{{iri.removesuffix(name)}}}{name}"
    if tag.removeprefix(_RDF) in _SYNTAX_WORDS:
        raise NoXmlName(iri)
    return tag


def _is_xml_name(word: str) -> bool:
    try:
        ElementTree.fromstring(f"<{word}/>")
    except ElementTree.ParseError:
        return False
    return True
