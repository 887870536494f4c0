"""Nodes as quads, in N-Quads' own spelling. docs/queries.md gives the mapping."""

from __future__ import annotations

import functools
import json
import math
import re
from collections.abc import Collection, Iterator
from datetime import UTC, date, datetime, timedelta
from urllib.parse import quote

from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.model.config import Config
from knoten.model.node import OWN_KEY, Node
from knoten.model.partitions import partition_of
from knoten.model.snapshot import Snapshot
from knoten.text.markdown import trim
from knoten.text.values import Value, leaves

Triple = tuple[str, str, str]
_Property = tuple[str, Value, str]
"""A predicate, a value, and the key that the value was under."""

KN = "urn:knoten:ns#"
_XSD = "http://www.w3.org/2001/XMLSchema#"
_STANDARD_PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "xsd": _XSD,
    "prov": "http://www.w3.org/ns/prov#",
    "mp": "http://purl.org/mp/",
    "npx": "http://purl.org/nanopub/x/",
    "kn": KN,
    "": KN,
    "gov": "urn:knoten:governance#",
    "result": "urn:knoten:result#",
    "property": "urn:knoten:property#",
}
_PREFIX_OF_FIELD = {"results": "result", "properties": "property"}
_NOT_PLAIN_FIELDS = {"id", "type", "links", "tags", OWN_KEY, "commits"}
_DATE_FIELDS = {"created", "updated", "createdAt", "updatedAt", "valid_from", "valid_to"}
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")  # JSON leaves them, but some readers end a line
_XSD_TIME = re.compile(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]((0\d|1[0-3]):[0-5]\d|14:00))?", re.ASCII
)


class Mapping:
    """Turns the nodes of one snapshot into triples, and names into IRIs."""

    def __init__(self, snapshot: Snapshot, *, doubt: bool = True, former: bool = False) -> None:
        """Without `doubt`, a node's triples follow from its own file.

        With `former`, times are left as written, as the first release's policies saw them.
        """
        self._literal = functools.partial(literal, former=former)
        self._config = snapshot.config
        self._snapshot = snapshot
        self.prefixes = _prefixes(snapshot.config)
        self._flags: dict[str, Collection[str]] = {}
        if doubt:
            self._flags = {
                "inQuestion": in_question(snapshot),
                "retracted": retracted(snapshot),
                "challenged": challengers(snapshot),
            }

    def quads(self) -> Iterator[tuple[Triple, str]]:
        """Each triple once, with the graph of the folder that its node is in."""
        seen: set[Triple] = set()
        for node in self._snapshot.nodes():
            graph = self.graph_of(node)
            for triple in self.triples(node):
                if triple not in seen:
                    seen.add(triple)
                    yield triple, graph

    def graph_of(self, node: Node) -> str:
        """The IRI of the named graph that holds a node: its mount, or else its partition."""
        return self.iri("graph", self._config.mount_of(node.id) or partition_of(node.path or ""))

    def iri(self, prefix: str, name: str) -> str:
        return f"<{self.prefixes[prefix]}{_escaped(name)}>"

    def triples(self, node: Node) -> Iterator[Triple]:
        """A node's classes, then its values, then its links."""
        subject = self.iri("node", node.id)
        for class_iri in self.classes(node):
            yield subject, self.iri("rdf", "type"), class_iri
        for predicate, value, key in self._values(node):
            yield subject, predicate, self._literal(value, key)
        yield from self._link_triples(subject, node)

    def classes(self, node: Node) -> Iterator[str]:
        """The IRIs of the classes that a node belongs to."""
        for word in self._type_words(node):
            if word:
                yield self.iri("kn", word)
        types = self._config.words.type
        is_activity = node.type in (types.experiment, types.run, types.replication)
        yield self.iri("prov", "Activity" if is_activity else "Entity")
        if node.type in (types.hypothesis, types.finding) or node.path is None:
            yield self.iri("mp", "Claim")

    def _type_words(self, node: Node) -> Iterator[str]:
        """A node's type, and for a pack's kind also its substrate and its `entity_type`."""
        yield node.type
        kind = self._config.kinds.get(node.type)
        if kind:
            yield kind.substrate
            subtype = node.fields.get("entity_type")
            if isinstance(subtype, str):
                yield subtype

    def _values(self, node: Node) -> Iterator[_Property]:
        headings = self._config.words.heading
        texts: dict[str, Value] = {
            "id": node.id,
            "name": node.title,
            "body": trim(node.body),
            "whyItDied": node.says(headings.death),
            "reopenIf": node.says(headings.reopen),
        }
        for key, text in texts.items():
            if text:
                yield self.iri("kn", key), text, key
        if node.title:
            yield self.iri("rdfs", "label"), node.title, ""
        for tag in node.tags:
            yield self.iri("kn", "tag"), tag, ""
        for key, ids in self._flags.items():
            yield self.iri("kn", key), node.id in ids, key
        yield from self._field_values(_plain_fields(node))

    def _field_values(self, fields: dict[str, Value]) -> Iterator[_Property]:
        """The values of these fields. Nested keys are joined with dots, and lists taken apart."""
        for path, value in leaves(fields):
            if value is None or value != value:  # NaN differs from itself
                continue
            first, *rest = (step for step in path if isinstance(step, str))
            if first in _PREFIX_OF_FIELD and rest:
                yield self.iri(_PREFIX_OF_FIELD[first], ".".join(rest)), value, first
            else:
                yield self.iri("kn", ".".join([first, *rest])), value, first

    def _link_triples(self, subject: str, node: Node) -> Iterator[Triple]:
        for (_, rel, to), written in zip(node.links, node.listed("links"), strict=True):
            triple = subject, self._predicate(rel), self.iri("node", to)
            yield triple
            relation = self._config.words.relations.get(rel)
            if relation and relation.symmetric:
                yield triple[::-1]
            assert isinstance(written, dict)
            fields = {key: value for key, value in written.items() if key not in ("rel", "to")}
            if fields:
                name = f"{subject[:-1]}/{_escaped(rel)}/{_escaped(to)}>"
                yield from self._statement(name, triple, fields)

    def _statement(self, name: str, triple: Triple, fields: dict[str, Value]) -> Iterator[Triple]:
        """A link reified as an `rdf:Statement`, which can carry the link's own fields."""
        yield name, self.iri("rdf", "type"), self.iri("rdf", "Statement")
        for part, term in zip(("subject", "predicate", "object"), triple, strict=True):
            yield name, self.iri("rdf", part), term
        for predicate, value, key in self._field_values(fields):
            yield name, predicate, self._literal(value, key)

    def _predicate(self, rel: str) -> str:
        prefix, colon, name = rel.partition(":")
        return self.iri(prefix, name) if colon and prefix in self.prefixes else self.iri("kn", rel)


