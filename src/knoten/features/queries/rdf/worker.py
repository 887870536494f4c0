"""The jobs of the child process that answers one SPARQL query."""

from __future__ import annotations

import io
from typing import Any

from pyoxigraph import NamedNode, QueryResultsFormat, QueryTriples, RdfFormat, Store

from knoten.errors import InvalidInput
from knoten.features.queries.rdf.guard import check_query, chooses_dataset
from knoten.features.queries.rdf.worker_loop import serve

LARGEST_ANSWER = 256 * 1024 * 1024


class QueryWorker:
    """Holds a graph's quads, and answers queries about them."""

    def __init__(self) -> None:
        self._store = Store()

    def load(self, quads: str) -> None:
        self._store.load(quads, RdfFormat.N_QUADS, lenient=True)

    def query(
        self, query: str, prefixes: dict[str, str], accept: list[str], dataset: dict[str, list[str]]
    ) -> bytes:
        """A line with the answer's media type, and then the answer."""
        check_query(query, prefixes)
        graphs: dict[str, Any] = {key: list(map(NamedNode, iris)) for key, iris in dataset.items()}
        has_dataset = bool(dataset) or chooses_dataset(query, prefixes)
        result = self._store.query(
            query, prefixes=prefixes, use_default_graph_as_union=not has_dataset, **graphs
        )
        format = _format_for(result, accept)
        output = _LimitedBuffer()
        output.write(f"{format.media_type}\n".encode())
        result.serialize(output, format)
        return output.getvalue()


def _format_for(result: object, accept: list[str]) -> Any:
    """The first accepted format that suits a result, or else Turtle or JSON."""
    if isinstance(result, QueryTriples):
        return next(filter(None, map(RdfFormat.from_media_type, accept)), RdfFormat.TURTLE)
    suitable = filter(None, map(QueryResultsFormat.from_media_type, accept))
    return next(suitable, QueryResultsFormat.JSON)


class _LimitedBuffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() > LARGEST_ANSWER:
            raise InvalidInput("the answer passed its limit of 256 MiB; add a LIMIT")
        return super().write(data)


if __name__ == "__main__":
    serve(QueryWorker())
