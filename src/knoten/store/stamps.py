"""The stamps that a view's files had when they were last read."""

from __future__ import annotations

import marshal
import sqlite3
import zlib
from collections.abc import Mapping

from knoten.store.source import Stamp

_WHOLE, _RECENT = 0, 1
_MOST_RECENT = 500
_GONE = ""


class SeenStamps:
    """Every command loads these, and as rows they would cost it half as much as its scan.

    So they are one blob, with a small one beside it that spares each edit rewriting that.
    """

    def __init__(self, db: sqlite3.Connection, view: str) -> None:
        self._db = db
        self._view = view
        parts = dict(db.execute("SELECT part, frozen FROM stamps WHERE view = ?", [view]))
        self.by_path, self._recent = (
            _thaw(parts[n]) if n in parts else {} for n in (_WHOLE, _RECENT)
        )
        """None stands for a file that must be read again."""
        self._unsaved = False
        for path, stamp in self._recent.items():
            self._enter(path, stamp)

    def differing(self, stamps: Mapping[str, Stamp]) -> list[str]:
        """The paths that are new, changed or gone."""
        seen = self.by_path
        if seen == stamps:
            return []
        paths = [path for path, stamp in stamps.items() if seen.get(path) != stamp]
        if len(seen) + sum(path not in seen for path in paths) != len(stamps):
            paths += seen.keys() - stamps.keys()
        return sorted(paths)

    def note(self, path: str, stamp: Stamp | None) -> None:
        if self.by_path.get(path, _GONE) != stamp:
            self._enter(path, stamp)
            self._recent[path] = stamp
            self._unsaved = True

    def forget(self, path: str) -> None:
        self.note(path, _GONE)

    def save(self) -> None:
        if not self._unsaved:
            return
        if len(self._recent) > _MOST_RECENT:
            self._recent = {}
            self._store(_WHOLE, self.by_path)
        self._store(_RECENT, self._recent)
        self._unsaved = False

    def _enter(self, path: str, stamp: Stamp | None) -> None:
        if stamp == _GONE:
            self.by_path.pop(path, None)
        else:
            self.by_path[path] = stamp

    def _store(self, part: int, stamps: dict[str, Stamp | None]) -> None:
        frozen = zlib.compress(marshal.dumps(stamps), level=0)  # for the checksum
        self._db.execute("REPLACE INTO stamps VALUES (?, ?, ?)", [self._view, part, frozen])


def _thaw(frozen: bytes) -> dict[str, Stamp | None]:
    try:
        stamps: dict[str, Stamp | None] = marshal.loads(zlib.decompress(frozen))
    except (zlib.error, TypeError) as error:
        raise sqlite3.DatabaseError("damaged stamps") from error
    return stamps