def quad_line(triple: Triple, graph: str) -> str:
    """A triple in a named graph, as a line of N-Quads."""
    return f"{' '.join(triple)} {graph} .\n"


def _prefixes(config: Config) -> dict[str, str]:
    """The prefixes of the graph's own relations, the standard ones, and `node` and `graph`."""
    base = config.base or f"urn:knoten:graph:{_escaped(config.name or 'unnamed')}/"
    of_relations = (rel.partition(":")[0] for rel in config.words.relations if ":" in rel)
    own = {
        prefix: f"urn:knoten:{prefix}#"
        for prefix in of_relations
        if re.fullmatch(r"[A-Za-z]\w*", prefix, re.ASCII)
    }
    return {**own, **_STANDARD_PREFIXES, "node": base, "graph": f"{base}graphs/"}


def _plain_fields(node: Node) -> dict[str, Value]:
    """The frontmatter that has no mapping of its own."""
    fields = {key: value for key, value in node.fields.items() if key not in _NOT_PLAIN_FIELDS}
    for key in ("created", "updated"):  # SPARQL cannot compare a time with a date
        time = fields.get(key)
        if isinstance(time, str) and _date_type(time) == "dateTime":
            fields |= {key: time.partition("T")[0], f"{key}At": time}
    return fields


@functools.lru_cache(maxsize=4096)
def _escaped(name: str) -> str:
    """A name as part of an IRI. Letters of any script stay, so `result:total_µs` can be typed."""
    coded = re.sub(r"[^\w.~:-]+", lambda found: quote(found[0], safe="", errors="replace"), name)
    return re.sub(r"\.$", "%2E", coded)  # rdflib cannot read a final dot in Turtle


def literal(value: Value, key: str, *, former: bool = False) -> str:
    """A value as an RDF literal. Text is a date or a time only under a `key` that holds dates."""
    if isinstance(value, bool):
        return f'"{str(value).lower()}"^^<{_XSD}boolean>'
    if isinstance(value, int):
        return f'"{value}"^^<{_XSD}integer>'
    if isinstance(value, float):
        return f'"{_as_xsd_double(value)}"^^<{_XSD}double>'
    text = str(value).encode(errors="replace").decode()
    date_type = _date_type(text) if key in _DATE_FIELDS else None
    if date_type == "dateTime" and not former:
        text = _as_xsd_time(text)
    quoted = _LINE_BREAKS.sub(
        lambda found: f"\\u{ord(found[0]):04X}", json.dumps(text, ensure_ascii=False)
    )
    return f"{quoted}^^<{_XSD}{date_type}>" if date_type else quoted


def _as_xsd_double(number: float) -> str:
    if math.isfinite(number):
        return repr(float(number))
    return "-INF" if number < 0 else "INF"


def _as_xsd_time(text: str) -> str:
    """An ISO 8601 time in XSD's narrower spelling, which has `+01:00` and no `+0100` or `+01`."""
    if _XSD_TIME.fullmatch(text):
        return text
    time = datetime.fromisoformat(text)
    offset = time.utcoffset()
    if offset and (offset % timedelta(minutes=1) or abs(offset) > timedelta(hours=14)):
        time = time.astimezone(UTC)  # XSD has no such zone
    return time.isoformat()


def _date_type(text: str) -> str | None:
    """The XSD type of a text that is a date or a time, and None for any other."""
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(text):
            return "date"
        if re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", text):
            datetime.fromisoformat(_as_xsd_time(text))
            return "dateTime"
    except (ValueError, OverflowError):
        pass
    return None
