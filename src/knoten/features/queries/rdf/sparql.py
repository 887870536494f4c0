"""Asking a snapshot in SPARQL."""

from __future__ import annotations

import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from collections.abc import Mapping as MappingOf
from typing import NamedTuple

from knoten.errors import InvalidInput, StorageError, TimeLimit, needing
from knoten.features.queries.rdf.mapping import Mapping, Triple
from knoten.model.partitions import META
from knoten.model.snapshot import Snapshot


class Answer(NamedTuple):
    media_type: str
    text: str
    prefixes: dict[str, str]


def ask(
    snapshot: Snapshot,
    query: str,
    seconds: float,
    accept: Sequence[str] = (),
    dataset: MappingOf[str, Sequence[str]] | None = None,
    meta: Callable[[Mapping], Iterable[Triple]] = lambda _: (),
) -> Answer:
    """The time limit starts once the graph is loaded. `meta` gives the triples of that graph."""
    with needing("rdf"):
        import pyoxigraph  # noqa: F401
    mapping = Mapping(snapshot)
    job = {"query": query.removeprefix("\ufeff"), "prefixes": mapping.prefixes, "seconds": seconds}
    job |= {"accept": accept, "dataset": dataset or {}}
    with tempfile.TemporaryFile() as given:
        given.write(json.dumps(job).encode() + b"\n")
        more = ((triple, mapping.iri("graph", META)) for triple in meta(mapping))
        quads = itertools.chain(mapping.quads(), more)
        given.writelines(f"{' '.join(triple)} {graph} .\n".encode() for triple, graph in quads)
        given.seek(0)
        command = [sys.executable, "-P", "-m", "knoten.features.queries.rdf.worker"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, bufsize=0, stdin=given, **pipes) as worker:  # type: ignore[call-overload]
            try:
                worker.stdout.readline()
                output, _ = worker.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                raise TimeLimit(seconds) from None
            finally:
                worker.kill()
    heading, _, data = output.partition(b"\n")
    if worker.returncode or not heading:
        raise StorageError(
            "the query ended its process",
            hint="It may be nested too deeply, or need too much memory.",
        )
    if "error" in (told := json.loads(heading)):
        raise InvalidInput(told["error"])
    return Answer(told["media_type"], data.decode(), mapping.prefixes)
