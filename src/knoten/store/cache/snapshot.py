"""A snapshot that answers from a view of the cache."""

from __future__ import annotations

import functools
import json
import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from knoten.errors import InvalidInput
from knoten.model.config import Config
from knoten.model.names import ATTACHMENTS, attachment_path
from knoten.model.node import OWN_KEY, Head, Link, Node
from knoten.model.partitions import ROOT
from knoten.model.short_ids import short_id
from knoten.model.snapshot import (
    ALL,
    Answer,
    Delta,
    Filter,
    Match,
    Restore,
    Rows,
    Snapshot,
    Unreadable,
    file_order,
)
from knoten.store.cache.documents import load, unpack, unpack_value
from knoten.store.cache.view import View
from knoten.store.folder import Folder
from knoten.store.source import Source, digest
from knoten.text.values import Value

if TYPE_CHECKING:
    from knoten.store.cache.catalogue import Catalogue
    from knoten.store.cache.search import SearchIndex

_HEAD = "id, type, status, title, tags, created, moved"
_INDEXED_FIELDS = ("attachments", OWN_KEY)  # every write asks for them
# `partition_of` in SQL: the folder after "nodes/", whose name starts at the 7th character.
_PARTITION = (
    f"coalesce(nullif(substr(path, 7, max(instr(substr(path, 7), '/') - 1, 0)), ''), '{ROOT}')"
)
_AMONG = "IN (SELECT value FROM json_each(?))"
_link = functools.partial(tuple.__new__, Link)  # `Link._make`, without a call into Python for each


