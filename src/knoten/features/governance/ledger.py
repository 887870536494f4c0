"""The verdicts of a graph, indexed in the cache. It trusts them: only the audit does not."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator

from knoten.errors import InvalidInput
from knoten.features.governance.verdict import (
    Deed,
    Signed,
    Verdict,
    as_verdict,
    seal_of,
    verdict_id,
)
from knoten.model.names import VERDICTS
from knoten.model.plain import plain
from knoten.store.cache.documents import load
from knoten.store.source import Source

_TABLES = ("verdicts", "changes", "sealed", "ledgers")


class Ledger:
    def __init__(self, db: sqlite3.Connection, view: str, source: Source) -> None:
        self.db = db
        self.view = view
        self._source = source
        self._parsed: dict[str, Verdict] = {}
        row = db.execute("SELECT state FROM ledgers WHERE view = ?", [view]).fetchone()
        self._folders: dict[str, int | None] = {}
        self.heads: list[str] = []
        """The verdicts that are no other's parent."""
        self.missing: list[str] = []
        """Those that are named as parents, and are not there."""
        if row:
            self._folders, self.heads, self.missing = load(row[0])
        self.damaged: dict[str, str] = {}
        """Files that are not the verdicts which they claim to be, and why."""
        self._follow()

    def __contains__(self, key: str) -> bool:
        return key in self._parsed or bool(self._ids("id = ?", key))

    def __getitem__(self, key: str) -> Verdict:
        if key not in self._parsed:
            query = "SELECT body FROM verdicts WHERE view = ? AND id = ?"
            if not (row := self.db.execute(query, [self.view, key]).fetchone()):
                raise KeyError(key)
            self._parsed[key] = as_verdict(load(row[0]))
        return self._parsed[key]

    def ids(self) -> list[str]:
        """Oldest first, and none before its parents."""
        return self._ids("1")

    def starting(self, prefix: str) -> list[str]:
        return self._ids("id BETWEEN ?2 AND ?2 || 'g'", prefix)

    def doing(self, deed: Deed) -> list[str]:
        return self._ids("deed = ?", deed)

    def changing(self, path: str) -> list[str]:
        return self._ids("id IN (SELECT id FROM changes WHERE view = ?1 AND path = ?)", path)

    def ever_sealed(self, path: str, seal: str) -> bool:
        query = "SELECT 1 FROM changes WHERE view = ? AND path = ? AND seal = ?"
        return bool(self.db.execute(query, [self.view, path, seal]).fetchone())

    def content(self, seal: str | None) -> bytes | None:
        row = self.db.execute("SELECT data FROM contents WHERE seal = ?", [seal]).fetchone()
        return row[0] if row else None

    def check(self) -> None:
        """Nothing can be added to a record that has holes."""
        hint = "Restore it from git. `knoten govern audit` says more."
        for path, why in self.damaged.items():
            raise InvalidInput(why, path=path, hint=hint)
        for key in self.missing:
            raise InvalidInput(f"the verdict {key[:12]} is missing", hint=hint)
        if len(self._ids("height = ?", 0)) != 1:
            raise InvalidInput(f"{VERDICTS}/ must hold exactly one first verdict", hint=hint)

    def _ids(self, test: str, *values: object) -> list[str]:
        query = f"SELECT id FROM verdicts WHERE view = ?1 AND {test} ORDER BY +height, time, id"
        return [key for (key,) in self.db.execute(query, [self.view, *values])]

    def _follow(self) -> None:
        """List only the folders that changed, and read only the files that are new."""
        stamps = self._source.folders(VERDICTS)
        stale = [
            name for name in stamps if not stamps[name] or stamps[name] != self._folders.get(name)
        ]
        stale += self._folders.keys() - stamps.keys()
        if not stale:
            return
        listed = {path for name in stale for path in self._source.listing(name)}
        known = self._paths(stale)
        if known - listed or (self.missing and listed - known):
            for table in _TABLES:
                self.db.execute(f"DELETE FROM {table} WHERE view = ?", [self.view])
            self.heads, self.missing = [], []
            listed, known = {path for name in stamps for path in self._source.listing(name)}, set()
        new = dict(self._enter(sorted(listed - known)))
        parents = {parent for verdict in new.values() for parent in verdict.parents}
        self.heads = sorted({*self.heads, *new} - parents)
        self.missing += sorted(key for key in parents if key not in self)
        for path in self.damaged:  # so that it is read again, and named again
            stamps[path.rpartition("/")[0]] = None
        if new or stamps != self._folders:
            state = json.dumps([stamps, self.heads, self.missing])
            self.db.execute("REPLACE INTO ledgers VALUES (?, ?)", [self.view, state])

    def _paths(self, folders: Collection[str]) -> set[str]:
        query = "SELECT path FROM verdicts WHERE view = ?1 AND path BETWEEN ?2 || '/' AND ?2 || '0'"
        return {row[0] for name in folders for row in self.db.execute(query, [self.view, name])}

    def _enter(self, paths: Iterable[str]) -> Iterator[tuple[str, Verdict]]:
        for path in filter(verdict_id, paths):
            with self._noting_damage(path):
                signed = Signed.read(self._source.read(path) or b"")
                if signed.path != path:
                    raise InvalidInput("this verdict was changed after it was signed")
                if any(seal_of(data) != seal for seal, data in signed.contents.items()):
                    raise InvalidInput("this verdict holds a file that does not fit its hash")
                self._insert(key := signed.id, path, signed)
                yield key, signed.verdict

    def _insert(self, key: str, path: str, signed: Signed) -> None:
        self._parsed[key] = verdict = signed.verdict
        body = json.dumps(plain(verdict))
        row = [
            self.view,
            key,
            path,
            verdict.height,
            verdict.time,
            verdict.actor,
            _deed(verdict),
            body,
        ]
        self.db.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", row)
        changes = [(self.view, each.path, key, each.after) for each in verdict.authored]
        self.db.executemany("INSERT INTO changes VALUES (?, ?, ?, ?)", changes)
        self.db.executemany("INSERT OR IGNORE INTO contents VALUES (?, ?)", signed.contents.items())

    @contextlib.contextmanager
    def _noting_damage(self, path: str) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            self.damaged[path] = error.message


def _deed(verdict: Verdict) -> Deed | None:
    if not verdict.allowed:
        return "approval" if verdict.request else None
    if verdict.ruling or verdict.approval:
        return "approval"
    return "delegation" if verdict.delegation else "void" if verdict.void else None
