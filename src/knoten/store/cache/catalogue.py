"""Nodes by UUID, name and text, deleted ones included. Only graphs with a pack keep it."""

from __future__ import annotations

import json
from collections.abc import Collection

from knoten.model.entity_text import NameAndText, namespace_of
from knoten.model.identity import folded, identities
from knoten.model.node import Node
from knoten.store.cache.view import View

_FOLLOWER = "catalogue"
_LIVE = "NOT deleted AND namespace = ? AND type IN (SELECT value FROM json_each(?))"


class Catalogue:
    """An index of a view's entities and notes, which is brought up to date when it is opened."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._db = view.db
        self._records, self._names = f"records_{view.name}", f"names_{view.name}"
        self._trigrams = f"trigrams_{view.name}"
        self._catch_up()

    def with_prefix(self, prefix: str) -> list[str]:
        """The ids of the nodes that have such a UUID, or absorbed one that did."""
        query = (
            f"SELECT DISTINCT id FROM {self._names} WHERE uuid BETWEEN ? AND ? || 'g' ORDER BY id"
        )
        return [node_id for (node_id,) in self._db.execute(query, [prefix, prefix])]

    def named(self, name: str) -> list[str]:
        """The ids of the nodes that have this name, or absorbed one that did."""
        query = f"SELECT DISTINCT id FROM {self._names} WHERE name = ? ORDER BY id"
        return [node_id for (node_id,) in self._db.execute(query, [folded(name)])]

    def uuids(self) -> dict[str, str]:
        return dict(self._db.execute(f"SELECT id, uuid FROM {self._records}"))

    def oldest_first(self, namespace: str, types: Collection[str]) -> list[str]:
        query = f"SELECT id FROM {self._records} WHERE {_LIVE} ORDER BY created, id"
        return [row[0] for row in self._db.execute(query, [namespace, json.dumps([*types])])]

    def containing(self, text: str, namespace: str, types: Collection[str]) -> list[str]:
        """The ids that hold every word of `text`: matches by name first, then the shortest."""
        terms = sorted(set(folded(text).split()), key=len, reverse=True)
        if not terms:
            return []
        has_every_term = "NOT EXISTS (SELECT 1 FROM json_each(?) WHERE NOT instr(text, value))"
        # Trigrams find a word of three letters or more without reading every record.
        phrases = ['"{}"'.format(term.replace('"', '""')) for term in terms if len(term) > 2]
        if phrases and "\0" not in text:
            among = f"rowid IN (SELECT rowid FROM {self._trigrams}(?))"
        else:
            among = "? NOT NULL"  # always true, and takes the same parameter
        where_values = [" ".join(phrases), json.dumps(terms), namespace, json.dumps([*types])]
        rows = self._db.execute(
            f"SELECT id FROM {self._records} WHERE {among} AND {has_every_term} AND {_LIVE}"
            " ORDER BY name != ?, NOT instr(name, ?), length(name), length(text), created, id",
            [*where_values, folded(text), terms[0]],
        )
        return [node_id for (node_id,) in rows]

    def _catch_up(self) -> None:
        backlog = self._view.backlog(_FOLLOWER)
        if backlog == []:
            return
        if backlog is None:
            self._create_tables()
            changed = None
        else:
            changed = [earlier.id for earlier in backlog]
            for node_id in changed:
                self._delete(node_id)
        for node in self._view.files(changed):
            self._insert(node)
        self._view.caught_up(_FOLLOWER)

    def _create_tables(self) -> None:
        records, names = self._records, self._names
        columns = "text, id PRIMARY KEY, uuid, type, namespace, deleted, created, name"
        self._db.execute(f"CREATE TABLE {records} ({columns})")
        self._db.execute(f"CREATE TABLE {names} (id, uuid, name)")
        self._db.execute(
            f"CREATE VIRTUAL TABLE {self._trigrams}"
            " USING fts5(text, tokenize='trigram case_sensitive 1')"
        )
        for column in ("id", "uuid", "name"):
            self._db.execute(f"CREATE INDEX {names}_by_{column} ON {names} ({column})")

    def _delete(self, node_id: str) -> None:
        row = f"(SELECT rowid FROM {self._records} WHERE id = ?)"
        self._db.execute(f"DELETE FROM {self._trigrams} WHERE rowid = {row}", [node_id])
        for table in (self._records, self._names):
            self._db.execute(f"DELETE FROM {table} WHERE id = ?", [node_id])

    def _insert(self, node: Node) -> None:
        known = identities(node)
        own_uuid, own_name = known[0]
        searched = " ".join([*(name for _, name in known), folded(NameAndText.of(node).text)])
        traits = node.type, namespace_of(node), node.is_deleted, node.head.created
        self._db.execute(
            f"INSERT INTO {self._records} VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [searched, node.id, own_uuid, *traits, own_name],
        )
        insert = f"INSERT INTO {self._trigrams} (rowid, text) VALUES (last_insert_rowid(), ?)"
        self._db.execute(insert, [searched])
        self._db.executemany(
            f"INSERT INTO {self._names} VALUES (?, ?, ?)",
            [(node.id, uuid, name) for uuid, name in known],
        )
