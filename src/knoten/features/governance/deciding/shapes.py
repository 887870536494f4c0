"""SHACL shapes. The validator ignores a word that it does not know, so they are linted first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

import shacl
from pyoxigraph import Literal, NamedNode, Quad, RdfFormat, parse

from knoten.errors import InvalidInput, suggest
from knoten.features.governance.deciding.claim import UNREPEATABLE, refuse_derived
from knoten.features.governance.deciding.shape_messages import (
    SH,
    ShapeWording,
    constraint_word,
    with_named_shapes,
)
from knoten.features.queries.rdf.guard import check_query, syntax_error

_IMPORTS = "http://www.w3.org/2002/07/owl#imports"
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
    """A checked and compiled file of shapes."""

    def __init__(self, text: str, prefixes: Mapping[str, str]) -> None:
        self._prefixes = {**prefixes, "sh": SH}
        # On the first line, so that errors keep their line numbers.
        text = "".join(f"@prefix {key}: <{iri}> . " for key, iri in self._prefixes.items()) + text
        quads = list(parse(text, RdfFormat.TURTLE))
        _check_words(quads)
        text = self._for_validator(text, quads)
        targets = [quad for quad in quads if quad.predicate.value.startswith(f"{SH}target")]
        if not targets:
            raise InvalidInput(
                "no shape has a target, so none would check any node",
                hint="Say which type of node a shape is for, as in `sh:targetClass kn:finding`.",
            )
        by_class = all(quad.predicate.value == f"{SH}targetClass" for quad in targets)
        self.classes = [str(quad.object) for quad in targets] if by_class else None
        """None if a node of any type may be a target."""
        named = with_named_shapes(list(parse(text, RdfFormat.TURTLE)))
        self._compiled = shacl.Shapes.from_turtle("".join(f"{quad.triple} .\n" for quad in named))
        self._wording = ShapeWording(named, self._prefixes)

    def failures(self, triples: str, targets: Collection[str]) -> list[list[str]]:
        """The failures of these targets: each a node, a severity, a constraint and a message."""
        wanted = set(targets)
        grouped: dict[tuple[str, str, str], list[shacl.Result]] = defaultdict(list)
        for result in self._compiled.validate_turtle(triples).results:
            if result.focus_node in wanted:
                constraint = f"(sh:{constraint_word(result.component)}"
                constraint += f" on {self._wording.short(result.path)})" if result.path else ")"
                if result.message:
                    constraint = f"{result.message} {constraint}"
                grouped[result.focus_node, result.severity, constraint].append(result)
        return sorted([*key, self._message(key[2], results)] for key, results in grouped.items())

    def _message(self, constraint: str, results: list[shacl.Result]) -> str:
        """The shape's own `sh:message`, or else a sentence for each shape that asks this."""
        first = results[0]
        if first.message:
            return constraint
        values: dict[str, set[str]] = defaultdict(set)
        for result in results:
            values[result.source_shape or ""].update([result.value] if result.value else [])
        word = constraint_word(first.component)
        sentences = {
            self._wording.sentence(word, shape, first.path, sorted(failing))
            for shape, failing in values.items()
        }
        return " ".join([*sorted(sentences), constraint])

    def _for_validator(self, text: str, quads: list[Quad]) -> str:
        """The shapes once more, with their queries checked and given our prefixes."""
        if not literals(quads, "select"):
            return text
        completed = []
        for quad in quads:
            if quad.predicate.value == f"{SH}select" and isinstance(quad.object, Literal):
                query = self._completed(quad.object.value, _declared_for(quad.subject, quads))
                quad = Quad(quad.subject, quad.predicate, Literal(query))
            completed.append(f"{quad.triple} .\n")
        return "".join(completed)

    def _completed(self, query: str, declared: Mapping[str, str]) -> str:
        """A checked query with our prefixes. Those that the shape or the query declares win."""
        prefixes, bound = {**self._prefixes, **declared}, query.replace("$PATH", "sh:path")
        check_query(bound, prefixes, UNREPEATABLE)
        refuse_derived(bound, prefixes)
        if syntax_error(bound, prefixes, ["GRAPH", "FROM"]):
            raise InvalidInput(
                "shapes see all partitions as one graph, so GRAPH and FROM would find nothing; "
                "use a policy's `claim` instead"
            )
        ours = (f"PREFIX {key}: <{iri}> " for key, iri in prefixes.items() if key not in declared)
        return "".join(ours) + query


def literals(quads: list[Quad], word: str) -> list[str]:
    """The texts that a SHACL property has anywhere."""
    objects = (quad.object for quad in quads if quad.predicate.value == SH + word)
    return [term.value for term in objects if isinstance(term, Literal)]


def _declared_for(constraint: object, quads: list[Quad]) -> dict[str, str]:
    """The prefixes that SHACL gives a query, by sh:prefixes/owl:imports*/sh:declare."""

    def objects(subjects: Collection[object], predicate: str) -> set[object]:
        return {q.object for q in quads if q.subject in subjects and q.predicate.value == predicate}

    holders = objects([constraint], f"{SH}prefixes")
    while imported := objects(holders, _IMPORTS) - holders:
        holders |= imported
    return {
        prefix.value: namespace.value
        for declaration in objects(holders, f"{SH}declare")
        for prefix in objects([declaration], f"{SH}prefix")
        for namespace in objects([declaration], f"{SH}namespace")
        if isinstance(prefix, Literal) and isinstance(namespace, Literal | NamedNode)
    }


def _check_words(quads: list[Quad]) -> None:
    terms = (term for quad in quads for term in (quad.predicate, quad.object))
    for iri in sorted({term.value for term in terms if isinstance(term, NamedNode)}):
        word = iri.removeprefix(SH)
        if "/ns/shacl" in iri and word not in _WORDS:
            hint = suggest(word, _WORDS) if word != iri else f"The prefix sh: is <{SH}>."
            raise InvalidInput(f"SHACL has no word '{word}'", hint=hint)