class CachedSnapshot(Snapshot):
    """A snapshot that answers with SQL from a view of the cache, and reads files from `source`."""

    def __init__(
        self, view: View, source: Source, config: Config, faults: list[Unreadable]
    ) -> None:
        """`faults` are those of the config and the history, which the view knows nothing of."""
        self.config = config
        self.unreadable = [*faults, *view.unreadable()]
        self._view = view
        self._db = view.db
        self._source = source
        # Not through `keep`: a check asks for a head once for each link, and that costs two calls.
        self._heads: dict[str, Head | None] = {}
        self._aliases = view.aliases_in_use()
        # All that a stored answer depends on besides the nodes.
        self._premises = json.dumps([config.premises, self._aliases])

    @property
    def state(self) -> str:
        """A fingerprint of this snapshot, which differs whenever an answer about it may."""
        return f"{self._view.name} {self._view.generation} {zlib.crc32(self._premises.encode())}"

    @property
    def config_with_mounts(self) -> Config:
        """The config with the mounts' words too. Where both have a word, this graph's counts."""
        return self.config

    def members(self) -> dict[str, CachedSnapshot]:
        """This graph and all that it mounts, at any depth, by the prefix of their ids."""
        return {"": self}

    @property
    def partitions(self) -> dict[str, int]:
        """The number of nodes in each partition that has any."""
        query = f"SELECT {_PARTITION} AS name, count(*) FROM nodes WHERE view = ? GROUP BY 1"
        return self.remember("partitions", lambda: dict(self._db.execute(query, [self._view.name])))

    def ids_in(self, partition: str) -> list[str]:
        query = f"SELECT id FROM nodes WHERE view = ? AND {_PARTITION} = ?"
        return [node_id for (node_id,) in self._db.execute(query, [self._view.name, partition])]

    def node(self, node_id: str) -> Node | None:
        return next(self.nodes(Filter(ids=[node_id])), None)

    def head(self, node_id: str) -> Head | None:
        if node_id not in self._heads:
            query = f"SELECT {_HEAD} FROM nodes WHERE view = ? AND name = ?"
            row = self._db.execute(query, [self._view.name, file_order(node_id)]).fetchone()
            self._heads[node_id] = _head(row) if row else None
        return self._heads[node_id]

    def path(self, node_id: str) -> str | None:
        return self._view.path(node_id)

    def alias_of(self, name: str) -> str | None:
        query = "SELECT min(id) FROM aliases WHERE view = ? AND alias = ?"
        node_id: str | None = self._db.execute(query, [self._view.name, name]).fetchone()[0]
        return node_id

    def statuses(self, where: Filter = ALL) -> dict[str, str]:
        return dict(self._select("id, status", where, order="NULL"))

    def remarks(self) -> list[str]:
        return self._view.remarks()

    def with_uuid(self, text: str) -> list[str]:
        if not self.config.kinds:
            return []
        from knoten.model.identity import as_prefix

        prefix = as_prefix(text)
        return self.catalogue.with_prefix(prefix) if prefix else []

    def with_name(self, name: str) -> list[str]:
        types = self.config.entity_types
        if not types or not name.strip():
            return []
        return self.ids(Filter(ids=self.catalogue.named(name), types=types))

    def with_short_id(self, name: str) -> list[str]:
        # The ids that are NAME, a dash and one more word. "." is the character after "-".
        query = (
            "SELECT id FROM nodes WHERE view = :view AND name > :stem || '-'"
            " AND name < :stem || '.' AND NOT instr(substr(id, length(:stem) + 2), '-')"
        )
        ids = [key for (key,) in self._db.execute(query, {"view": self._view.name, "stem": name})]
        return [node.id for node in self.nodes(Filter(ids)) if short_id(node) == name]

    def files(self, ids: Collection[str] | None) -> list[Node]:
        """The nodes that have a file, deleted ones too."""
        return [
            Node(node.id, node.path, node.document, self._aliases) for node in self._view.files(ids)
        ]

    def listing(self, folder: str) -> list[str]:
        return self._source.listing(folder)

    def paths_differing_from(self, other: CachedSnapshot, folder: str) -> list[str]:
        """The files of `other` in a folder that are gone here, or differ in more than spacing."""
        ours, theirs = self._source.known_digests(folder), other._source.known_digests(folder)
        differing = []
        for path in other.listing(folder):
            if path in ours and ours[path] == theirs.get(path):
                continue
            if (self.read(path) or b"").split() != (other.read(path) or b"").split():
                differing.append(path)
        return differing

    def ids_differing_from(self, other: CachedSnapshot) -> list[str]:
        """The ids whose file or claim is not the same in another view of this cache."""
        query = " UNION ".join(
            f"SELECT id FROM {table} one WHERE view = {a} AND NOT EXISTS (SELECT 1 FROM {table}"
            f" WHERE view = {b} AND {key} = one.{key} AND digest IS one.digest)"
            for table, key in (("files", "path"), ("claims", "id"))
            for a, b in ((":a", ":b"), (":b", ":a"))
        )
        rows = self._db.execute(query, {"a": self._view.name, "b": other._view.name})
        return [node_id for (node_id,) in rows]

    def digests(self) -> dict[str, str | None]:
        """Each node file's path, with git's id for its content."""
        query = "SELECT path, digest FROM files WHERE view = ?"
        return dict(self._db.execute(query, [self._view.name]))

    @functools.cached_property
    def catalogue(self) -> Catalogue:
        from knoten.store.cache.catalogue import Catalogue

        return Catalogue(self._view)

    @functools.cached_property
    def search_index(self) -> SearchIndex:
        from knoten.store.cache.search import SearchIndex

        return SearchIndex(self._view, self)

    def namesakes(self, node_id: str) -> list[str]:
        return sorted({other for other, _ in self._view.files_like(node_id)} - {node_id})

    def ids(self, where: Filter = ALL) -> list[str]:
        return [node_id for (node_id,) in self._select("id", where)]

    def count(self, where: Filter = ALL) -> int:
        return int(self._select("count(*)", where, order="1").fetchone()[0])

    def heads(
        self, where: Filter = ALL, *, limit: int | None = None, recent_first: bool = False
    ) -> list[Head]:
        order = "moved DESC, name" if recent_first else "name"
        return [_head(row) for row in self._select(_HEAD, where, order=order, limit=limit)]

    def nodes(self, where: Filter = ALL) -> Iterator[Node]:
        rows = self._select("id, path, fields, rest", where, documents=True)
        for node_id, path, *packed in rows:
            yield Node(node_id, path, unpack(*packed), self._aliases)

    def field_values(self, key: str) -> Iterator[tuple[str, Value]]:
        for node_id, fields in self._select("id, fields", Filter(field=key), documents=True):
            yield node_id, unpack_value(fields)[key]

    def own_values(self, *keys: str) -> Iterator[tuple[str, dict[str, Value]]]:
        has_any = " OR ".join(["instr(own_keys, ?)"] * len(keys))
        rows = self._db.execute(
            f"SELECT id, fields FROM nodes INDEXED BY nodes_with_{OWN_KEY}"
            " CROSS JOIN documents USING (digest)"
            f" WHERE view = ? AND instr(keys, '\"{OWN_KEY}\"') AND ({has_any}) ORDER BY name",
            [self._view.name, *map(json.dumps, keys)],
        )
        for node_id, fields in rows:
            yield node_id, unpack_value(fields)[OWN_KEY]

    def may_lack_attachments(self) -> Collection[str]:
        return self.keep("may lack attachments", self._not_seen_complete)

    def _not_seen_complete(self) -> set[str]:
        """A node that had all its attachments still has them while their folder is unchanged."""
        try:
            folders = self._source.folders(ATTACHMENTS)
        except (InvalidInput, OSError):
            folders = {}
        if not folders:
            return set(super().may_lack_attachments())
        start = len(ATTACHMENTS) + 1
        stamps = {path[start:]: str(stamp) for path, stamp in folders.items() if stamp}

        def is_suspect(node: Node) -> bool | None:
            is_plain = node.id in stamps and isinstance(node.fields["attachments"], list)
            is_complete = is_plain and all(
                "/" not in name and self.size(attachment_path(node.id, name)) is not None
                for name in node.attachments
            )
            return None if is_complete else True

        return set(self.per_node("attachments", Filter(field="attachments"), is_suspect, stamps))

    def may_mention(self, texts: Collection[str]) -> Collection[str]:
        # LIKE is quicker than `instr`. Its wildcards and its blindness to case only find more.
        patterns = [f"%{json.dumps(text)[1:-1]}%" for text in texts]
        rows = self._db.execute(
            "SELECT id FROM nodes CROSS JOIN documents USING (digest) WHERE view = ? AND EXISTS"
            " (SELECT 1 FROM json_each(?) WHERE fields LIKE value OR rest LIKE value)",
            [self._view.name, json.dumps(patterns)],
        )
        return [node_id for (node_id,) in rows]

    def reopen_conditions(self, where: Filter) -> dict[str, str]:
        return dict(self._select("id, reopen", where._replace(reopenable=True)))

    def links(
        self,
        rels: Collection[str] | None = None,
        *,
        sources: Collection[str] | None = None,
        targets: Collection[str] | None = None,
    ) -> list[Link]:
        if targets is not None and self._aliases:
            wanted = set(targets)
            aliases = [name for name, node_id in self._aliases.items() if node_id in wanted]
            targets = [*wanted, *aliases]
        asked = {"source": sources, "target": targets, "rel": rels}
        given = {column: among for column, among in asked.items() if among is not None}
        values = [json.dumps(list(among)) for among in given.values()]
        rows = self._db.execute(_links_query(list(given)), [self._view.name, *values])
        if self._aliases:
            return [Link(source, rel, self._aliases.get(to, to)) for source, rel, to in rows]
        return list(map(_link, rows))

    def search(self, text: str, weak_limit: int = 0, without: Collection[str] = ()) -> list[Match]:
        from knoten.store.cache.search import search

        return search({"": self.search_index}, text, weak_limit, without)

    def closest(self, text: str) -> dict[str, float]:
        embeddings = self._view.embeddings
        if embeddings is None:
            return {}
        cosines = embeddings.cosines(text, [self._view])
        rows = self._select("number, id", ALL, order="NULL")
        ranked = sorted((-cosines[number], node_id) for number, node_id in rows)
        return {node_id: -negated for negated, node_id in ranked}

    def search_titles(self, text: str, limit: int) -> list[str]:
        return self.search_index.search_titles(text, limit)

    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        return self.search_index.matched_words(text, ids)

    def read(self, path: str) -> bytes | None:
        return self._source.read(path)

    def size(self, path: str) -> int | None:
        return self._source.size(path)

    def stamp(self, path: str) -> str:
        by_status = self._source.stamp(path) if isinstance(self._source, Folder) else None
        return by_status or super().stamp(path)

    def _select(
        self,
        columns: str,
        where: Filter,
        *,
        order: str = "name",
        limit: int | None = None,
        documents: bool = False,
    ) -> sqlite3.Cursor:
        """Rows of `nodes`. With `documents`, the columns of each node's parsed file can be had."""
        tests = ["view = ?"]
        values: list[object] = [self._view.name]
        for test, its_values in _conditions(where):
            tests.append(test)
            values += its_values
        joined = "CROSS JOIN documents USING (digest)" if documents else ""
        return self._db.execute(
            f"SELECT {columns} FROM nodes {_best_index(where)} {joined}"
            f" WHERE {' AND '.join(tests)} ORDER BY {order} LIMIT ?",
            [*values, -1 if limit is None else limit],
        )

    # Answers that are stored for later commands. Any change to the config voids them all.

    def remember_while(self, name: str, state: str, compute: Callable[[], Answer]) -> Answer:
        key = f"{state} {self._view.generation}"
        return self.keep((name, key), lambda: self._remember_for(name, key, compute))

    def remember_across_edits(self, name: str, state: str, compute: Callable[[], Answer]) -> Answer:
        """Memoise an answer until the ids or aliases of the nodes change, or `state` does."""
        query = "SELECT alias, id FROM aliases WHERE view = ?"
        names = [self.ids(), self._db.execute(query, [self._view.name]).fetchall()]
        return self._remember_for(name, f"{state} {digest(json.dumps(names).encode())}", compute)

    def recall(self, name: str) -> tuple[Any, Delta] | None:
        stored, backlog = self._load(name), self._view.backlog(name)
        if stored is None or backlog is None:
            return None
        _, answer = stored
        return answer, {old.id: old.node and self.resolved(old.node) for old in backlog}

    def record(self, name: str, answer: object) -> None:
        self._view.caught_up(name)
        self._store(name, answer)

    def recall_rows(self, name: str, restore: Restore) -> tuple[Rows, set[str] | None]:
        from knoten.store.cache.rows import load_rows

        stored, changed = self._load(name), self._view.changed_ids(name)
        if stored is None or changed is None:
            return Rows({}, {}), None
        _, version = stored
        return load_rows(self._view, name, version, restore), changed

    def record_rows(
        self, name: str, rows: Rows, texts: Mapping[str, str], stale: Collection[str] | None
    ) -> None:
        from knoten.store.cache.rows import store_rows

        self.record(name, store_rows(self._view, name, rows, texts, stale))

    def _load_or_compute(self, name: str, compute: Callable[[], Answer]) -> Answer:
        answer: Answer
        if stored := self._load(name):
            generation, answer = stored
            if generation == self._view.generation:
                return answer
        answer = self._store(name, compute())
        return answer

    def _remember_for(self, name: str, state: str, compute: Callable[[], Answer]) -> Answer:
        """The answer that was stored together with this `state`, or else a new one."""
        answer: Answer
        if stored := self._load(name):
            _, (stored_state, answer) = stored
            if stored_state == state:
                return answer
        _, answer = self._store(name, [state, compute()])
        return answer

    def _load(self, name: str) -> tuple[int, Any] | None:
        """The view's generation at the time when an answer was stored, and that answer."""
        row = self._db.execute(
            "SELECT generation, answer FROM answers WHERE view = ? AND name = ? AND config = ?",
            [self._view.name, name, self._premises],
        ).fetchone()
        return (row[0], load(row[1])) if row else None

    def _store(self, name: str, answer: object) -> Any:
        """Store an answer, and give it back as a later command will find it."""
        stored = json.dumps(answer)
        row = [self._view.name, name, self._view.generation, self._premises, stored]
        self._db.execute("REPLACE INTO answers VALUES (?, ?, ?, ?, ?)", row)
        return json.loads(stored)


