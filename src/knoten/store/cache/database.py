"""The cache file of a graph. Whatever happens to it changes the speed and never the answer."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from knoten.resources import resource
from knoten.store.cache.folders import (
    DATABASE,
    cache_folder,
    code_version,
    discard_database,
    prepare,
)

Answer = TypeVar("Answer")

POLICY_SECONDS = 2.5
"""The longest wait for a lock on a cache file."""
_LEAST_PATIENCE_SECONDS = 0.5
_BYTES_WORTH_A_SECOND = 20_000_000

_found_locked: set[str] = set()
"""The cache files that were locked at their last use, and are not waited for again."""


class Cache:
    """One transaction on a graph's cache, so that a command sees one state.

    It opens at its first use. With no `root`, it lies in memory.
    """

    def __init__(self, root: str | None, *, exclusive: bool) -> None:
        self._root = root
        self._exclusive = exclusive
        self._connection: sqlite3.Connection | None = None

    @property
    def db(self) -> sqlite3.Connection:
        return self._connection or self._open()

    def _open(self) -> sqlite3.Connection:
        root, path = self._root, ":memory:"
        if root and prepare(cache_folder(root), root):
            path = _database(root)
        db = sqlite3.connect(path, timeout=patience(path), isolation_level=None)
        self._connection = db  # at once, so that `close` finds it if a later step fails
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -128000")
        db.execute("BEGIN IMMEDIATE" if self._exclusive else "BEGIN")
        _check_version(db)
        return db

    def close(self, *, keep: bool) -> None:
        if db := self._connection:
            with contextlib.closing(db), contextlib.suppress(sqlite3.Error):
                db.execute("COMMIT" if keep else "ROLLBACK")


def with_cache(root: str, work: Callable[[Cache], Answer], *, exclusive: bool = False) -> Answer:
    """Do `work`, again if need be: with the cache to itself, with a new one, or with none."""
    for _ in range(3):
        try:
            answer = _attempt(work, Cache(root, exclusive=exclusive))
        except sqlite3.Error as error:
            if not is_locked(error):
                discard_database(cache_folder(root))
            elif exclusive:
                report_locked(_database(root))
                break
            exclusive = True
        else:
            if _found_locked:
                _found_locked.discard(_database(root))
            return answer
    return _attempt(work, Cache(None, exclusive=True))


def patience(path: str) -> float:
    """How long to wait for a lock on a cache file: the longer, the more work the file saves."""
    if path in _found_locked:
        return 0
    try:
        size = os.path.getsize(path)
    except OSError:
        size = 0
    return min(_LEAST_PATIENCE_SECONDS + size / _BYTES_WORTH_A_SECOND, POLICY_SECONDS)


def is_locked(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def report_locked(path: str) -> None:
    """Say once that a cache file is locked. Unless logging is set up, this goes to stderr."""
    import logging

    if path not in _found_locked:
        _found_locked.add(path)
        logging.getLogger("knoten").warning(
            "Another process has locked the cache %s. Going on without it, which is slower.", path
        )


def _database(root: str) -> str:
    return os.path.join(cache_folder(root), DATABASE)


def _attempt(work: Callable[[Cache], Answer], cache: Cache) -> Answer:
    keep = False
    try:
        answer = work(cache)
        keep = True
        return answer
    finally:
        cache.close(keep=keep)


def _check_version(db: sqlite3.Connection) -> None:
    """Create the tables of an empty cache, and refuse one that another build wrote."""
    version = code_version()
    if db.execute("PRAGMA user_version").fetchone()[0] == version:
        return
    if db.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise sqlite3.DatabaseError("written by other code")
    for statement in resource("store/cache/schema.sql").split(";\n"):
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {version}")
