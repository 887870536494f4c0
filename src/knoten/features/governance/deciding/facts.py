"""A state of the graph as RDF, held by a child process that can be killed.

The child stays between writes and is sent only the nodes that differ.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from knoten.errors import KnotenError, TimeLimit, needing
from knoten.features.queries.rdf.mapping import Mapping as RdfMapping
from knoten.features.queries.rdf.mapping import quad_line
from knoten.features.queries.rdf.worker_process import WorkerEnded, WorkerProcess
from knoten.model import names
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import as_text

POLICY_SECONDS = 10.0
_LOADING_SECONDS = 600
_NODES_PER_JOB = 2000


class Undecided(KnotenError):
    """A claim or a shape gave no answer."""


@dataclass
class State:
    """A snapshot, with the hashes that tell which of its nodes differ from another state's."""

    snapshot: Snapshot
    seals: Mapping[str, str]
    """The hash of each node file by its path, unless `laid` has that path."""
    laid: Mapping[str, str | None] = field(default_factory=dict)
    """The same for the files that a change lays over those. None stands for a removed file."""


class Facts:
    """Evaluates claims and shapes on one state at a time. The child starts with the first job."""

    def __init__(self, *, former: bool = False) -> None:
        self.former = former
        """Decisions on these facts repeat the faults of the first release. Only audits ask that."""
        self._lock = threading.RLock()
        self._worker: WorkerProcess | None = None
        self._premises = ""
        self._forget_loaded()

    @contextlib.contextmanager
    def about(self, state: State, *, empty: bool = False) -> Iterator[RdfMapping]:
        """Makes `run` answer about this state inside the block.

        With `empty` only the state's prefixes matter, and no node is loaded.
        """
        with self._lock:
            mapping = RdfMapping(state.snapshot, doubt=False, former=self.former)
            premises = json.dumps(state.snapshot.config.premises)
            if premises != self._premises:
                self._forget_loaded()
                self.run("reset", mapping.prefixes, self.former)
                self._premises = premises
            if not empty:
                self._load(state, mapping)
            yield mapping

    def run(self, job: str, *arguments: object, seconds: float | None = None) -> Any:
        """Calls a method of `PolicyWorker` in the child. No answer raises `Undecided`."""
        if self._worker is None:
            self._worker = _start_worker()
        worker = self._worker
        seconds = seconds or POLICY_SECONDS
        try:
            return worker.run(job, *arguments, seconds=seconds)
        except (TimeLimit, WorkerEnded):
            raise Undecided(f"a policy gave no answer within {seconds:g} seconds") from None
        finally:
            if worker.is_closed:
                self.close()

    def close(self) -> None:
        """Ends the child. The next job starts another, which is sent every node."""
        if self._worker:
            self._worker.close()
        self._worker = None
        self._forget_loaded()

    def _forget_loaded(self) -> None:
        self._premises = ""
        self._loaded_seals: dict[str, str | None] = {}
        self._loaded_state: Callable[[], State | None] = lambda: None  # a weak reference
        self._linking_by_alias: set[str] = set()

    def _load(self, state: State, mapping: RdfMapping) -> None:
        """Sends the child the nodes whose triples may differ from those that it holds."""
        if state is self._loaded_state():
            return
        seals = {**state.seals, **state.laid}
        stale = self._stale_ids(state.snapshot, seals)
        self._linking_by_alias = set()
        for start in range(0, len(stale), _NODES_PER_JOB):
            self._send(state.snapshot, mapping, stale[start : start + _NODES_PER_JOB])
        self._loaded_seals = seals
        self._loaded_state = weakref.ref(state)

    def _stale_ids(self, snapshot: Snapshot, seals: dict[str, str | None]) -> list[str]:
        changed = {names.node_id(path) for path, _ in seals.items() ^ self._loaded_seals.items()}
        # A link written with a former id leads elsewhere once that name changes hands.
        renamed = [
            node.id for node in snapshot.nodes(Filter(changed, field="knoten")) if node.other_names
        ]
        citers = (link.source for link in snapshot.links(targets=renamed))
        return sorted({*changed, *self._linking_by_alias, *citers})

    def _send(self, snapshot: Snapshot, mapping: RdfMapping, ids: list[str]) -> None:
        quads_by_node = dict.fromkeys(ids, "")  # a node that is gone has none
        for node in snapshot.nodes(Filter(ids)):
            graph = mapping.graph_of(node)
            lines = (quad_line(triple, graph) for triple in mapping.triples(node))
            quads_by_node[node.id] = "".join(lines)
            if _links_by_alias(node):
                self._linking_by_alias.add(node.id)
        self.run("put", quads_by_node, seconds=_LOADING_SECONDS)


def _start_worker() -> WorkerProcess:
    with needing("govern"):  # the child could not say what it lacks
        for name in ("pyoxigraph", "shacl"):
            importlib.import_module(name)
    return WorkerProcess("knoten.features.governance.deciding.worker")


def _links_by_alias(node: Node) -> bool:
    """Whether one of its links names its target otherwise than by the present id."""
    written: list[Any] = node.listed("links")
    return any(as_text(raw["to"]) != link.to for raw, link in zip(written, node.links, strict=True))
