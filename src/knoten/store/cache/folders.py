"""Where the caches lie, and when one is removed.

A graph has one folder for each build of knoten that reads it, so that two installations do not
throw away each other's work, and one more for what every build can use.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sqlite3
import sys
import time
import zlib
from importlib.machinery import PathFinder

from knoten.resources import PACKAGE
from knoten.version import __version__

DATABASE = "cache.sqlite"

_OWNER = "graph"
"""The file that holds the graph's path. Its mtime is the day of the folder's last use."""
_PREFIX = "graph-"
_DAY = 24 * 60 * 60
_DAYS_KEPT = 30
_BUILDS_KEPT = 4
# No code in these folders decides what a cache holds, so `_source_stamps` is spared a look at them.
_FILLS_NO_CACHE = frozenset(
    """__pycache__ assets auditing cli command commands console deciding entities exports
    imports overlays past queries record repository requests semantic serve signing starter team
    writing""".split()  # noqa: SIM905
)


def cache_home() -> str:
    # What platformdirs would say. Importing it takes a fifth of the time of a warm read.
    if chosen := os.environ.get("KNOTEN_CACHE_DIR"):
        return chosen
    variable, usual = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    return os.path.join(os.environ.get(variable) or os.path.expanduser(usual), "knoten")


def shared_folder(root: str) -> str:
    """The folder that all builds share for the graph at `root`."""
    # Two graphs that share a folder by chance are slower, and still right.
    return os.path.join(cache_home(), f"{_PREFIX}{zlib.crc32(os.fsencode(root)):08x}")


def cache_folder(root: str) -> str:
    """This build's folder for the graph at `root`."""
    return f"{shared_folder(root)}-{code_version():08x}"


@functools.cache
def code_version() -> int:
    """A number for this build. Any upgrade of knoten, its parsers, Python or SQLite changes it."""
    parsers = (PathFinder.find_spec(name) for name in ("yaml", "markdown_it"))
    stamps = [_stamp(os.stat(spec.origin)) for spec in parsers if spec and spec.origin]
    own = _installed_files() or _source_stamps()
    checksum = zlib.crc32(repr((sys.version, sqlite3.sqlite_version, stamps, own)).encode())
    return checksum >> 1 or 1  # SQLite's `user_version` is signed, and 0 in a new database


def _installed_files() -> int | None:
    """A checksum of the installer's list of knoten's files and their hashes, if there is one."""
    try:
        with open(f"{PACKAGE}_graph-{__version__}.dist-info/RECORD", "rb") as record:
            return zlib.crc32(record.read())
    except OSError:
        return None


def _source_stamps() -> list[tuple[int, int]]:
    """In a checkout of knoten any file may be edited, so each that matters is looked at."""
    stamps, folders = [], [PACKAGE]
    while folders:
        with os.scandir(folders.pop()) as entries:
            for entry in entries:
                if entry.is_file():
                    stamps.append(_stamp(entry.stat()))
                elif entry.is_dir() and entry.name not in _FILLS_NO_CACHE:
                    folders.append(entry.path)
    return sorted(stamps)


def _stamp(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def prepare(folder: str, root: str) -> bool:
    """Make a cache folder of the graph at `root`, and say whether it is there.

    Its first use on each day notes the date, and removes stale caches.
    """
    owner = os.path.join(folder, _OWNER)
    if time.time() - _modified(owner) > _DAY:
        with contextlib.suppress(OSError):
            os.makedirs(folder, mode=0o700, exist_ok=True)
            with open(owner, "wb") as file:
                file.write(os.fsencode(root))
            _remove_caches_of_lost_graphs()
            _remove_caches_of_unused_builds(root)
    return os.path.exists(owner)


def discard_database(folder: str) -> None:
    for suffix in ("-journal", ""):
        with contextlib.suppress(OSError):
            os.unlink(os.path.join(folder, DATABASE + suffix))


def _folders() -> list[str]:
    home = cache_home()
    return [os.path.join(home, name) for name in os.listdir(home) if name.startswith(_PREFIX)]


def _remove_caches_of_lost_graphs() -> None:
    import shutil

    for folder in _folders():
        with contextlib.suppress(OSError):
            with open(os.path.join(folder, _OWNER), "rb") as file:
                root = file.read()
            if root and not os.path.exists(root):
                shutil.rmtree(folder)


def _remove_caches_of_unused_builds(root: str) -> None:
    """Keep those of the last few builds to read the graph, unless they have long been idle."""
    import shutil

    shared, oldest = shared_folder(root), time.time() - _DAYS_KEPT * _DAY
    builds = [folder for folder in _folders() if folder.startswith(f"{shared}-")]
    others = [folder for folder in builds if folder != cache_folder(root)]
    others.sort(key=_last_use, reverse=True)
    for rank, folder in enumerate(others, start=2):  # this build is the first
        if rank > _BUILDS_KEPT or _last_use(folder) < oldest:
            shutil.rmtree(folder, ignore_errors=True)
    # Older releases keep their database in the shared folder.
    if _modified(os.path.join(shared, DATABASE)) < oldest:
        discard_database(shared)


def _last_use(folder: str) -> float:
    return max(_modified(os.path.join(folder, name)) for name in (_OWNER, DATABASE))


def _modified(path: str) -> float:
    """A file's mtime, or 0 if it is not there."""
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0