def _links_query(columns: list[str]) -> str:
    """The query for links by a list of values for each of these columns, narrowest first."""
    narrowest = columns[0] if columns else "source"
    # Without statistics SQLite would walk the whole view to spare itself the sort.
    index = "" if narrowest == "source" else f"INDEXED BY links_by_{narrowest}"
    tests = ["view = ?"]
    for column in columns:
        # A plus keeps SQLite from using an index for that column.
        tests.append(f"{column} {_AMONG}" if column == narrowest else f"+{column} {_AMONG}")
    return (
        f"SELECT source, rel, target FROM links {index} WHERE {' AND '.join(tests)}"
        " ORDER BY source, position"
    )


def _conditions(where: Filter) -> Iterator[tuple[str, list[object]]]:
    """A filter as SQL tests on `nodes`, each with the values of its parameters."""
    names = None if where.ids is None else map(file_order, where.ids)
    for column, among in (("name", names), ("type", where.types), ("status", where.statuses)):
        if among is not None:
            yield f"{column} {_AMONG}", [json.dumps(list(among))]
    if where.except_status is not None:
        yield "status != ?", [where.except_status]
    if where.tags is not None:
        tagged = f"EXISTS (SELECT 1 FROM json_each(tags) WHERE value {_AMONG})"
        yield tagged, [json.dumps(list(where.tags))]
    if where.since is not None:
        yield "moved >= ?", [where.since]
    if where.until is not None:
        yield "moved != '' AND substr(moved, 1, ?) <= ?", [len(where.until), where.until]
    if where.field in _INDEXED_FIELDS:  # the very words of the partial index, so that it applies
        yield f"instr(keys, '\"{where.field}\"')", []
    if where.field is not None:
        yield "EXISTS (SELECT 1 FROM json_each(keys) WHERE value = ?)", [where.field]
    if where.reopenable:
        yield "reopen NOT NULL", []


def _best_index(where: Filter) -> str:
    if where.ids is not None:
        return "INDEXED BY nodes_by_name"
    if where.field in _INDEXED_FIELDS:
        return f"INDEXED BY nodes_with_{where.field}"
    if where.reopenable:
        return "INDEXED BY nodes_to_reopen"
    if where.statuses is not None:
        return "INDEXED BY nodes_by_status"
    return "INDEXED BY nodes_by_type" if where.types is not None else ""


def _head(row: Any) -> Head:
    return Head(row[0], row[1], row[2], row[3], [*_tags(row[4])], row[5], row[6])


@functools.lru_cache(maxsize=4096)
def _tags(stored: str) -> tuple[str, ...]:
    return tuple(load(stored))
