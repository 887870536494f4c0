"""A graph's folder, and the snapshots that can be taken of it."""

from __future__ import annotations

import contextlib
import os
import time
from typing import TYPE_CHECKING, NamedTuple

from knoten.errors import InvalidInput, NotFound, StorageError
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.snapshot import Unreadable
from knoten.model.vocabulary import Pack
from knoten.store import journal
from knoten.store.cache import Cache
from knoten.store.cached import CachedSnapshot
from knoten.store.documents import Documents
from knoten.store.folder import Folder
from knoten.store.locate import is_graph, no_graph
from knoten.store.source import NoFiles, Source
from knoten.store.view import Progress, View
from knoten.text.files import SIZE_LIMIT

if TYPE_CHECKING:
    from knoten.store.git import Repository
    from knoten.store.history.source import History
    from knoten.store.tree import Tree

_READ_ATTEMPTS = 100


class Place(NamedTuple):
    """A graph's folder, or a repository that has only commits."""

    root: str
    fixture: str | None = None
    """A file of commit messages to read in place of all else."""
    registry: str | None = None
    """A `claims.toml` to use in place of the history's own."""

    @property
    def has_files(self) -> bool:
        return not self.fixture and is_graph(self.root)


class Store:
    """Its snapshots last as long as its cache stays open."""

    def __init__(
        self, place: Place, cache: Cache, progress: Progress, cleanup: contextlib.ExitStack
    ) -> None:
        self.place = place
        self.root = place.root
        self._cache = cache
        self._progress = progress
        self._cleanup = cleanup

    def work_tree(self) -> CachedSnapshot:
        if not self.place.has_files:
            snapshot = self.commits_alone()
            if snapshot.heads(limit=1):
                return snapshot
            raise self.no_claims()
        view = self._view("work")
        for attempt in range(_READ_ATTEMPTS):
            activity = journal.activity(self.root)
            snapshot = self._snapshot(view, Folder(self.root, journal.pending(self.root)))
            if journal.activity(self.root) == activity:
                return snapshot
            time.sleep(0.001 * attempt)
        raise StorageError("the graph keeps changing while it is read", hint="Try again.")

    def commits_alone(self) -> CachedSnapshot:
        view = self._view("commits")
        config = self.config_of_commits()
        history = self.history(config)
        assert history
        view.follow_history(history.state, lambda: history.claims(config.words))
        return CachedSnapshot(view, NoFiles(), config, [])

    def config_of_commits(self) -> Config:
        return Config({"commits": "."}, {}, self.pack)

    def no_claims(self) -> NotFound:
        if self.place.fixture:
            return NotFound(f"no commit in {self.place.fixture} makes a claim")
        return no_graph(self.root, ", and no commit there makes a claim")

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

    def pack(self, name: str) -> Pack:
        return Documents(self._cache.db).pack(name)

    def history(self, config: Config) -> History | None:
        if not config.commits:
            return None
        from knoten.store.git import Repository
        from knoten.store.history.source import History

        if self.place.fixture:
            return History(self.place.fixture, self.place.registry, self.pack("ckc"))
        folder = os.path.realpath(os.path.join(self.root, config.commits))
        encloses = os.path.join(self.root, "").startswith(os.path.join(folder, ""))
        if not (repository := encloses and Repository.around(folder)):
            message = f"`commits: {config.commits}` is not the graph's repository or one around it"
            raise config.error("commits", message)
        return History(repository, self.place.registry, self.pack("ckc"))

    def _snapshot(self, view: View, source: Source) -> CachedSnapshot:
        view.follow(source, source.stamps())
        faults = []
        config = Config(None, {}, view.documents.pack)
        try:
            config = view.documents.config(source.read(CONFIG_FILE, SIZE_LIMIT) or b"")
            if history := self.history(config):
                view.follow_history(history.state, lambda: history.claims(config.words))
        except InvalidInput as error:
            faults.append(Unreadable.because(error.path or CONFIG_FILE, error))
        if faults or not config.commits:
            view.follow_history("", lambda: ({}, []))
        return CachedSnapshot(view, source, config, faults)

    def _from_git(self, name: str, tree: Tree) -> CachedSnapshot:
        self._cleanup.callback(tree.close)
        return self._snapshot(self._view(name), tree)

    def _view(self, name: str) -> View:
        return View(self._cache.db, name, self._progress)
