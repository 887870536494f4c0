"""Running a SPARQL query on a snapshot, in a child process."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from collections.abc import Mapping as MappingOf
from typing import NamedTuple

from knoten.errors import StorageError, needing
from knoten.features.queries.rdf.mapping import Mapping, Triple, quad_line
from knoten.features.queries.rdf.worker_process import WorkerEnded, WorkerProcess
from knoten.model.partitions import META
from knoten.model.snapshot import Snapshot

MetaTriples = Callable[[Mapping], Iterable[Triple]]
"""Gives the triples of the named graph `meta`."""

_QUADS_PER_JOB = 10_000


class Answer(NamedTuple):
    """A query's result as a document, and the prefixes that the query could use."""

    media_type: str
    text: str
    prefixes: dict[str, str]


def run_query(
    snapshot: Snapshot,
    query: str,
    seconds: float,
    accept: Sequence[str],
    dataset: MappingOf[str, Sequence[str]],
    meta: MetaTriples,
) -> Answer:
    """The answer, in the first accepted media type that suits the query.

    The time limit starts once the graph is loaded.
    """
    with needing("rdf"):
        import pyoxigraph  # noqa: F401
    query = query.removeprefix("\ufeff")
    with contextlib.closing(WorkerProcess("knoten.features.queries.rdf.worker")) as worker:
        mapping = Mapping(snapshot)
        lines = _quad_lines(mapping, meta)
        try:
            while quads := "".join(itertools.islice(lines, _QUADS_PER_JOB)):
                worker.run("load", quads, seconds=None)
            # Waits for the child to start, even if the graph is empty.
            worker.run("load", "", seconds=None)
            output = worker.run("query", query, mapping.prefixes, accept, dataset, seconds=seconds)
        except WorkerEnded:
            raise StorageError(
                "the query ended its process",
                hint="It may be nested too deeply, or need too much memory.",
            ) from None
    media_type, _, text = output.decode().partition("\n")
    return Answer(media_type, text, mapping.prefixes)


def _quad_lines(mapping: Mapping, meta: MetaTriples) -> Iterator[str]:
    for triple, graph in mapping.quads():
        yield quad_line(triple, graph)
    meta_graph = mapping.iri("graph", META)
    for triple in meta(mapping):
        yield quad_line(triple, meta_graph)
