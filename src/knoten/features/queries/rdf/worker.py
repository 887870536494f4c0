"""The process in which a SPARQL query runs, since nothing else can stop Oxigraph at a time limit.

It reads a job as one line of JSON, then the quads. It prints an empty line once they are loaded,
then a line of JSON that says what follows, and then the answer.
"""

from __future__ import annotations

import contextlib
import io
import json
import signal
import sys
from typing import Any

from pyoxigraph import NamedNode, QueryResultsFormat, QueryTriples, RdfFormat, Store

from knoten.errors import InvalidInput
from knoten.features.queries.rdf.guard import check_query, chooses_dataset

LARGEST_ANSWER = 256 * 1024 * 1024


class _Bounded(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() > LARGEST_ANSWER:
            raise InvalidInput("the answer passed its limit of 256 MiB; add a LIMIT")
        return super().write(data)


def answer(store: Store, job: dict[str, Any]) -> tuple[str, bytes]:
    query, prefixes = job["query"], job["prefixes"]
    check_query(query, prefixes)
    dataset: dict[str, Any] = {key: [*map(NamedNode, iris)] for key, iris in job["dataset"].items()}
    chooses = dataset or chooses_dataset(query, prefixes)
    result = store.query(
        query, prefixes=prefixes, use_default_graph_as_union=not chooses, **dataset
    )
    written, family = (
        _Bounded(),
        RdfFormat if isinstance(result, QueryTriples) else QueryResultsFormat,
    )
    usual = RdfFormat.TURTLE if family is RdfFormat else QueryResultsFormat.JSON
    chosen: Any = next(filter(None, map(family.from_media_type, job["accept"])), usual)
    result.serialize(written, chosen)
    return chosen.media_type, written.getvalue()


def main() -> None:
    job, store, out = json.loads(sys.stdin.buffer.readline()), Store(), sys.stdout.buffer
    store.load(sys.stdin.buffer, RdfFormat.N_QUADS, lenient=True)
    print(flush=True)
    with contextlib.suppress(AttributeError):  # ends it even if its parent has gone
        signal.alarm(int(job["seconds"]) + 2)
    try:
        media_type, data = answer(store, job)
        out.write(json.dumps({"media_type": media_type}).encode() + b"\n" + data)
    except (InvalidInput, SyntaxError, ValueError, RuntimeError, OSError) as error:
        out.write(json.dumps({"error": str(error)}).encode() + b"\n")


if __name__ == "__main__":
    main()
