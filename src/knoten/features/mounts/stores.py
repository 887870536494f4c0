"""The stores of mounted graphs and bundles."""

from __future__ import annotations

import os
from collections.abc import Callable

from knoten.store.cache.view import View
from knoten.store.folder import settled_before
from knoten.store.store import Place, Store


class MountedStore(Store):
    """The store of a mounted graph or bundle.

    It shares the cache of the graph that mounts it, so that nothing is written in its own folder.
    """

    def __init__(self, outer: Store, name: str, path: str) -> None:
        super().__init__(Place(path), outer.cache, outer.progress, outer.cleanup, outer.embeddings)
        outer_prefix = outer.prefix if isinstance(outer, MountedStore) else ""
        self.prefix: str = f"{outer_prefix}m{name.encode().hex()}_"
        """Keeps its views in the cache apart from those of other graphs."""
        self.outer = outer

    def view(self, name: str) -> View:
        return super().view(self.prefix + name)

    def while_unchanged(self, find_out: Callable[[], str | None]) -> str | None:
        """What `find_out` says of the mounted file. It is asked once for each state of the file."""
        stat, db = os.stat(self.root), self.cache.db
        stamp = repr((stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino))
        key = [os.fsencode(self.root), stamp]
        row = db.execute("SELECT answer FROM checked WHERE path = ? AND stamp = ?", key).fetchone()
        if row:
            remembered: str | None = row[0]
            return remembered
        answer = find_out()
        if stat.st_ctime_ns < settled_before():
            db.execute("REPLACE INTO checked VALUES (?, ?, ?)", [*key, answer])
        return answer


class _Opened(dict[tuple[str, str], MountedStore]):
    """The stores that one store has mounted, by name and path."""


def mounted(store: Store, name: str, path: str) -> MountedStore:
    """The store of one of a store's mounts, which is made on first use."""
    opened = store.kept(_Opened)
    if (name, path) not in opened:
        opened[name, path] = MountedStore(store, name, path)
    return opened[name, path]


def mounting_folders(store: Store) -> list[str]:
    """The folders of the graphs that mount this one, outermost first, and then its own."""
    if not isinstance(store, MountedStore):
        return [store.root]
    folders = mounting_folders(store.outer)
    if store.outer.parent:
        folders.append(store.outer.parent)
    return [*folders, store.root]
