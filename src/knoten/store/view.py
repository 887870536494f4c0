"""A view: the cache's tables for one state of the graph, kept in step with its source."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.node import Node
from knoten.model.snapshot import Unreadable, file_order
from knoten.store.documents import Documents, load
from knoten.store.source import UNSETTLED, Source, Stamp, digest
from knoten.text.document import Document
from knoten.text.files import SIZE_LIMIT

Progress = Callable[[Collection[str], str], Iterable[str]]
"""Given the steps of a long job and its label, yields the steps as it reports on them."""


class Mark(NamedTuple):
    """A file as a derived answer saw it. An unreadable file has no document."""

    number: int
    id: str
    path: str
    digest: str | None


class View:
    def __init__(self, db: sqlite3.Connection, name: str, progress: Progress) -> None:
        self.db = db
        self.name = name
        self.progress = progress
        self.documents = Documents(db)
        self.words = self.documents.vocabulary()
        row = db.execute("SELECT generation FROM views WHERE view = ?", [name]).fetchone()
        self.generation: int = row[0] if row else 0

    def follow(self, source: Source, stamps: dict[str, Stamp]) -> None:
        """Parse the files whose stamps differ from those last seen, and no others."""
        seen = dict(self.db.execute("SELECT path, stamp FROM files WHERE view = ?", [self.name]))
        if seen == stamps:
            return
        stale = [path for path, stamp in stamps.items() if seen.get(path) != stamp]
        stale += seen.keys() - stamps.keys()
        changed = False
        for path in self.progress(sorted(stale), "Reading nodes"):
            changed |= self._refresh(source, path, stamps.get(path), known=path in seen)
        if changed:
            self.generation += 1
            self.db.execute("REPLACE INTO views VALUES (?, ?)", [self.name, self.generation])
            self.documents.drop_unused()

    def unreadable(self) -> list[Unreadable]:
        rows = self.db.execute(
            "SELECT path, id, problem FROM files INDEXED BY files_at_fault"
            " WHERE view = ? AND (problem IS NOT NULL OR shadowed) ORDER BY path",
            [self.name],
        )
        return [
            Unreadable(path, *load(problem)) if problem else self._twin(path, node_id)
            for path, node_id, problem in rows.fetchall()
        ]

    def path(self, node_id: str) -> str | None:
        paths = (path for other, path in self.files_like(node_id) if other == node_id)
        return min(paths, key=_shallow_first, default=None)

    def files_like(self, node_id: str) -> list[tuple[str, str]]:
        """The ids and paths of the files whose id is this one, but for case."""
        query = "SELECT id, path FROM files INDEXED BY files_by_id WHERE view = ? AND folded = ?"
        return self.db.execute(query, [self.name, node_id.casefold()]).fetchall()

    def node(self, mark: Mark) -> Node | None:
        document = self.documents.get(mark.digest)
        return Node(mark.id, mark.path, document) if document else None

    def outdated_marks(self, name: str) -> list[Mark]:
        """What the answer `name` saw that is no longer so."""
        rows = self.db.execute(
            "SELECT mark, id, path, digest FROM marks m WHERE view = ? AND name = ? AND NOT EXISTS"
            " (SELECT 1 FROM files f WHERE f.view = m.view AND f.path = m.path"
            "  AND f.digest IS m.digest AND NOT shadowed)",
            [self.name, name],
        )
        return [Mark(*row) for row in rows]

    def unmarked_ids(self, name: str) -> list[str]:
        rows = self.db.execute(f"SELECT id {_UNMARKED}", {"view": self.name, "name": name})
        return [node_id for (node_id,) in rows]

    def move_marks(self, name: str) -> tuple[list[Mark], list[Mark]]:
        """Bring the marks of `name` up to date. Gives those removed and those added."""
        removed = self.outdated_marks(name)
        self.db.executemany("DELETE FROM marks WHERE mark = ?", [mark[:1] for mark in removed])
        added = self.db.execute(
            f"INSERT INTO marks SELECT NULL, :view, :name, path, id, digest {_UNMARKED}"
            " RETURNING mark, id, path, digest",
            {"view": self.name, "name": name},
        )
        return removed, sorted(Mark(*row) for row in added)

    def _refresh(self, source: Source, path: str, stamp: Stamp | None, known: bool) -> bool:
        """Bring one file up to date, and say whether its content differed."""
        key, document, problem = (None, None, None)
        if stamp is not None:
            key, document, problem = self._read(source, path, stamp)
        # A failure to read may pass without any change to the file.
        kept_stamp = None if stamp == UNSETTLED or problem else stamp
        place = [self.name, path]
        if known:
            query = "SELECT digest, problem, stamp FROM files WHERE view = ? AND path = ?"
            *content, old_stamp = self.db.execute(query, place).fetchone()
            if content == [key, problem]:
                if old_stamp != kept_stamp:
                    update = "UPDATE files SET stamp = ? WHERE view = ? AND path = ?"
                    self.db.execute(update, [kept_stamp, *place])
                return False
            self.db.execute("DELETE FROM files WHERE view = ? AND path = ?", place)
        node_id = names.node_id(path)
        rivals = [other for twin, other in self.files_like(node_id) if twin == node_id]
        if key or problem:
            row = [*place, kept_stamp, node_id, node_id.casefold(), key, problem]
            self.db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, 0)", row)
        if known or rivals:
            self._elect(node_id)
        elif key and document:
            self._insert(Node(node_id, path, document), key)
        return True

    def _read(
        self, source: Source, path: str, stamp: Stamp
    ) -> tuple[str | None, Document | None, str | None]:
        """A file's digest and document, or else why it has none."""
        if isinstance(stamp, str) and (document := self.documents.get(stamp)):
            return stamp, document, None
        try:
            data = source.read(path, SIZE_LIMIT)
            if data is None:
                return None, None, None
            key = digest(data)
            return key, self.documents.get(key) or self.documents.add(key, data), None
        except InvalidInput as error:
            return None, None, json.dumps([error.line or 1, error.message, error.hint])

    def _elect(self, node_id: str) -> None:
        """Make the node of this id anew, from the first of the files that claim it."""
        self.db.execute("DELETE FROM links WHERE view = ? AND source = ?", [self.name, node_id])
        self.db.execute(
            "DELETE FROM nodes WHERE view = ? AND name = ?", [self.name, file_order(node_id)]
        )
        first = self.path(node_id)
        rows = self.db.execute(
            "UPDATE files INDEXED BY files_by_id SET shadowed = path != ?"
            " WHERE view = ? AND folded = ? AND id = ? RETURNING path, digest",
            [first, self.name, node_id.casefold(), node_id],
        )
        key = dict(rows).get(first)
        if key and (document := self.documents.get(key)):
            self._insert(Node(node_id, first, document), key)

    def _insert(self, node: Node, key: str) -> None:
        head = node.head
        self.db.execute(
            "INSERT INTO nodes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(self.name, file_order(node.id), node.id, node.path, key),
                *(head.type, head.status, head.title, json.dumps(head.tags)),
                *(head.created, head.moved, json.dumps(list(node.fields))),
                node.says(self.words.heading.reopen),
            ),
        )
        self.db.executemany(
            "INSERT INTO links VALUES (?, ?, ?, ?, ?)",
            [(self.name, node.id, at, link.rel, link.to) for at, link in enumerate(node.links)],
        )

    def _twin(self, path: str, node_id: str) -> Unreadable:
        message = f"duplicate id '{node_id}': {self.path(node_id)} has it too"
        return Unreadable(path, 1, message, "Rename or remove one of the two files.")


_UNMARKED = (
    "FROM files f WHERE view = :view AND NOT shadowed AND NOT EXISTS"
    " (SELECT 1 FROM marks m WHERE m.view = :view AND m.name = :name AND m.path = f.path"
    "  AND m.digest IS f.digest)"
)


def _shallow_first(path: str) -> tuple[int, str]:
    return path.count("/"), path
