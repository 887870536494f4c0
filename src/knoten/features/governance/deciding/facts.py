"""A state of the graph as RDF, held by a child process that can be killed.

The child stays between writes and is sent only the nodes that differ.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from knoten.errors import InvalidInput, KnotenError, needing
from knoten.features.queries.rdf.mapping import Mapping as Triples
from knoten.model import names
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import as_text

PATIENCE_SECONDS = 10.0
_LOADING_SECONDS = 600
_AT_ONCE = 2000


class Undecided(KnotenError):
    """A claim or a shape gave no answer."""


@dataclass
class State:
    snapshot: Snapshot
    seals: Mapping[str, str]
    """Of its node files, but for those in `laid`."""
    laid: Mapping[str, str | None] = field(default_factory=dict)


class Facts:
    def __init__(self, *, former: bool = False) -> None:
        self.former = former
        """Decisions on these facts repeat the faults of the first release. Only audits ask that."""
        self._turn = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None
        self._premises = ""
        self._forget()

    @contextlib.contextmanager
    def about(self, state: State, *, empty: bool = False) -> Iterator[Triples]:
        """Within, `run` is about this state. With `empty`, only its prefixes matter."""
        with self._turn:
            triples = Triples(state.snapshot, doubt=False, former=self.former)
            if (premises := json.dumps(state.snapshot.config.premises)) != self._premises:
                self._forget()
                self.run("reset", triples.prefixes, self.former)
                self._premises = premises
            if not empty:
                self._load(state, triples)
            yield triples

    def run(self, job: str, *arguments: object, seconds: float | None = None) -> Any:
        child, seconds = self._child or self._start(), seconds or PATIENCE_SECONDS
        assert child.stdin and child.stdout
        line, timer = b"", threading.Timer(seconds, child.kill)
        timer.start()
        try:
            with contextlib.suppress(BrokenPipeError):
                child.stdin.write(json.dumps([job, seconds, arguments]).encode() + b"\n")
                child.stdin.flush()
                line = child.stdout.readline()
        finally:
            timer.cancel()
            if not line:
                self.close()
        if not line:
            raise Undecided(f"a policy gave no answer within {seconds:g} seconds")
        if "error" in (told := json.loads(line)):
            raise InvalidInput(told["error"])
        return told["answer"]

    def close(self) -> None:
        if self._child:
            self._end()
        self._child = None
        self._forget()

    def _forget(self) -> None:
        self._premises = ""
        self._loaded: dict[str, str | None] = {}
        self._shown: Callable[[], State | None] = lambda: None
        self._indirect: set[str] = set()

    def _start(self) -> subprocess.Popen[bytes]:
        with needing("govern"):
            for name in ("pyoxigraph", "shacl"):
                importlib.import_module(name)
        self._child = child = subprocess.Popen(
            [sys.executable, "-P", "-m", "knoten.features.governance.deciding.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._end = weakref.finalize(self, _end, child)
        return child

    def _load(self, state: State, triples: Triples) -> None:
        if state is self._shown():
            return
        snapshot, seals = state.snapshot, {**state.seals, **state.laid}
        changed = {names.node_id(path) for path, _ in seals.items() ^ self._loaded.items()}
        # A link written with a former id leads elsewhere once that name changes hands.
        renamed = [n.id for n in snapshot.nodes(Filter(changed, field="knoten")) if n.other_names]
        citers = (link.source for link in snapshot.links(targets=renamed))
        stale, self._indirect = sorted({*changed, *self._indirect, *citers}), set()
        for start in range(0, len(stale), _AT_ONCE):
            texts = dict.fromkeys(some := stale[start : start + _AT_ONCE], "")
            for node in snapshot.nodes(Filter(some)):
                graph = triples.graph_of(node)
                texts[node.id] = "".join(
                    f"{' '.join(t)} {graph} .\n" for t in triples.triples(node)
                )
                self._indirect |= {node.id} if _is_indirect(node) else set()
            self.run("put", texts, seconds=_LOADING_SECONDS)
        self._loaded, self._shown = seals, weakref.ref(state)


def _is_indirect(node: Node) -> bool:
    written: list[Any] = node.listed("links")
    return any(as_text(raw["to"]) != link.to for raw, link in zip(written, node.links, strict=True))


def _end(child: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), child:
        child.kill()
