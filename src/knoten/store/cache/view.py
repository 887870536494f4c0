"""A view: the cache's tables for one state of the graph, kept in step with its source."""

from __future__ import annotations

import functools
import json
import sqlite3
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, Protocol

from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.node import OWN_KEY, Node
from knoten.model.snapshot import Unreadable, file_order
from knoten.model.vocabulary import Vocabulary
from knoten.store.cache.documents import Documents, load
from knoten.store.cache.stamps import SeenStamps
from knoten.store.source import UNSETTLED, Source, Stamp, digest
from knoten.text.document import Document
from knoten.text.files import SIZE_LIMIT

Progress = Callable[[Collection[str], str], Iterable[str]]
"""Given the steps of a long job and its label, yields the steps as it reports on them."""


Remark = tuple[str, str | None]
"""A warning, and the id of a node file that would make it moot."""
ProvidedDocuments = tuple[dict[str, Document], list[Remark]]
"""Nodes that have no file, such as the claims made in commits, by id, and warnings about them."""


class Embeddings(Protocol):
    """What search by meaning needs."""

    def cosines(self, text: str, views: Iterable[View]) -> dict[int, float]:
        """For each row of these views' nodes, how close it is to `text`."""


class Earlier(NamedTuple):
    """An id that changed, with its row of `nodes` and its node as they were, if it had any."""

    id: str
    number: int | None
    node: Node | None


class _Content(NamedTuple):
    """A file's digest and document, or else why it has none. A file that is gone has neither."""

    digest: str | None = None
    document: Document | None = None
    problem: str | None = None


