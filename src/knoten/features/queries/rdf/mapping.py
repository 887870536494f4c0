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
from knoten.model.node import OWN_KEY, Node
from knoten.model.partitions import partition_of
from knoten.model.snapshot import Snapshot
from knoten.text.markdown import trim
from knoten.text.values import Value, leaves

Triple = tuple[str, str, str]

KN = "urn:knoten:ns#"
_XSD = "http://www.w3.org/2001/XMLSchema#"
_STANDARD = {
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
_NAMESPACED = {"results": "result", "properties": "property"}
_TOLD_APART = {"id", "type", "links", "tags", OWN_KEY, "commits"}
_DATES = {"created", "updated", "createdAt", "updatedAt", "valid_from", "valid_to"}
_XSD_TIME = re.compile(
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]((0\d|1[0-3]):[0-5]\d|14:00))?", re.ASCII
)


class Mapping:
    def __init__(self, snapshot: Snapshot, *, doubt: bool = True, former: bool = False) -> None:
        """Without `doubt`, a node's triples follow from its own file.

        With `former`, times are left as written, as the first release's policies saw them.
        """
        self._literal = functools.partial(literal, former=former)
        config = self._config = snapshot.config
        self._snapshot = snapshot
        base = config.base or f"urn:knoten:graph:{_escaped(config.name or 'unnamed')}/"
        own = (rel.partition(":")[0] for rel in config.words.relations if ":" in rel)
        self.prefixes = {
            p: f"urn:knoten:{p}#" for p in own if re.fullmatch("[A-Za-z]\\w*", p, re.ASCII)
        }
        self.prefixes |= {**_STANDARD, "node": base, "graph": f"{base}graphs/"}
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
        return self.iri("graph", self._config.mount_of(node.id) or partition_of(node.path or ""))

    def iri(self, prefix: str, name: str) -> str:
        return f"<{self.prefixes[prefix]}{_escaped(name)}>"

    def triples(self, node: Node) -> Iterator[Triple]:
        subject = self.iri("node", node.id)
        yield from ((subject, self.iri("rdf", "type"), each) for each in self.classes(node))
        yield from (
            (subject, predicate, self._literal(value, key))
            for predicate, value, key in self._values(node)
        )
        for (_, rel, to), raw in zip(node.links, node.listed("links"), strict=True):
            triple = subject, self._predicate(rel), self.iri("node", to)
            yield triple
            if (relation := self._config.words.relations.get(rel)) and relation.symmetric:
                yield triple[::-1]
            assert isinstance(raw, dict)
            if more := {key: value for key, value in raw.items() if key not in ("rel", "to")}:
                yield from self._statement(
                    f"{subject[:-1]}/{_escaped(rel)}/{_escaped(to)}>", triple, more
                )

    def classes(self, node: Node) -> Iterator[str]:
        types, kind = self._config.words.type, self._config.kinds.get(node.type)
        subtype = node.fields.get("entity_type") if kind else None
        words = node.type, kind and kind.substrate, subtype if isinstance(subtype, str) else None
        yield from (self.iri("kn", word) for word in words if word)
        is_activity = node.type in (types.experiment, types.run, types.replication)
        yield self.iri("prov", "Activity" if is_activity else "Entity")
        if node.type in (types.hypothesis, types.finding) or node.path is None:
            yield self.iri("mp", "Claim")

    def _values(self, node: Node) -> Iterator[tuple[str, Value, str]]:
        headings = self._config.words.heading
        told: dict[str, Value] = {"id": node.id, "name": node.title, "body": trim(node.body)}
        told |= {"whyItDied": node.says(headings.death), "reopenIf": node.says(headings.reopen)}
        yield from ((self.iri("kn", key), value, key) for key, value in told.items() if value)
        yield from [(self.iri("rdfs", "label"), node.title, "")] * bool(node.title)
        yield from ((self.iri("kn", "tag"), tag, "") for tag in node.tags)
        yield from ((self.iri("kn", key), node.id in ids, key) for key, ids in self._flags.items())
        fields = {key: value for key, value in node.fields.items() if key not in _TOLD_APART}
        for key in ("created", "updated"):  # SPARQL cannot compare a time with a date
            if isinstance(time := fields.get(key), str) and _date_type(time) == "dateTime":
                fields |= {key: time.partition("T")[0], f"{key}At": time}
        yield from self._fields(fields)

    def _fields(self, fields: dict[str, Value]) -> Iterator[tuple[str, Value, str]]:
        """Nested keys are joined with dots, and each item of a list is a value of its own."""
        for path, value in leaves(fields):
            first, *rest = (step for step in path if isinstance(step, str))
            prefix, keys = (
                (_NAMESPACED[first], rest)
                if first in _NAMESPACED and rest
                else ("kn", [first, *rest])
            )
            if value is not None and value == value:
                yield self.iri(prefix, ".".join(keys)), value, first

    def _statement(self, name: str, triple: Triple, fields: dict[str, Value]) -> Iterator[Triple]:
        yield name, self.iri("rdf", "type"), self.iri("rdf", "Statement")
        for part, term in zip(("subject", "predicate", "object"), triple, strict=True):
            yield name, self.iri("rdf", part), term
        yield from (
            (name, predicate, self._literal(value, key))
            for predicate, value, key in self._fields(fields)
        )

    def _predicate(self, rel: str) -> str:
        prefix, colon, name = rel.partition(":")
        return self.iri(prefix, name) if colon and prefix in self.prefixes else self.iri("kn", rel)


@functools.lru_cache(maxsize=4096)
def _escaped(name: str) -> str:
    """Letters of any script stay, so that `result:total_µs` can be typed."""
    coded = re.sub(r"[^\w.~:-]+", lambda found: quote(found[0], safe="", errors="replace"), name)
    return re.sub(r"\.$", "%2E", coded)  # rdflib cannot read a final dot in Turtle


def literal(value: Value, key: str, *, former: bool = False) -> str:
    if isinstance(value, bool):
        return f'"{str(value).lower()}"^^<{_XSD}boolean>'
    if isinstance(value, int):
        return f'"{value}"^^<{_XSD}integer>'
    if isinstance(value, float):
        digits = repr(float(value)) if math.isfinite(value) else "-" * (value < 0) + "INF"
        return f'"{digits}"^^<{_XSD}double>'
    text = str(value).encode(errors="replace").decode()
    kind = _date_type(text) if key in _DATES else None
    if kind == "dateTime" and not former:
        text = _as_xsd_time(text)
    # Some readers end a line at these.
    quoted = re.sub(
        "[\x85\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04X}", json.dumps(text, ensure_ascii=False)
    )
    return f"{quoted}^^<{_XSD}{kind}>" if kind else quoted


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
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text) and date.fromisoformat(text):
            return "date"
        if re.match(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", text):
            datetime.fromisoformat(_as_xsd_time(text))
            return "dateTime"
    except (ValueError, OverflowError):
        pass
    return None
