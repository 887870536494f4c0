"""The cache file of a graph. Whatever happens to it changes the speed and never the answer."""

from __future__ import annotations

import contextlib
import functools
import os
import sqlite3
import sys
import zlib
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import TypeVar

from knoten.resources import PACKAGE, resource

Answer = TypeVar("Answer")

PATIENCE_SECONDS = 5
_DATABASE, _OWNER = "cache.sqlite", "graph"
_PREFIX = "graph-"
_FILLS_NO_CACHE = (
    "__pycache__",
    "cli",
    "govern",
    "governance",
    "kg",
    "logs",
    "patterns",
    "rdf",
    "render",
    "request",
    "server",
    "starter",
)


class Cache:
    """One transaction, so that a command sees one state. It opens at its first use."""

    def __init__(self, root: str | None, *, exclusive: bool) -> None:
        self._root = root
        self._exclusive = exclusive
        self._connection: sqlite3.Connection | None = None

    @property
    def db(self) -> sqlite3.Connection:
        if self._connection is None:
            path = _prepare(self._root) if self._root else ":memory:"
            self._connection = db = sqlite3.connect(path, PATIENCE_SECONDS, isolation_level=None)
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA cache_size = -128000")
            db.execute("BEGIN IMMEDIATE" if self._exclusive else "BEGIN")
            _check_version(db)
        return self._connection

    def close(self, *, keep: bool) -> None:
        if db := self._connection:
            with contextlib.closing(db), contextlib.suppress(sqlite3.Error):
                db.execute("COMMIT" if keep else "ROLLBACK")


def with_cache(root: str, work: Callable[[Cache], Answer], *, exclusive: bool = False) -> Answer:
    """Do `work`, again if need be: with the cache to itself, with a new one, or with none."""
    for _ in range(3):
        try:
            return _attempt(work, Cache(root, exclusive=exclusive))
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code != sqlite3.SQLITE_BUSY:
                _discard(root)
            elif exclusive:
                break
            exclusive = True
    return _attempt(work, Cache(None, exclusive=True))


def cache_home() -> str:
    # What platformdirs would say. Importing it takes a fifth of the time of a warm read.
    if chosen := os.environ.get("KNOTEN_CACHE_DIR"):
        return chosen
    variable, usual = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    return os.path.join(os.environ.get(variable) or os.path.expanduser(usual), "knoten")


def _attempt(work: Callable[[Cache], Answer], cache: Cache) -> Answer:
    keep = False
    try:
        answer = work(cache)
        keep = True
        return answer
    finally:
        cache.close(keep=keep)


def cache_folder(root: str) -> str:
    # Two graphs that share a folder by chance are slower, and still right.
    return os.path.join(cache_home(), f"{_PREFIX}{zlib.crc32(os.fsencode(root)):08x}")


def _prepare(root: str) -> str:
    folder = cache_folder(root)
    if not os.path.exists(os.path.join(folder, _OWNER)):
        try:
            os.makedirs(folder, mode=0o700, exist_ok=True)
            with open(os.path.join(folder, _OWNER), "wb") as file:
                file.write(os.fsencode(root))
            _remove_orphans()
        except OSError:
            return ":memory:"
    return os.path.join(folder, _DATABASE)


def _remove_orphans() -> None:
    import shutil

    for name in os.listdir(cache_home()):
        folder = os.path.join(cache_home(), name)
        with contextlib.suppress(OSError), open(os.path.join(folder, _OWNER), "rb") as file:
            owner = file.read()
            file.close()
            if name.startswith(_PREFIX) and owner and not os.path.exists(owner):
                shutil.rmtree(folder)


def _discard(root: str) -> None:
    for suffix in ("-journal", ""):
        with contextlib.suppress(OSError):
            os.unlink(os.path.join(cache_folder(root), _DATABASE + suffix))


def _check_version(db: sqlite3.Connection) -> None:
    version = _code_version()
    if db.execute("PRAGMA user_version").fetchone()[0] == version:
        return
    if db.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise sqlite3.DatabaseError("written by other code")
    for statement in resource("store/schema.sql").split(";\n"):
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {version}")


@functools.cache
def _code_version() -> int:
    """Differs after any upgrade of knoten or its parsers, even one that keeps its version."""
    parsers = (PathFinder.find_spec(name) for name in ("yaml", "markdown_it"))
    files = [spec.origin for spec in parsers if spec and spec.origin]
    for folder, below, names in os.walk(PACKAGE):
        below[:] = [name for name in below if name not in _FILLS_NO_CACHE]
        files += [os.path.join(folder, name) for name in names]
    stamps = sorted((seen.st_size, seen.st_mtime_ns) for seen in map(os.stat, files))
    return zlib.crc32(repr((sys.version, sqlite3.sqlite_version, stamps)).encode()) >> 1 or 1
