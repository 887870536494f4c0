"""Nodes by UUID, name and text, deleted ones included. Only graphs with a pack keep it."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence

from knoten.model.identity import folded, identities
from knoten.model.node import Node
from knoten.model.things import Wording, namespace_of
from knoten.store.cache.view import View

_FOLLOWER = "catalogue"
_LIVE = "NOT deleted AND namespace = ? AND type IN (SELECT value FROM json_each(?))"


class Catalogue:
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
        query = f"SELECT DISTINCT id FROM {self._names} WHERE name = ? ORDER BY id"
        return [node_id for (node_id,) in self._db.execute(query, [folded(name)])]

    def uuids(self) -> dict[str, str]:
        return dict(self._db.execute(f"SELECT id, uuid FROM {self._records}"))

    def oldest_first(self, namespace: str, types: Collection[str]) -> list[str]:
        query = f"SELECT id FROM {self._records} WHERE {_LIVE} ORDER BY created, id"
        return [row[0] for row in self._db.execute(query, [namespace, json.dumps([*types])])]

    def containing(self, text: str, namespace: str, types: Collection[str]) -> list[str]:
        """Those that hold every word somewhere: first by their name, then the shortest."""
        if not (terms := sorted(set(folded(text).split()), key=len, reverse=True)):
            return []
        every = "NOT EXISTS (SELECT 1 FROM json_each(?) WHERE NOT instr(text, value))"
        # Trigrams find a word of three letters or more without reading every record.
        long = ['"{}"'.format(term.replace('"', '""')) for term in terms if len(term) > 2]
        among = (
            f"rowid IN (SELECT rowid FROM {self._trigrams}(?))"
            if long and "\0" not in text
            else "? NOT NULL"
        )
        rows = self._db.execute(
            f"SELECT id FROM {self._records} WHERE {among} AND {every} AND {_LIVE}"
            " ORDER BY name != ?, NOT instr(name, ?), length(name), length(text), created, id",
            [
                " ".join(long),
                json.dumps(terms),
                namespace,
                json.dumps([*types]),
                folded(text),
                terms[0],
            ],
        )
        return [node_id for (node_id,) in rows]

    def _catch_up(self) -> None:
        backlog = self._view.backlog(_FOLLOWER)
        if backlog == []:
            return
        if backlog is None:
            self._create_tables()
        ids = None if backlog is None else [earlier.id for earlier in backlog]
        for node_id in ids or ():
            row = f"(SELECT rowid FROM {self._records} WHERE id = ?)"
            self._db.execute(f"DELETE FROM {self._trigrams} WHERE rowid = {row}", [node_id])
            for table in (self._records, self._names):
                self._db.execute(f"DELETE FROM {table} WHERE id = ?", [node_id])
        self._insert(self._view.files(ids))
        self._view.caught_up(_FOLLOWER)

    def _create_tables(self) -> None:
        records, names = self._records, self._names
        columns = "text, id PRIMARY KEY, uuid, type, namespace, deleted, created, name"
        for statement in (
            f"TABLE {records} ({columns})",
            f"TABLE {names} (id, uuid, name)",
            f"VIRTUAL TABLE {self._trigrams} USING fts5(text, tokenize='trigram case_sensitive 1')",
            *(
                f"INDEX {names}_by_{column} ON {names} ({column})"
                for column in ("id", "uuid", "name")
            ),
        ):
            self._db.execute(f"CREATE {statement}")

    def _insert(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            text, known = Wording.of(node).text, identities(node)
            searched = " ".join([*(each for _, each in known), folded(text)])
            about = node.type, namespace_of(node), node.is_deleted, node.head.created, known[0][1]
            self._db.execute(
                f"INSERT INTO {self._records} VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                [searched, node.id, known[0][0], *about],
            )
            insert = f"INSERT INTO {self._trigrams} (rowid, text) VALUES (last_insert_rowid(), ?)"
            self._db.execute(insert, [searched])
            self._db.executemany(
                f"INSERT INTO {self._names} VALUES (?, ?, ?)", [(node.id, *each) for each in known]
            )
