"""A snapshot that answers from a view of the cache."""

from __future__ import annotations

import functools
import json
import zlib
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any

from knoten.model.config import Config
from knoten.model.node import OWN_KEY, Head, Link, Node
from knoten.model.partitions import ROOT
from knoten.model.snapshot import (
    ALL,
    Delta,
    Filter,
    Match,
    Plain,
    Snapshot,
    Unreadable,
    file_order,
)
from knoten.model.vocabulary import ENTITY
from knoten.store.cache.documents import load, unpack, unpack_value
from knoten.store.cache.view import View
from knoten.store.source import Source, digest
from knoten.text.values import Value

if TYPE_CHECKING:
    from knoten.store.cache.catalogue import Catalogue
    from knoten.store.cache.search import SearchIndex

_HEAD = "id, type, status, title, tags, created, moved"
_INDEXED_FIELDS = ("attachments", OWN_KEY)  # few nodes have them, and every write asks
_PARTITION = (
    f"coalesce(nullif(substr(path, 7, max(instr(substr(path, 7), '/') - 1, 0)), ''), '{ROOT}')"
)
_AMONG = "IN (SELECT value FROM json_each(?))"
_link = functools.partial(tuple.__new__, Link)  # `Link._make`, without a call into Python for each


class CachedSnapshot(Snapshot):
    def __init__(
        self, view: View, source: Source, config: Config, faults: list[Unreadable]
    ) -> None:
        """`faults` are those of the config and the history, which the view knows nothing of."""
        super().__init__()
        self.config = config
        self.unreadable = [*faults, *view.unreadable()]
        self._view = view
        self._db = view.db
        self._source = source
        self._heads: dict[str, Head | None] = {}
        self._aliases = view.aliases_in_use()
        # All that a derived answer depends on besides the nodes.
        self._premises = json.dumps([config.premises, self._aliases])

    @property
    def state(self) -> str:
        """It differs whenever an answer about it may."""
        return f"{self._view.name} {self._view.generation} {zlib.crc32(self._premises.encode())}"

    @property
    def wider_config(self) -> Config:
        return self.config

    def members(self) -> dict[str, CachedSnapshot]:
        """Itself and all that it mounts, at any depth, by the prefix of their ids."""
        return {"": self}

    @functools.cached_property
    def partitions(self) -> dict[str, int]:
        """Those that have nodes, with how many."""
        query = f"SELECT {_PARTITION} AS name, count(*) FROM nodes WHERE view = ? GROUP BY 1"
        return self.remember("partitions", lambda: dict(self._db.execute(query, [self._view.name])))

    def ids_in(self, partition: str) -> list[str]:
        query = f"SELECT id FROM nodes WHERE view = ? AND {_PARTITION} = ?"
        return [key for (key,) in self._db.execute(query, [self._view.name, partition])]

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
        types = [kind.type for kind in self.config.kinds.values() if kind.substrate == ENTITY]
        return self.ids(Filter(self.catalogue.named(name), types)) if types and name.strip() else []

    def files(self, ids: Collection[str] | None) -> list[Node]:
        """The nodes that have a file, deleted ones too."""
        return [Node(n.id, n.path, n.document, self._aliases) for n in self._view.files(ids)]

    def listing(self, folder: str) -> list[str]:
        return self._source.listing(folder)

    def paths_differing_from(self, other: CachedSnapshot, folder: str) -> list[str]:
        """Those files of `other` in a folder that are gone here, or have other lines."""
        ours, theirs = self._source.known_digests(folder), other._source.known_digests(folder)
        suspects = (p for p in other.listing(folder) if p not in ours or ours[p] != theirs.get(p))
        return [
            p for p in suspects if (self.read(p) or b"").split() != (other.read(p) or b"").split()
        ]

    @functools.cached_property
    def catalogue(self) -> Catalogue:
        from knoten.store.cache.catalogue import Catalogue

        return Catalogue(self._view)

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
        for node_id, path, *packed in self._select("id, path, fields, rest", where, whole=True):
            yield Node(node_id, path, unpack(*packed), self._aliases)

    def field_values(self, key: str) -> Iterator[tuple[str, Value]]:
        for node_id, fields in self._select("id, fields", Filter(field=key), whole=True):
            yield node_id, unpack_value(fields)[key]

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
            targets = [*wanted, *(name for name, key in self._aliases.items() if key in wanted)]
        asked = [("source", sources), ("target", targets), ("rel", rels)]
        given = [(column, among) for column, among in asked if among is not None]
        # Without statistics SQLite would walk the whole view to spare itself the sort.
        narrowest = given[0][0] if given else "source"
        index = "" if narrowest == "source" else f"INDEXED BY links_by_{narrowest}"
        tests = "".join(
            f" AND {'' if column == narrowest else '+'}{column} {_AMONG}" for column, _ in given
        )
        rows = self._db.execute(
            f"SELECT source, rel, target FROM links {index} WHERE view = ?{tests}"
            " ORDER BY source, position",
            [self._view.name, *(json.dumps(list(among)) for _, among in given)],
        )
        if self._aliases:
            return [Link(source, rel, self._aliases.get(to, to)) for source, rel, to in rows]
        return list(map(_link, rows))

    def search(self, text: str, weak_limit: int = 0, without: Collection[str] = ()) -> list[Match]:
        from knoten.store.cache.search import search

        return search({"": self.search_index}, text, weak_limit, without)

    def closest(self, text: str) -> dict[str, float]:
        if (embeddings := self._view.embeddings) is None:
            return {}
        cosines = embeddings.cosines(text, [self._view])
        ranked = sorted(
            (-cosines[number], key) for number, key in self._select("number, id", ALL, order="NULL")
        )
        return {key: -cosine for cosine, key in ranked}

    def search_titles(self, text: str, limit: int) -> list[str]:
        return self.search_index.search_titles(text, limit)

    def matched_words(self, text: str, ids: Collection[str]) -> dict[str, list[str]]:
        return self.search_index.matched_words(text, ids)

    def read(self, path: str) -> bytes | None:
        return self._source.read(path)

    def size(self, path: str) -> int | None:
        return self._source.size(path)

    def _derive(self, name: str, compute: Callable[[], object]) -> object:
        stored = self._stored(name)
        fresh = stored and stored[0] == self._view.generation
        return stored[1] if stored and fresh else self._store(name, compute())

    def recall(self, name: str) -> tuple[Any, Delta] | None:
        stored, backlog = self._stored(name), self._view.backlog(name)
        if stored is None or backlog is None:
            return None
        return stored[1], {old.id: old.node and self.resolved(old.node) for old in backlog}

    def record(self, name: str, answer: object) -> None:
        self._view.caught_up(name)
        self._store(name, answer)

    def ids_differing_from(self, other: CachedSnapshot) -> list[str]:
        query = " UNION ".join(
            f"SELECT id FROM (SELECT {row} WHERE view = {a} EXCEPT SELECT {row} WHERE view = {b})"
            for row in ("path, id, digest FROM files", "id, digest FROM claims")
            for a, b in ((":a", ":b"), (":b", ":a"))
        )
        rows = self._db.execute(query, {"a": self._view.name, "b": other._view.name})
        return [node_id for (node_id,) in rows]

    def digests(self) -> dict[str, str | None]:
        """Each node file's path, with git's id for its content."""
        query = "SELECT path, digest FROM files WHERE view = ?"
        return dict(self._db.execute(query, [self._view.name]))

    def remember_while(self, name: str, state: str, compute: Callable[[], Plain]) -> Plain:
        """Like `remember`, for an answer that depends on some outside `state` as well."""
        return self._while(name, f"{state} {self._view.generation}", compute)

    def remember_across_edits(self, name: str, state: str, compute: Callable[[], Plain]) -> Plain:
        """For an answer that depends on `state` and on the names of the nodes alone."""
        query = "SELECT alias, id FROM aliases WHERE view = ?"
        known = [self.ids(), self._db.execute(query, [self._view.name]).fetchall()]
        return self._while(name, f"{state} {digest(json.dumps(known).encode())}", compute)

    def _while(self, name: str, state: str, compute: Callable[[], Plain]) -> Plain:
        stored = self._stored(name)
        kept = stored[1] if stored and stored[1][0] == state else None
        answer: Plain = (kept or self._store(name, [state, compute()]))[1]
        return answer

    @functools.cached_property
    def search_index(self) -> SearchIndex:
        from knoten.store.cache.search import SearchIndex

        return SearchIndex(self._view)

    def _stored(self, name: str) -> tuple[int, Any] | None:
        row = self._db.execute(
            "SELECT generation, answer FROM answers WHERE view = ? AND name = ? AND config = ?",
            [self._view.name, name, self._premises],
        ).fetchone()
        return (row[0], load(row[1])) if row else None

    def _store(self, name: str, answer: object) -> Any:
        """Gives the answer back as a later command will find it."""
        stored = json.dumps(answer)
        row = [self._view.name, name, self._view.generation, self._premises, stored]
        self._db.execute("REPLACE INTO answers VALUES (?, ?, ?, ?, ?)", row)
        return json.loads(stored)

    def _select(
        self,
        columns: str,
        where: Filter,
        *,
        order: str = "name",
        limit: int | None = None,
        whole: bool = False,
    ) -> Any:
        tests, values = zip(("view = ?", [self._view.name]), *_conditions(where), strict=True)
        joined = "CROSS JOIN documents USING (digest)" if whole else ""
        return self._db.execute(
            f"SELECT {columns} FROM nodes {_best_index(where)} {joined}"
            f" WHERE {' AND '.join(tests)} ORDER BY {order} LIMIT ?",
            [*(value for some in values for value in some), -1 if limit is None else limit],
        )


def _conditions(where: Filter) -> Iterator[tuple[str, list[object]]]:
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
    if where.field in _INDEXED_FIELDS:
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
    if where.statuses is not None:
        return "INDEXED BY nodes_by_status"
    return "INDEXED BY nodes_by_type" if where.types is not None else ""


def _head(row: Any) -> Head:
    return Head(row[0], row[1], row[2], row[3], [*_tags(row[4])], row[5], row[6])


@functools.lru_cache(maxsize=4096)
def _tags(stored: str) -> tuple[str, ...]:
    return tuple(load(stored))
