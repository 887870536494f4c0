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
        self._model_name = os.environ.get("KNOTEN_MODEL")
        self._vectors: dict[str, Vector] = {}
        """By the digest of a node's file."""

    @functools.cached_property
    def _model(self) -> Model:
        from knoten.features.semantic.model import Model

        return Model(self._model_name)

    def cosines(self, text: str, views: Iterable[View]) -> dict[int, float]:
        """For each row of these views' nodes, how close it is to `text`."""
        wanted = self._model.vector(text)
        import numpy  # after the model, which says so if the extra is missing

        cosines: dict[int, float] = {}
        for view in views:
            query = "SELECT number, digest FROM nodes WHERE view = ?"
            digests = dict(view.db.execute(query, [view.name]))
            if digests:
                self._ensure_vectors(view, set(digests.values()))
                matrix = numpy.stack([self._vectors[digest] for digest in digests.values()])
                cosines.update(zip(digests, (matrix @ wanted).tolist(), strict=True))
        return cosines

    def _ensure_vectors(self, view: View, digests: set[str]) -> None:
        """Gets a vector for each digest: from memory, else from the file, else from the model."""
        if not digests <= self._vectors.keys():
            self._load_saved()
        unsaved: list[str] = []
        for digest in view.progress(sorted(digests - self._vectors.keys()), "Embedding nodes"):
            document = view.documents.get(digest)
            assert document
            self._vectors[digest] = self._model.vector(document.body.lstrip("# \n"))
            unsaved.append(digest)
            if len(unsaved) == _SAVED_AT_ONCE:  # so that an interrupted first run is not lost
                self._save(unsaved)
                unsaved = []
        if unsaved:
            self._save(unsaved)

    def _load_saved(self) -> None:
        import numpy

        with self._file() as db:
            saved = db.execute(
                "SELECT digest, vector FROM vectors WHERE model = ?", [self._model.identity]
            )
            size = self._model.vector("").nbytes
            self._vectors |= {
                digest: numpy.frombuffer(data, numpy.float32)
                for digest, data in saved
                if len(data) == size
            }

    def _save(self, digests: list[str]) -> None:
        identity = self._model.identity
        rows = [(identity, digest, self._vectors[digest].tobytes()) for digest in digests]
        with self._file() as db:
            db.executemany("REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    @contextlib.contextmanager
    def _file(self) -> Iterator[sqlite3.Connection]:
        """The database of vectors. A locked or damaged one costs time, and never the answer."""
        prepare(os.path.dirname(self._path), self._root)
        try:
            db = _connect(self._path)
        except sqlite3.Error as error:
            if is_locked(error):
                report_locked(self._path)
            else:
                with contextlib.suppress(OSError):
                    os.unlink(self._path)
            db = _connect(":memory:")
        with contextlib.closing(db), contextlib.suppress(sqlite3.Error), db:
            yield db


def _connect(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=patience(path))
    try:
        db.execute(
            "CREATE TABLE IF NOT EXISTS vectors (model, digest, vector, UNIQUE (model, digest))"
        )
    except sqlite3.Error:
        db.close()
        raise
    return db
