"""SHACL shapes. The validator ignores a word that it does not know, so they are linted first."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

import shacl
from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse

from knoten.errors import InvalidInput, suggest
from knoten.rdf.guard import check_query

UNREPEATABLE = ("SERVICE", "NOW", "RAND", "STRUUID", "UUID")
"""With one of these, a replay could decide otherwise."""

_SH = "http://www.w3.org/ns/shacl#"
_WORDS = """NodeShape PropertyShape Shape SPARQLConstraint Violation Warning Info IRI BlankNode
    Literal BlankNodeOrIRI BlankNodeOrLiteral IRIOrLiteral targetClass targetNode targetObjectsOf
    targetSubjectsOf property path alternativePath inversePath oneOrMorePath zeroOrMorePath
    zeroOrOnePath class datatype nodeKind minCount maxCount minExclusive minInclusive maxExclusive
    maxInclusive minLength maxLength pattern flags languageIn uniqueLang equals disjoint lessThan
    lessThanOrEquals not and or xone node qualifiedValueShape qualifiedMinCount qualifiedMaxCount
    qualifiedValueShapesDisjoint closed ignoredProperties hasValue in severity message deactivated
    name description order group PropertyGroup defaultValue sparql select prefixes declare prefix
    namespace""".split()  # noqa: SIM905


class Shapes:
    def __init__(self, text: str, prefixes: Mapping[str, str]) -> None:
        self._prefixes = {**prefixes, "sh": _SH}
        # On the first line, so that errors keep their line numbers.
        text = "".join(f"@prefix {key}: <{iri}> . " for key, iri in self._prefixes.items()) + text
        quads = list(parse(text, RdfFormat.TURTLE))
        _check_words(quads)
        self._check_queries(quads)
        targets = [quad for quad in quads if quad.predicate.value.startswith(f"{_SH}target")]
        if not targets:
            raise InvalidInput("no shape has a target", hint="Give one `sh:targetClass kn:TYPE`.")
        by_class = all(quad.predicate.value == f"{_SH}targetClass" for quad in targets)
        self.classes = [str(quad.object) for quad in targets] if by_class else None
        """None if a node of any type may be a target."""
        self._compiled = shacl.Shapes.from_turtle(text)

    def failures(self, triples: str, targets: Collection[str]) -> list[list[str]]:
        """Each with its node, its severity, and what is wrong."""
        wanted, found = set(targets), set()
        for result in self._compiled.validate_turtle(triples).results:
            if result.focus_node in wanted:
                word = result.component.removesuffix("ConstraintComponent")
                told = f"sh:{word[:1].lower()}{word[1:]}"
                told += f" on {self._short(result.path)}" if result.path else ""
                message = f"{result.message} ({told})" if result.message else f"It fails {told}."
                found.add((result.focus_node, result.severity, message))
        return sorted(map(list, found))

    def _short(self, path: str) -> str:
        for prefix, iri in self._prefixes.items():
            path = re.sub(rf"<{re.escape(iri)}([^>]*)>", rf"{prefix}:\1", path)
        return path

    def _check_queries(self, quads: list[Quad]) -> None:
        def values(word: str) -> list[str]:
            objects = (quad.object for quad in quads if quad.predicate.value == _SH + word)
            return [term.value for term in objects if isinstance(term, Literal)]

        declared = self._prefixes | dict.fromkeys(values("prefix"), _SH)
        for query in values("select"):
            check_query(query.replace("$PATH", "sh:path"), declared, UNREPEATABLE)


def _check_words(quads: list[Quad]) -> None:
    terms = (term for quad in quads for term in (quad.predicate, quad.object))
    for iri in sorted({term.value for term in terms if isinstance(term, NamedNode)}):
        if "/ns/shacl" in iri and (word := iri.removeprefix(_SH)) not in _WORDS:
            hint = suggest(word, _WORDS) if word != iri else f"The prefix sh: is <{_SH}>."
            raise InvalidInput(f"SHACL has no word '{word}'", hint=hint)
