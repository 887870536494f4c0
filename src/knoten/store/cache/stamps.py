"""The stamps that a view's files had when they were last read."""

from __future__ import annotations

import functools
import marshal
import sqlite3
import zlib

from knoten.store.source import Stamp

_WHOLE, _RECENT, _CHECKSUM = 0, 1, 2
_MOST_RECENT = 500
_GONE = ""


class SeenStamps:
    """The stamp of each of a view's files, by which a scan tells what to read again.

    As rows they would cost a command half as much as its scan, so they are three blobs: the whole
    table, the recent changes to it, which spare each edit rewriting the whole, and a checksum,
    which spares loading either while nothing changes.
    """

    def __init__(self, db: sqlite3.Connection, view: str) -> None:
        self._db = db
        self._view = view
        self._unsaved = False

    @functools.cached_property
    def by_path(self) -> dict[str, Stamp | None]:
        """The stamp that each file had. None stands for a file that must be read again."""
        stamps = _unpack(self._load(_WHOLE))
        stamps |= self._recent
        for path, stamp in self._recent.items():
            if stamp == _GONE:
                del stamps[path]
        return stamps

    @functools.cached_property
    def _recent(self) -> dict[str, Stamp | None]:
        return _unpack(self._load(_RECENT))

    def differing(self, stamps: dict[str, Stamp]) -> list[str]:
        """The paths that are new, changed or gone."""
        checksum = None if self._unsaved else self._load(_CHECKSUM)
        if checksum and checksum == _checksum(stamps):
            return []
        seen = self.by_path
        paths = [path for path, stamp in stamps.items() if seen.get(path) != stamp]
        added = sum(path not in seen for path in paths)
        if len(seen) + added != len(stamps):  # then some are gone
            paths += seen.keys() - stamps.keys()
        if not paths:
            self.save()
            self._store(_CHECKSUM, _checksum(stamps))
        return sorted(paths)

    def note(self, path: str, stamp: Stamp | None) -> None:
        if self.by_path.get(path, _GONE) != stamp:
            self.by_path[path] = self._recent[path] = stamp
            if stamp == _GONE:
                del self.by_path[path]
            self._unsaved = True

    def forget(self, path: str) -> None:
        self.note(path, _GONE)

    def save(self) -> None:
        if not self._unsaved:
            return
        if len(self._recent) > _MOST_RECENT:
            self._recent = {}
            self._store(_WHOLE, _pack(self.by_path))
        self._store(_RECENT, _pack(self._recent))
        self._store(_CHECKSUM, b"")
        self._unsaved = False

    def _load(self, part: int) -> bytes | None:
        query = "SELECT frozen FROM stamps WHERE view = ? AND part = ?"
        row = self._db.execute(query, [self._view, part]).fetchone()
        return row[0] if row else None

    def _store(self, part: int, blob: bytes) -> None:
        self._db.execute("REPLACE INTO stamps VALUES (?, ?, ?)", [self._view, part, blob])


def _checksum(stamps: dict[str, Stamp]) -> bytes:
    data = marshal.dumps(stamps, 2)  # later versions depend on which objects are shared
    return b"%x %x %x" % (len(data), zlib.crc32(data), zlib.adler32(data))


def _pack(stamps: dict[str, Stamp | None]) -> bytes:
    return zlib.compress(marshal.dumps(stamps), level=0)  # for its check against damage


def _unpack(blob: bytes | None) -> dict[str, Stamp | None]:
    try:
        return {} if blob is None else marshal.loads(zlib.decompress(blob))
    except (zlib.error, TypeError) as error:
        raise sqlite3.DatabaseError("damaged stamps") from error
