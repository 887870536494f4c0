"""A graph's files as they lie on disk. No symbolic link is ever followed."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from collections.abc import Iterator, Mapping

from knoten.errors import InvalidInput
from knoten.model.names import NODES, is_node_path, stays_inside
from knoten.store.source import UNSETTLED, Stamp, symbolic_link

# A second edit within one tick of the file system's clock leaves the same stat data, so a stamp
# is trusted only once it is older than the coarsest tick, FAT's.
SETTLING_NS = 2_000_000_000
# On Windows `st_ctime` is the time of creation, and nothing betrays an edit that restores mtime.
_HAS_CHANGE_TIME = os.name != "nt"
_README_LENGTH = len("README.md")


def settled_before() -> int:
    """The time before which a file must have changed for its next edit to show in its stamp."""
    return time.time_ns() - SETTLING_NS if _HAS_CHANGE_TIME else 0


class Folder:
    """The `Source` that reads a graph's folder."""

    def __init__(self, root: str, pending: Mapping[str, bytes | None] | None = None) -> None:
        """`pending` is what an unfinished change has yet to write. It is laid over the files."""
        self.root = root
        self._pending = {} if pending is None else pending
        self._real_folders = {""}

    def stamps(self) -> dict[str, Stamp]:
        stamps: dict[str, Stamp] = {}
        horizon = settled_before()
        if self._status(NODES):
            self._scan(NODES, horizon, stamps)
        for path, data in self._pending.items():
            if data is None:
                stamps.pop(path, None)
            elif is_node_path(path):
                stamps[path] = UNSETTLED
        return stamps

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        if path in self._pending:
            return self._pending[path]
        try:
            status = self._status(path)
            if status is None:
                return None
            if not stat.S_ISREG(status.st_mode):
                raise InvalidInput("not an ordinary file", path=path)
            with open(os.path.join(self.root, path), "rb") as file:
                return file.read(limit + 1 if limit and status.st_size > limit else -1)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InvalidInput(error.strerror or str(error), path=path) from None

    def size(self, path: str) -> int | None:
        if path in self._pending:
            data = self._pending[path]
            return None if data is None else len(data)
        try:
            status = self._status(path)
        except (InvalidInput, OSError, ValueError):
            return None
        return status.st_size if status and stat.S_ISREG(status.st_mode) else None

    def stamp(self, path: str) -> str | None:
        """A file's stat data. None if it is absent, or changed too lately to trust those."""
        try:
            seen = None if path in self._pending else self._status(path)
        except (InvalidInput, OSError, ValueError):
            return None
        if seen is None or seen.st_ctime_ns >= settled_before():
            return None
        return f"{seen.st_ctime_ns} {seen.st_mtime_ns} {seen.st_size} {seen.st_ino}"

    def listing(self, folder: str) -> list[str]:
        found = set()
        if self._status(folder):
            for inside, _, files in os.walk(os.path.join(self.root, folder)):
                prefix = os.path.relpath(inside, self.root).replace(os.sep, "/")
                found |= {f"{prefix}/{name}" for name in files if name[0] != "."}
        found |= {path for path in self._pending if path.startswith(f"{folder}/")}
        return sorted(path for path in found if self._pending.get(path, b"") is not None)

    def known_digests(self, folder: str) -> dict[str, str]:
        return {}

    def folders(self, folder: str) -> dict[str, int | None]:
        horizon = settled_before()
        stamps: dict[str, int | None] = {}
        status = self._status(folder)
        if status and stat.S_ISDIR(status.st_mode):
            with _entries(os.path.join(self.root, folder)) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        changed = entry.stat().st_ctime_ns
                        stamps[f"{folder}/{entry.name}"] = changed if changed < horizon else None
        pending = (path for path in self._pending if path.startswith(f"{folder}/"))
        return stamps | dict.fromkeys(path.rpartition("/")[0] for path in pending)

    def _status(self, path: str) -> os.stat_result | None:
        """A path's `lstat`, or None if it is absent. A link anywhere on the way is refused."""
        if not stays_inside(path):
            raise InvalidInput("not a path that knoten may use inside a graph", path=path)
        folder = path.rpartition("/")[0]
        if folder not in self._real_folders:
            if self._status(folder) is None:
                return None
            self._real_folders.add(folder)
        try:
            status = os.lstat(os.path.join(self.root, path))
        except FileNotFoundError:
            return None
        if stat.S_ISLNK(status.st_mode):
            raise symbolic_link(path)
        return status

    def _scan(self, folder: str, horizon: int, stamps: dict[str, Stamp]) -> None:
        """Add the stamps of the node files in a folder, at any depth.

        Every command spends most of its time here, so the loop calls as little as it can.
        """
        prefix = f"{folder}/"
        with _entries(os.path.join(self.root, folder)) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == ".":
                    continue
                if entry.is_dir():
                    if entry.is_symlink():
                        stamps[prefix + name] = UNSETTLED
                    else:
                        self._scan(prefix + name, horizon, stamps)
                elif name[-3:] == ".md" and (
                    len(name) != _README_LENGTH or is_node_path(prefix + name)
                ):
                    try:
                        seen = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
                    changed = seen.st_ctime_ns
                    stamps[prefix + name] = (
                        hash((changed, seen.st_mtime_ns, seen.st_size, seen.st_ino))
                        if changed < horizon
                        else UNSETTLED
                    )


@contextlib.contextmanager
def _entries(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """A folder's entries: by descriptor if possible, which spares each stat the walk down."""
    with contextlib.ExitStack() as cleanup:
        if os.scandir not in os.supports_fd:
            yield cleanup.enter_context(os.scandir(folder))
            return
        descriptor = os.open(folder, os.O_RDONLY)
        cleanup.callback(os.close, descriptor)
        yield cleanup.enter_context(os.scandir(descriptor))
