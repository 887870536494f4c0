"""Asking the graph in SPARQL."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from knoten import extensions
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import needing
from knoten.features.queries.rdf.mapping import Mapping as Terms
from knoten.features.queries.rdf.mapping import Triple
from knoten.features.queries.rdf.sparql import Answer, ask
from knoten.model.plain import plain
from knoten.model.snapshot import Snapshot

_CONVERTED = {"integer": int, "decimal": float, "double": float, "boolean": "true".__eq__}


@dataclass
class SparqlResult(Report):
    answer: dict[str, Any]
    """In the W3C's JSON format for SELECT and ASK. For CONSTRUCT it has `triples`, as N-Triples."""
    prefixes: dict[str, str]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The solutions as plain values. A node is its id, and another known IRI has its prefix."""
        if "results" not in self.answer:
            return [{key: value for key, value in self.answer.items() if key != "head"}]
        names = self.answer["head"]["vars"]
        return [
            {name: self._value(row.get(name)) for name in names}
            for row in self.answer["results"]["bindings"]
        ]

    def to_json(self) -> dict[str, Any]:
        about = {"unreadable": plain(self.unreadable), "as_of": self.as_of}
        about |= {"label": plain(self.label), "missing_mounts": self.missing_mounts}
        return self.answer | {key: value for key, value in about.items() if value}

    def _value(self, term: dict[str, Any] | None) -> Any:
        if term is None or term["type"] != "uri":
            convert: Any = term and _CONVERTED.get(term.get("datatype", "").rpartition("#")[2], str)
            try:
                return term and convert(term["value"])
            except ValueError:
                return term and term["value"]
        from urllib.parse import unquote

        for prefix in sorted(
            filter(None, self.prefixes), key=lambda each: -len(self.prefixes[each])
        ):
            if (name := term["value"].removeprefix(self.prefixes[prefix])) != term["value"]:
                return unquote(name) if prefix == "node" else f"{prefix}:{name}"
        return term["value"]


@operation("sparql")
def sparql(
    call: Call, query: str, *, timeout: float | None = None, **scope: Unpack[Scope]
) -> SparqlResult:
    """Answer a SELECT, ASK or CONSTRUCT within `timeout` seconds. Our prefixes are declared."""
    return answered(call, call.read(**scope), query, timeout)


def answered(call: Call, snapshot: Snapshot, query: str, timeout: float | None) -> SparqlResult:
    """The answer to a query about a snapshot that the caller has chosen."""
    seconds = call.workspace.query_seconds(timeout)
    answer = ask(snapshot, query, seconds, ["application/n-triples"], meta=_meta(call))
    shape = json.loads(answer.text) if "json" in answer.media_type else {"triples": answer.text}
    return SparqlResult(shape, answer.prefixes)


@operation("sparql_document")
def sparql_document(
    call: Call,
    query: str,
    accept: Sequence[str],
    dataset: Mapping[str, Sequence[str]],
    **scope: Unpack[Scope],
) -> Answer:
    """As the SPARQL protocol wants it: in the first of these media types that suits the query."""
    with needing("rdf"):
        from knoten.features.queries.rdf.negotiation import negotiated
    snapshot, seconds = call.read(**scope), call.workspace.query_seconds(None)
    return negotiated(
        accept, lambda types: ask(snapshot, query, seconds, types, dataset, _meta(call))
    )


def _meta(call: Call) -> Callable[[Terms], Iterable[Triple]]:
    """What other features add to the graph `meta`, as governance adds its verdicts."""

    def triples(terms: Terms) -> Iterator[Triple]:
        for provide in extensions.provided("meta triples"):
            yield from provide(call, terms)

    return triples