class View:
    """The rows of the cache that hold one state of a graph, such as its work tree or a commit.

    Its `generation` rises whenever a node changes. A *follower*, such as the search index, is kept
    up to date step by step: the view notes each change in that follower's *backlog*.
    """

    def __init__(
        self,
        db: sqlite3.Connection,
        name: str,
        progress: Progress,
        embeddings: Embeddings | None = None,
    ) -> None:
        """With `embeddings`, search goes by meaning too."""
        self.embeddings = embeddings
        self.db = db
        self.name = name
        self.progress = progress
        self.documents = Documents(db)
        self.words = Vocabulary(self.documents.pack("core"))
        row = db.execute("SELECT generation FROM views WHERE view = ?", [name]).fetchone()
        self.generation: int = row[0] if row else 0
        self._saved_generation = self.generation
        self._seen = SeenStamps(db, name)

    def update_files(self, source: Source, stamps: dict[str, Stamp]) -> None:
        """Parse the files whose stamps differ from those last seen, and no others."""
        for path in self.progress(self._seen.differing(stamps), "Reading nodes"):
            stamp = stamps.get(path)
            content = _Content() if stamp is None else self._read(source, path, stamp)
            self._replace(path, content)
            if stamp is None:
                self._seen.forget(path)
            elif content.digest and stamp != UNSETTLED:
                self._seen.note(path, stamp)
            else:  # read it again next time: a failure may pass without any change to the file
                self._seen.note(path, None)
        self.save()

    def reread(self, source: Source, paths: Iterable[str]) -> None:
        """Parse files whose content may never reach the disk. `save` must follow.

        The next `follow` reads them again.
        """
        for path in paths:
            self._replace(path, self._read(source, path, UNSETTLED))
            self._seen.note(path, None)

    def save(self) -> None:
        self._seen.save()
        if self.generation != self._saved_generation:
            self._saved_generation = self.generation
            self.db.execute("REPLACE INTO views VALUES (?, ?)", [self.name, self.generation])
            self.documents.drop_unused()

    def files(self, ids: Collection[str] | None) -> list[Node]:
        """The readable nodes that have a file, deleted ones too."""
        if ids is None:
            query = "SELECT id, path, digest FROM files WHERE view = ? AND NOT shadowed"
            rows = self.db.execute(query, [self.name]).fetchall()
        else:
            alike = self.db.execute(
                "SELECT id, path, digest FROM files INDEXED BY files_by_id"
                " WHERE view = ? AND NOT shadowed AND folded IN (SELECT value FROM json_each(?))",
                [self.name, json.dumps([node_id.casefold() for node_id in ids])],
            )
            wanted = set(ids)
            rows = [row for row in alike if row[0] in wanted]
        nodes = [self.node(*row) for row in rows]
        return [node for node in nodes if node]

    def update_provided_nodes(self, state: str, read: Callable[[], ProvidedDocuments]) -> None:
        """Bring the nodes that have no file up to date. They are read only if `state` is new."""
        row = self.db.execute("SELECT state FROM histories WHERE view = ?", [self.name]).fetchone()
        last_state = row[0] if row else ""
        if state == last_state:
            return
        documents, remarks = read()
        self.db.execute(
            "REPLACE INTO histories VALUES (?, ?, ?)", [self.name, state, json.dumps(remarks)]
        )
        self._replace_claims(documents)
        self.save()

    def recalled(self, name: str) -> list[str]:
        """What a source of nodes last had `remember` keep under this name, or else nothing."""
        query = "SELECT answer FROM answers WHERE view = ? AND name = ?"
        row = self.db.execute(query, [self.name, name]).fetchone()
        return load(row[0]) if row else []

    def remember(self, name: str, texts: list[str]) -> None:
        row = [self.name, name, json.dumps(texts)]
        self.db.execute("REPLACE INTO answers VALUES (?, ?, 0, '', ?)", row)

    def _replace_claims(self, documents: dict[str, Document]) -> None:
        old = dict(self.db.execute("SELECT id, digest FROM claims WHERE view = ?", [self.name]))
        new = dict(zip(documents, self.documents.add_parsed(documents.values()), strict=True))
        changed = sorted({node_id for node_id, _ in old.items() ^ new.items()})
        if not changed:
            return
        self._note_in_backlogs(changed)
        gone = [(self.name, node_id) for node_id in old.keys() - new.keys()]
        self.db.executemany("DELETE FROM claims WHERE view = ? AND id = ?", gone)
        rows = [(self.name, node_id, new[node_id]) for node_id in changed if node_id in new]
        self.db.executemany("REPLACE INTO claims VALUES (?, ?, ?)", rows)
        taken = old.keys() | map(names.node_id, self._seen.by_path)
        for node_id in taken.intersection(changed):
            self._rebuild(node_id)
        fresh = (node_id for node_id in changed if node_id not in taken)
        self._insert([(Node(node_id, None, documents[node_id]), new[node_id]) for node_id in fresh])
        self.generation += 1

    def remarks(self) -> list[str]:
        """The warnings that came with the claims, and one for each claim that a file overrules."""
        row = self.db.execute(
            "SELECT remarks FROM histories WHERE view = ?", [self.name]
        ).fetchone()
        if not row:
            return []
        remarks = [text for text, node_id in load(row[0]) if not (node_id and self.path(node_id))]
        overruled = self.db.execute(
            "SELECT id, c.digest FROM files f CROSS JOIN claims c USING (view, id)"
            " WHERE view = ? ORDER BY id",
            [self.name],
        )
        for node_id, key in overruled.fetchall():
            claim = self.node(node_id, None, key)
            if claim and claim.status:
                maker = claim.origin or "a commit"
                remarks.append(f"{maker} makes '{node_id}' {claim.status}, but its file decides")
        return remarks

    def aliases_in_use(self) -> dict[str, str]:
        """The other names that some link is written with, and that are no node's own id."""
        rows = self.db.execute(
            "SELECT alias, min(id) FROM aliases a WHERE view = :view AND EXISTS"
            " (SELECT 1 FROM links WHERE view = :view AND target = alias) GROUP BY alias",
            {"view": self.name},
        ).fetchall()
        return {alias: node_id for alias, node_id in rows if not self._is_taken(alias)}

    def link_targets(self, prefix: str) -> list[str]:
        """The targets of links, as written, that start with `prefix`."""
        query = (
            "SELECT DISTINCT target FROM links WHERE view = ?1 AND target BETWEEN ?2 AND ?2 || ?3"
        )
        return [to for (to,) in self.db.execute(query, [self.name, prefix, "\U0010ffff"])]

    def unreadable(self) -> list[Unreadable]:
        rows = self.db.execute(
            "SELECT path, id, problem FROM files INDEXED BY files_at_fault"
            " WHERE view = ? AND (problem IS NOT NULL OR shadowed) ORDER BY path",
            [self.name],
        )
        return [
            Unreadable(path, *load(problem)) if problem else self._duplicate(path, node_id)
            for path, node_id, problem in rows.fetchall()
        ]

    def path(self, node_id: str) -> str | None:
        """The file that has this id: of several, the one that lies least deep."""
        paths = (path for other, path in self.files_like(node_id) if other == node_id)
        return min(paths, key=_shallow_first, default=None)

    def files_like(self, node_id: str) -> list[tuple[str, str]]:
        """The ids and paths of the files whose id is this one, but for case."""
        query = "SELECT id, path FROM files INDEXED BY files_by_id WHERE view = ? AND folded = ?"
        return self.db.execute(query, [self.name, node_id.casefold()]).fetchall()

    def backlog(self, follower: str) -> list[Earlier] | None:
        """What changed since `follower` last caught up, or None if it never has."""
        if not self._is_followed_by(follower):
            return None
        place = [self.name, follower]
        query = "SELECT id, number, path, digest FROM backlog WHERE view = ? AND name = ?"
        return [
            Earlier(node_id, number, self.node(node_id, path, key))
            for node_id, number, path, key in self.db.execute(query, place).fetchall()
        ]

    def changed_ids(self, follower: str) -> set[str] | None:
        """The ids in a follower's `backlog`."""
        if not self._is_followed_by(follower):
            return None
        query = "SELECT id FROM backlog WHERE view = ? AND name = ?"
        return {node_id for (node_id,) in self.db.execute(query, [self.name, follower])}

    def _is_followed_by(self, follower: str) -> bool:
        query = "SELECT 1 FROM followers WHERE view = ? AND name = ?"
        return bool(self.db.execute(query, [self.name, follower]).fetchone())

    def caught_up(self, follower: str) -> None:
        """Empty a follower's backlog, and note changes for it from here on."""
        place = [self.name, follower]
        self.db.execute("INSERT OR IGNORE INTO followers VALUES (?, ?)", place)
        self.db.execute("DELETE FROM backlog WHERE view = ? AND name = ?", place)

    def node(self, node_id: str, path: str | None, key: str | None) -> Node | None:
        """A node made from the document whose digest is `key`, if the cache has that."""
        document = self.documents.get(key)
        return Node(node_id, path, document) if document else None

    def _is_taken(self, node_id: str) -> bool:
        return bool(self.path(node_id) or self._claim_digest(node_id))

    def _claim_digest(self, node_id: str) -> str | None:
        query = "SELECT digest FROM claims WHERE view = ? AND id = ?"
        row = self.db.execute(query, [self.name, node_id]).fetchone()
        return row[0] if row else None

    def _replace(self, path: str, content: _Content) -> None:
        """Bring the rows of one file up to date, if its content differs."""
        place, node_id = [self.name, path], names.node_id(path)
        query = "SELECT digest, problem FROM files WHERE view = ? AND path = ?"
        old = self.db.execute(query, place).fetchone() if path in self._seen.by_path else None
        if (old or (None, None)) == (content.digest, content.problem):
            return
        self._note_in_backlogs([node_id])
        was_taken = old or self._is_taken(node_id)
        if old:
            self.db.execute("DELETE FROM files WHERE view = ? AND path = ?", place)
        if content.digest or content.problem:
            row = [*place, node_id, node_id.casefold(), content.digest, content.problem]
            self.db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, 0)", row)
        if was_taken:
            self._rebuild(node_id)
        elif content.digest and content.document:
            self._insert([(Node(node_id, path, content.document), content.digest)])
        self.generation += 1

    def _note_in_backlogs(self, ids: list[str]) -> None:
        self.db.execute(
            "INSERT OR IGNORE INTO backlog SELECT f.view, f.name, value, number, n.path, digest"
            " FROM followers f CROSS JOIN json_each(?)"
            " LEFT JOIN nodes n ON n.view = f.view AND n.name = value || '.md' WHERE f.view = ?",
            [json.dumps(ids), self.name],
        )

    def _read(self, source: Source, path: str, stamp: Stamp) -> _Content:
        if isinstance(stamp, str) and (document := self.documents.get(stamp)):
            return _Content(stamp, document)
        try:
            data = source.read(path, SIZE_LIMIT)
            if data is None:
                return _Content()
            key = digest(data)
            return _Content(key, self.documents.get(key) or self.documents.add(key, data))
        except InvalidInput as error:
            return _Content(problem=json.dumps([error.line or 1, error.message, error.hint]))

    def _rebuild(self, node_id: str) -> None:
        """Make the node of this id anew, from the first file that has it, or else from a claim."""
        self.db.execute("DELETE FROM aliases WHERE view = ? AND id = ?", [self.name, node_id])
        self.db.execute("DELETE FROM links WHERE view = ? AND source = ?", [self.name, node_id])
        self.db.execute(
            "DELETE FROM nodes WHERE view = ? AND name = ?", [self.name, file_order(node_id)]
        )
        first = self.path(node_id)
        files = "files INDEXED BY files_by_id"
        with_this_id = "view = ? AND folded = ? AND id = ?"
        place = [self.name, node_id.casefold(), node_id]
        self.db.execute(
            f"UPDATE {files} SET shadowed = path != ? WHERE {with_this_id}", [first, *place]
        )
        rows = self.db.execute(f"SELECT path, digest FROM {files} WHERE {with_this_id}", place)
        key = dict(rows).get(first) if first else self._claim_digest(node_id)
        if key and (node := self.node(node_id, first, key)):
            self._insert([(node, key)])

    def _insert(self, nodes: list[tuple[Node, str]]) -> None:
        """Add nodes, each with its digest, to `nodes`, `links` and `aliases`."""
        view = self.name
        nodes = [(node, key) for node, key in nodes if not node.is_deleted]
        self.db.executemany(
            "INSERT INTO nodes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [self._row(node, key) for node, key in nodes],
        )
        self.db.executemany(
            "INSERT INTO links VALUES (?, ?, ?, ?, ?)",
            [
                (view, link.source, position, link.rel, link.to)
                for node, _ in nodes
                for position, link in enumerate(node.links)
            ],
        )
        self.db.executemany(
            "INSERT OR IGNORE INTO aliases VALUES (?, ?, ?)",
            [
                (view, name, node.id)
                for node, _ in nodes
                if OWN_KEY in node.fields
                for name in node.other_names
            ],
        )

    def _row(self, node: Node, key: str) -> tuple[str | None, ...]:
        head = node.head
        return (
            *(self.name, file_order(node.id), node.id, node.path, key),
            *(head.type, head.status, head.title, _json_list(*head.tags), head.created, head.moved),
            _json_list(*node.fields),
            _json_list(*node.mapping(OWN_KEY)) if OWN_KEY in node.fields else None,
            node.says(self.words.heading.reopen) if node.document.sections else None,
        )

    def _duplicate(self, path: str, node_id: str) -> Unreadable:
        message = f"duplicate id '{node_id}': {self.path(node_id)} has it too"
        return Unreadable(path, 1, message, "Rename or remove one of the two files.")


@functools.lru_cache(maxsize=4096)
def _json_list(*words: str) -> str:
    return json.dumps(words)


def _shallow_first(path: str) -> tuple[int, str]:
    return path.count("/"), path
