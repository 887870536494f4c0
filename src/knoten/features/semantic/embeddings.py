"""The vectors of a graph's nodes, cached by content.

They have a file of their own, since they are slow to make and no upgrade of knoten outdates them.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sqlite3
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from knoten.store.cache.database import is_locked, patience, report_locked
from knoten.store.cache.folders import prepare, shared_folder
from knoten.store.cache.view import View

if TYPE_CHECKING:
    from knoten.features.semantic.model import Model, Vector

_FILE = "vectors.sqlite"
_SAVED_AT_ONCE = 100


class NodeEmbeddings:
    """Embeds nodes and queries. The model is loaded on first use."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._path = os.path.join(shared_folder(root), _FILE)
        self._name = os.environ.get("KNOTEN_MODEL")
        self._known: dict[str, Vector] = {}

    @functools.cached_property
    def _model(self) -> Model:
        from knoten.features.semantic.model import Model

        return Model(self._name)

    def cosines(self, text: str, views: Iterable[View]) -> dict[int, float]:
        """For each row of these views' nodes, how close it is to `text`."""
        asked, found = self._model.vector(text), dict[int, float]()
        import numpy

        for view in views:
            query = "SELECT number, digest FROM nodes WHERE view = ?"
            if rows := dict(view.db.execute(query, [view.name])):
                self._learn(view, set(rows.values()))
                closeness = numpy.stack([self._known[digest] for digest in rows.values()]) @ asked
                found.update(zip(rows, closeness.tolist(), strict=True))
        return found

    def _learn(self, view: View, digests: set[str]) -> None:
        import numpy

        if not digests <= self._known.keys():
            with self._file() as db:
                stored = db.execute(
                    "SELECT digest, vector FROM vectors WHERE model = ?", [self._model.identity]
                )
                size = self._model.vector("").nbytes
                self._known |= {
                    key: numpy.frombuffer(data, numpy.float32)
                    for key, data in stored
                    if len(data) == size
                }
        fresh: list[str] = []
        for digest in view.progress(sorted(digests - self._known.keys()), "Embedding nodes"):
            document = view.documents.get(digest)
            assert document
            self._known[digest] = self._model.vector(document.body.lstrip("# \n"))
            fresh.append(digest)
            if len(fresh) == _SAVED_AT_ONCE:  # so that an interrupted first run is not lost
                self._save(fresh)
        self._save(fresh)

    def _save(self, digests: list[str]) -> None:
        rows = [(self._model.identity, key, self._known[key].tobytes()) for key in digests]
        digests.clear()
        if rows:
            with self._file() as db:
                db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    @contextlib.contextmanager
    def _file(self) -> Iterator[sqlite3.Connection]:
        """Whatever is wrong with it costs time, and never the answer."""
        prepare(os.path.dirname(self._path), self._root)
        try:
            db = _opened(self._path)
        except sqlite3.Error as error:
            if is_locked(error):
                report_locked(self._path)
            else:
                with contextlib.suppress(OSError):
                    os.unlink(self._path)
            db = _opened(":memory:")
        with contextlib.closing(db), contextlib.suppress(sqlite3.Error), db:
            yield db


def _opened(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=patience(path))
    try:
        db.execute(
            "CREATE TABLE IF NOT EXISTS vectors (model, digest, vector, UNIQUE (model, digest))"
        )
    except sqlite3.Error:
        db.close()
        raise
    return db
