"""A tracker's SQLite store, opened so that it stays as it is and nothing appears beside it."""

from __future__ import annotations

import contextlib
import shutil
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source

_WRITE_VERSION = slice(18, 19)  # of the header; it is 2 for a database with a write-ahead log
_HINTS = {
    "SQLITE_BUSY": "Another program is writing to it. Try again.",
    "SQLITE_READONLY_ROLLBACK": "A write was cut short. Open it once with its tracker to mend it.",
}
_DAMAGED = "It may be damaged, or copied only in part."


class Database:
    """One state of a store, whatever is written to it meanwhile."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.execute("BEGIN")
        self._tables = {row[0] for row in self.rows("name FROM sqlite_master WHERE type = 'table'")}

    def has(self, *tables: str) -> bool:
        return self._tables.issuperset(tables)

    def has_column(self, table: str, column: str) -> bool:
        return (column,) in self._connection.execute(
            "SELECT name FROM pragma_table_info(?)", [table]
        ).fetchall()

    def rows(self, selection: str) -> list[Any]:
        """The rows of a query, which is given without its SELECT."""
        return self._connection.execute(f"SELECT {selection}").fetchall()

    def grouped(self, selection: str) -> defaultdict[Any, dict[Any, Any]]:
        """Rows of an owner, a key and a value, as one mapping for each owner."""
        groups: defaultdict[Any, dict[Any, Any]] = defaultdict(dict)
        for owner, key, value in self.rows(selection):
            groups[owner][key] = value
        return groups


def is_database(source: Source) -> bool:
    return source.opening.startswith(b"SQLite format 3\0")


@contextlib.contextmanager
def open_database(source: Source) -> Iterator[Database]:
    """Opens a store to be read. What SQLite raises meanwhile becomes an `InvalidInput`."""
    try:
        with _uri(source) as uri, contextlib.closing(sqlite3.connect(uri, uri=True)) as connection:
            yield Database(connection)
    except sqlite3.Error as error:
        hint = _HINTS.get(getattr(error, "sqlite_errorname", ""), _DAMAGED)
        raise InvalidInput(f"this SQLite database cannot be read: {error}", hint=hint) from None


@contextlib.contextmanager
def _uri(source: Source) -> Iterator[str]:
    """How to open a store. Even a reader would create a missing write-ahead log and its index."""
    path = source.path.resolve()
    log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
    if log.exists() and not index.exists():
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copyfile(path, Path(folder, "store"))
            shutil.copyfile(log, f"{copy}-wal")
            yield copy.as_uri()
    elif source.opening[_WRITE_VERSION] == b"\2" and not log.exists():
        yield f"{path.as_uri()}?immutable=1"  # nobody has it open
    else:
        yield f"{path.as_uri()}?mode=ro"
