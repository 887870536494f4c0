"""Says in words what a node lacks under a SHACL constraint, for a writer who has not read it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from knoten.text.markdown import one_line

SH = "http://www.w3.org/ns/shacl#"

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_LONGEST_VALUE, _MOST_VALUES = 60, 8
_ABOUT_VALUES = {
    "class": "must be a node of type {}",
    "datatype": "must be {}",
    "nodeKind": "must be {}",
    "minInclusive": "must be at least {}",
    "minExclusive": "must be more than {}",
    "maxInclusive": "must be at most {}",
    "maxExclusive": "must be less than {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "pattern": "must match the pattern {}",
    "in": "must be one of {}",
    "languageIn": "must be in one of the languages {}",
    "equals": "must be the same as {}",
    "disjoint": "must differ from {}",
    "lessThan": "must be less than {}",
    "lessThanOrEquals": "must be at most {}",
    "node": "must fit the shape {}",
    "not": "must not fit the shape under sh:not",
    "and": "must fit every shape under sh:and",
    "or": "must fit one of the shapes under sh:or",
    "xone": "must fit exactly one of the shapes under sh:xone",
}
"""The constraints that one value fails. `{}` stands for the constraint's setting."""
_ABOUT_THE_FIELD = {
    "minCount": "needs at least {} values",
    "maxCount": "may have at most {} values",
    "hasValue": "must include {}",
    "uniqueLang": "may have only one value in each language",
    "qualifiedMinCount": "needs at least {} of the kind under sh:qualifiedValueShape",
    "qualifiedMaxCount": "may have at most {} of the kind under sh:qualifiedValueShape",
    "closed": "is not allowed on this node",
    "sparql": "is refused by the shape's query",
}
_SPECIAL_CASES = {
    ("minCount", "1"): "is missing",
    ("maxCount", "0"): "is not allowed on this node",
    ("maxCount", "1"): "may have only one value",
    ("node", ""): "does not fit the shape under sh:node",
}
_KINDS = {
    "xsd:string": "text",
    "xsd:integer": "a whole number",
    "xsd:double": "a number with a decimal point",
    "xsd:boolean": "true or false",
    "xsd:date": "a date",
    "xsd:dateTime": "a date with a time",
    "sh:IRI": "a link to a node",
    "sh:Literal": "a plain value, not a link",
}
_UNNAMED = "urn:knoten:shape:"


def with_named_shapes(quads: Sequence[Quad]) -> list[Quad]:
    """The same shapes, each with an IRI, by which a result leads back to its constraint."""
    constraints = {SH + word for word in (*_ABOUT_VALUES, *_ABOUT_THE_FIELD)}
    names: dict[object, NamedNode] = {
        quad.subject: NamedNode(_UNNAMED + quad.subject.value)
        for quad in quads
        if isinstance(quad.subject, BlankNode) and quad.predicate.value in constraints
    }
    return [
        Quad(
            names.get(quad.subject, quad.subject),
            quad.predicate,
            names.get(quad.object, quad.object),
        )
        for quad in quads
    ]


def constraint_word(component: str) -> str:
    """`minCount` for MinCountConstraintComponent."""
    word = component.removesuffix("ConstraintComponent")
    return word.lower() if word.isupper() else word[:1].lower() + word[1:]


class ShapeWording:
    """Words the failures of one file of shapes."""

    def __init__(self, quads: Sequence[Quad], prefixes: Mapping[str, str]) -> None:
        self._prefixes = prefixes
        self._objects = {(str(quad.subject), quad.predicate.value): quad.object for quad in quads}

    def sentence(self, word: str, shape: str, path: str | None, values: Sequence[str]) -> str:
        """What is wrong, as in: `status` is "dead", and must be one of "open", "alive"."""
        subject = f"`{self._field(path)}`" if path else "The node"
        setting = self._setting(self._objects.get((shape, SH + word)))
        if special := _SPECIAL_CASES.get((word, setting)):
            return f"{subject} {special}."
        if word in _ABOUT_THE_FIELD:
            return f"{subject} {_ABOUT_THE_FIELD[word].format(setting)}."
        demand = _ABOUT_VALUES.get(word, "does not fit its shape").format(setting)
        if path and values:
            return f"{subject} is {_listed([self._term(value) for value in values])}, and {demand}."
        return f"{subject} {demand}."

    def short(self, text: str) -> str:
        """A term or a path with prefixes in place of full IRIs."""
        for prefix, iri in self._prefixes.items():
            text = re.sub(rf"<{re.escape(iri)}([^>]*)>", rf"{prefix}:\1", text)
        return text

    def _field(self, path: str) -> str:
        """A path as a node's file spells it, if it is one field or relation."""
        short = self.short(path)
        if not re.fullmatch(r"[\w.:-]+", short):
            return short
        prefix, _, name = short.partition(":")
        spellings = {"kn": name, "node": name, "result": f"results.{name}"}
        return "title" if short in ("rdfs:label", "kn:name") else spellings.get(prefix, short)

    def _setting(self, term: object) -> str:
        """A constraint's setting: one term, or the items of a list."""
        items: list[str] = []
        while (str(term), f"{_RDF}first") in self._objects and len(items) <= len(self._objects):
            items.append(self._term(str(self._objects[str(term), f"{_RDF}first"])))
            term = self._objects.get((str(term), f"{_RDF}rest"))
        if items:
            return _listed(items)
        is_named = isinstance(term, NamedNode) and not term.value.startswith(_UNNAMED)
        return self._term(str(term)) if is_named or isinstance(term, Literal) else ""

    def _term(self, term: str) -> str:
        """A term in N-Triples as its user wrote it: text in quotes, and anything else bare."""
        if term.startswith("<"):
            return _KINDS.get(self.short(term)) or self._field(term)
        typed = re.fullmatch(r'(?s)"(.*)"\^\^<.*#(\w+)>', term)
        if typed:
            term = f'"{typed[1]}"' if typed[2] == "string" else typed[1]
        return one_line(term, _LONGEST_VALUE)


def _listed(words: Sequence[str]) -> str:
    return ", ".join(words[:_MOST_VALUES]) + (", …" if len(words) > _MOST_VALUES else "")
