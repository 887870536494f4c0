"""The verdicts of a graph, indexed in the cache. It trusts them: only the audit does not."""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator

from knoten.errors import InvalidInput
from knoten.features.governance.verdict import (
    Signed,
    Verdict,
    VerdictKind,
    as_verdict,
    claimed_id,
    seal_of,
)
from knoten.model.names import VERDICTS
from knoten.model.plain import plain
from knoten.store.cache.documents import load
from knoten.store.source import Source

_TABLES = ("verdicts", "changes", "sealed", "ledgers")


class Ledger:
    """Looks verdicts up by id, kind or path. Making one brings the cache up to date with `source`.

    `view` names its rows in the cache, which may hold several ledgers.
    """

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
        self._catch_up()

    @property
    def is_empty(self) -> bool:
        """Whether there is no verdict at all, not even a damaged one."""
        return not self.heads and not self.damaged

    def __contains__(self, verdict_id: str) -> bool:
        return verdict_id in self._parsed or bool(self._ids("id = ?", verdict_id))

    def __getitem__(self, verdict_id: str) -> Verdict:
        if verdict_id not in self._parsed:
            query = "SELECT body FROM verdicts WHERE view = ? AND id = ?"
            row = self.db.execute(query, [self.view, verdict_id]).fetchone()
            if not row:
                raise KeyError(verdict_id)
            self._parsed[verdict_id] = as_verdict(load(row[0]))
        return self._parsed[verdict_id]

    def ids(self) -> list[str]:
        """All ids, oldest first, and none before its parents."""
        return self._ids("1")

    def starting(self, prefix: str) -> list[str]:
        return self._ids("id BETWEEN ?2 AND ?2 || 'g'", prefix)

    def ids_of_kind(self, kind: VerdictKind) -> list[str]:
        return self._ids("kind = ?", kind)

    def changing(self, path: str) -> list[str]:
        """The ids of the allowed verdicts that wrote this file."""
        return self._ids("id IN (SELECT id FROM changes WHERE view = ?1 AND path = ?)", path)

    def ever_sealed(self, path: str, seal: str) -> bool:
        query = "SELECT 1 FROM changes WHERE view = ? AND path = ? AND seal = ?"
        return bool(self.db.execute(query, [self.view, path, seal]).fetchone())

    def content(self, seal: str | None) -> bytes | None:
        row = self.db.execute("SELECT data FROM contents WHERE seal = ?", [seal]).fetchone()
        return row[0] if row else None

    def check(self) -> None:
        """Raises if the record has holes, since nothing can be added to it then."""
        hint = "Restore it from git. `knoten govern audit` says more."
        if self.damaged:
            path, why = next(iter(self.damaged.items()))
            raise InvalidInput(why, path=path, hint=hint)
        if self.missing:
            raise InvalidInput(f"the verdict {self.missing[0][:12]} is missing", hint=hint)
        if len(self._ids("height = ?", 0)) != 1:
            raise InvalidInput(f"{VERDICTS}/ must hold exactly one first verdict", hint=hint)

    def _ids(self, test: str, *values: object) -> list[str]:
        query = f"SELECT id FROM verdicts WHERE view = ?1 AND {test} ORDER BY +height, time, id"
        return [verdict_id for (verdict_id,) in self.db.execute(query, [self.view, *values])]

    def _catch_up(self) -> None:
        """Indexes the verdicts that are new. Only the folders that changed are listed."""
        stamps = self._source.folders(VERDICTS)
        stale = self._stale_folders(stamps)
        if not stale:
            return
        listed, known = self._listing(stale), self._paths(stale)
        if known - listed or (self.missing and listed - known):  # one is gone, or may be back
            self._clear()
            listed, known = self._listing(stamps), set()
        new = dict(self._index_files(sorted(listed - known)))
        parents = {parent for verdict in new.values() for parent in verdict.parents}
        self.heads = sorted({*self.heads, *new} - parents)
        self.missing += sorted(parent for parent in parents if parent not in self)
        for path in self.damaged:  # so that it is read again, and named again
            stamps[path.rpartition("/")[0]] = None
        if new or stamps != self._folders:
            state = json.dumps([stamps, self.heads, self.missing])
            self.db.execute("REPLACE INTO ledgers VALUES (?, ?)", [self.view, state])

    def _stale_folders(self, stamps: dict[str, int | None]) -> list[str]:
        """The folders that have changed, have no stamp to tell by, or are gone."""
        changed = [
            name for name, stamp in stamps.items() if not stamp or stamp != self._folders.get(name)
        ]
        return [*changed, *self._folders.keys() - stamps.keys()]

    def _listing(self, folders: Iterable[str]) -> set[str]:
        return {path for name in folders for path in self._source.listing(name)}

    def _clear(self) -> None:
        for table in _TABLES:
            self.db.execute(f"DELETE FROM {table} WHERE view = ?", [self.view])
        self.heads, self.missing = [], []

    def _paths(self, folders: Collection[str]) -> set[str]:
        """The files in these folders that the cache has."""
        query = "SELECT path FROM verdicts WHERE view = ?1 AND path BETWEEN ?2 || '/' AND ?2 || '0'"
        return {row[0] for name in folders for row in self.db.execute(query, [self.view, name])}

    def _index_files(self, paths: Iterable[str]) -> Iterator[tuple[str, Verdict]]:
        for path in filter(claimed_id, paths):
            with self._noting_damage(path):
                signed = Signed.read(self._source.read(path) or b"")
                if signed.path != path:
                    raise InvalidInput("this verdict was changed after it was signed")
                if any(seal_of(data) != seal for seal, data in signed.contents.items()):
                    raise InvalidInput("this verdict holds a file that does not fit its hash")
                verdict_id = signed.id
                self._insert(verdict_id, path, signed)
                yield verdict_id, signed.verdict

    def _insert(self, verdict_id: str, path: str, signed: Signed) -> None:
        self._parsed[verdict_id] = verdict = signed.verdict
        body = json.dumps(plain(verdict))
        row = [
            self.view,
            verdict_id,
            path,
            verdict.height,
            verdict.time,
            verdict.actor,
            verdict.kind,
            body,
        ]
        self.db.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", row)
        changes = [(self.view, file.path, verdict_id, file.after) for file in verdict.authored]
        self.db.executemany("INSERT INTO changes VALUES (?, ?, ?, ?)", changes)
        self.db.executemany("INSERT OR IGNORE INTO contents VALUES (?, ?)", signed.contents.items())

    @contextlib.contextmanager
    def _noting_damage(self, path: str) -> Iterator[None]:
        try:
            yield
        except InvalidInput as error:
            self.damaged[path] = error.message
