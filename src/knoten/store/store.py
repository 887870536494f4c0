"""A graph's folder, and the snapshots that can be taken of it."""

from __future__ import annotations

import contextlib
import time
from typing import TYPE_CHECKING

from knoten.errors import NotFound, StorageError
from knoten.model.config import CONFIG_FILE
from knoten.store import journal
from knoten.store.cache import Cache
from knoten.store.cached import CachedSnapshot
from knoten.store.folder import Folder
from knoten.store.view import Progress, View

if TYPE_CHECKING:
    from knoten.store.git import Repository
    from knoten.store.tree import Tree

_READ_ATTEMPTS = 100


class Store:
    """Its snapshots last as long as its cache stays open."""

    def __init__(
        self, root: str, cache: Cache, progress: Progress, cleanup: contextlib.ExitStack
    ) -> None:
        self.root = root
        self._cache = cache
        self._progress = progress
        self._cleanup = cleanup

    def work_tree(self) -> CachedSnapshot:
        view = self._view("work")
        for attempt in range(_READ_ATTEMPTS):
            activity = journal.activity(self.root)
            folder = Folder(self.root, journal.pending(self.root))
            view.follow(folder, folder.stamps())
            snapshot = CachedSnapshot(view, folder)
            if journal.activity(self.root) == activity:
                return snapshot
            time.sleep(0.001 * attempt)
        raise StorageError("the graph keeps changing while it is read", hint="Try again.")

    def staged(self) -> CachedSnapshot:
        from knoten.store.tree import Tree

        tree = Tree.of_index(self.root, self.repository())
        if tree.size(CONFIG_FILE) is None and tree.stamps():
            hint = f"Stage it with `git add {CONFIG_FILE}`."
            raise NotFound(f"the commit would hold nodes but no {CONFIG_FILE}", hint=hint)
        return self._from_git("staged", tree)

    def last_commit(self) -> CachedSnapshot:
        from knoten.store.tree import Tree

        return self._from_git(
            "head", Tree.of_commit(self.root, self.repository().commit_id("HEAD"))
        )

    def repository(self) -> Repository:
        from knoten.store.git import Repository

        if repository := Repository.around(self.root):
            return repository
        raise NotFound(f"{self.root} is not in a git repository", hint="Run `git init` there.")

    def _from_git(self, name: str, tree: Tree) -> CachedSnapshot:
        self._cleanup.callback(tree.close)
        view = self._view(name)
        view.follow(tree, tree.stamps())
        return CachedSnapshot(view, tree)

    def _view(self, name: str) -> View:
        return View(self._cache.db, name, self._progress)
