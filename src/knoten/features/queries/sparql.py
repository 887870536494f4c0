"""Asking the graph in SPARQL."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack
from urllib.parse import unquote

from knoten import extensions
from knoten.console.command import Command
from knoten.console.invocation import Invocation
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import needing
from knoten.features.queries.query_options import QUERY_FLAGS, ROWS_SHOWN, row_lines
from knoten.features.queries.rdf.mapping import Mapping as RdfMapping
from knoten.features.queries.rdf.mapping import Triple
from knoten.features.queries.rdf.sparql import Answer, run_query
from knoten.model.plain import plain
from knoten.model.snapshot import Snapshot

_FROM_XSD_TYPE: dict[str, Callable[[str], Any]] = {
    "integer": int,
    "decimal": float,
    "double": float,
    "boolean": lambda text: text == "true",
}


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
        details = {
            "unreadable": plain(self.unreadable),
            "as_of": self.as_of,
            "label": plain(self.label),
            "missing_mounts": self.missing_mounts,
        }
        return self.answer | {key: value for key, value in details.items() if value}

    def _value(self, term: dict[str, Any] | None) -> Any:
        """An RDF term as a plain value. An unbound variable is None."""
        if term is None:
            return None
        if term["type"] == "uri":
            return self._shortened(term["value"])
        convert = _FROM_XSD_TYPE.get(term.get("datatype", "").rpartition("#")[2], str)
        try:
            return convert(term["value"])
        except ValueError:
            return term["value"]

    def _shortened(self, iri: str) -> str:
        """An IRI with the prefix that covers most of it. A node's IRI becomes its id."""
        fitting = [name for name, start in self.prefixes.items() if name and iri.startswith(start)]
        if not fitting:
            return iri
        prefix = max(fitting, key=lambda name: len(self.prefixes[name]))
        local_name = iri.removeprefix(self.prefixes[prefix])
        return unquote(local_name) if prefix == "node" else f"{prefix}:{local_name}"


@operation("sparql")
def sparql(
    call: Call, query: str, *, timeout: float | None = None, **scope: Unpack[Scope]
) -> SparqlResult:
    """Answer a SELECT, ASK or CONSTRUCT within `timeout` seconds. Our prefixes are declared."""
    return sparql_on(call, call.read(**scope), query, timeout)


def sparql_on(call: Call, snapshot: Snapshot, query: str, timeout: float | None) -> SparqlResult:
    """The answer to a query about a snapshot that the caller has chosen."""
    seconds = call.workspace.query_seconds(timeout)
    meta = functools.partial(_meta_triples, call)
    answer = run_query(snapshot, query, seconds, ["application/n-triples"], {}, meta)
    if "json" in answer.media_type:
        return SparqlResult(json.loads(answer.text), answer.prefixes)
    return SparqlResult({"triples": answer.text}, answer.prefixes)


@operation("sparql_document")
def sparql_document(
    call: Call,
    query: str,
    accept: Sequence[str],
    dataset: Mapping[str, Sequence[str]],
    **scope: Unpack[Scope],
) -> Answer:
    """Answer for the SPARQL protocol, in the first accepted media type that suits the query."""
    with needing("rdf"):
        from knoten.features.queries.rdf.negotiation import negotiated
    snapshot = call.read(**scope)
    seconds = call.workspace.query_seconds(None)
    meta = functools.partial(_meta_triples, call)
    return negotiated(
        accept, lambda media_types: run_query(snapshot, query, seconds, media_types, dataset, meta)
    )


def _meta_triples(call: Call, mapping: RdfMapping) -> Iterator[Triple]:
    """What other features add to the graph `meta`, as governance adds its verdicts."""
    for provide in extensions.provided("meta triples"):
        yield from provide(call, mapping)


def _prose(result: SparqlResult, format: str, limit: int | None) -> Iterator[str]:
    if "triples" in result.answer:
        yield from result.answer["triples"].split("\n")[:-1]
    elif "boolean" in result.answer:
        yield str(result.answer["boolean"]).lower()
    else:
        rows = result.rows
        yield from row_lines(result.answer["head"]["vars"], rows[:limit], format)
        if limit and len(rows) > limit:
            yield f"… and {len(rows) - limit} more; --all lists them"


def _run(invocation: Invocation, query: str, format: str, everything: bool, **options: Any) -> None:
    result = sparql.run(invocation.workspace, query, **options)
    limit = None if everything or format == "csv" else ROWS_SHOWN
    invocation.report(result, lambda found: _prose(found, format, limit))


COMMAND = Command(
    sparql,
    help="Ask in SPARQL 1.1: SELECT, ASK or CONSTRUCT; - is stdin. Install with [rdf] for this.",
    flags=QUERY_FLAGS,
    run=_run,
)
