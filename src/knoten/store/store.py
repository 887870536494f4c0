"""A graph's folder, and the snapshots that can be taken of it."""

from __future__ import annotations

import contextlib
import functools
import os
import time
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

from knoten.errors import InvalidInput, NotFound, StorageError
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.names import VERDICTS, is_node_path
from knoten.model.snapshot import Unreadable
from knoten.model.vocabulary import Pack
from knoten.store import journal
from knoten.store.cache.database import Cache
from knoten.store.cache.documents import Documents
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.cache.view import Progress, View
from knoten.store.folder import Folder, settled_before
from knoten.store.locate import is_governed, is_graph, is_overlay, no_graph, overlay_has_no_history
from knoten.store.source import NoFiles, Source
from knoten.text.document import Document
from knoten.text.files import SIZE_LIMIT

if TYPE_CHECKING:
    from knoten.features.claims.history.source import History
    from knoten.features.governance.ledger import Ledger
    from knoten.features.governance.sealed import SealedFiles
    from knoten.features.semantic.embeddings import Meanings
    from knoten.model.change import Edit
    from knoten.store.git.blobs import Blobs
    from knoten.store.git.moments import Moment
    from knoten.store.git.repository import Repository
    from knoten.store.git.tree import Tree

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
        self.cleanup = cleanup
        self._repository: Repository | None = None
        self._blobs: Blobs | None = None
        self._last_commit: CachedSnapshot | None = None
        self._work: tuple[View, CachedSnapshot | None] | None = None
        self._pending: dict[str, bytes | None] = {}
        self._undo: list[tuple[str, bool, bytes | None]] = []
        self._stale: set[str] = set()
        self._mounted: dict[tuple[str, str], Store] = {}
        self._prefix = ""
        self.meanings: Meanings | None = None
        self.lineage = [self.root]
        """The graphs that mount this one, and itself."""

    @functools.cached_property
    def parent(self) -> str | None:
        """The folder of the graph that this one is an overlay of."""
        if not is_overlay(self.root):
            return None
        from knoten.features.overlays.layers import bound_parent

        settings, _ = self.documents().settings(Folder(self.root).read(CONFIG_FILE) or b"")
        return bound_parent(self.root, settings)

    @property
    def home(self) -> str:
        """Where the paths in graph.yaml start."""
        return self.parent or self.root

    def mounted(self, name: str, path: str) -> Store:
        """It shares this one's cache, so that nothing is ever written on its account."""
        if (name, path) not in self._mounted:
            inner = Store(Place(path), self._cache, self._progress, self.cleanup)
            inner.meanings = self.meanings
            inner._prefix = f"{self._prefix}m{name.encode().hex()}_"
            inner.lineage = [*self.lineage, *[self.home] * bool(self.parent), path]
            self._mounted[name, path] = inner
        return self._mounted[name, path]

    def while_unchanged(self, path: str, find_out: Callable[[], str | None]) -> str | None:
        seen, db = os.stat(path), self._cache.db
        place = [
            os.fsencode(path),
            repr((seen.st_ctime_ns, seen.st_mtime_ns, seen.st_size, seen.st_ino)),
        ]
        row = db.execute(
            "SELECT answer FROM checked WHERE path = ? AND stamp = ?", place
        ).fetchone()
        answer: str | None = row[0] if row else find_out()
        if not row and seen.st_ctime_ns < settled_before():
            db.execute("REPLACE INTO checked VALUES (?, ?, ?)", [*place, answer])
        return answer

    def stored(self, edits: Collection[Edit]) -> Collection[Edit]:
        """As they go into this graph's folder."""
        if not edits or not self.parent:
            return edits
        from knoten.features.overlays.layers import Layers

        return Layers(Folder(self.root), self.parent).edits(edits)

    def work_tree(self) -> CachedSnapshot:
        if not self.place.has_files:
            if (claims := self.commits_alone()).heads(limit=1):
                return claims
            raise self.no_claims()
        view, snapshot = self._scanned()
        if snapshot is None:
            source = self._files()
            view.reread(source, filter(is_node_path, self._stale))
            self._stale.clear()
            snapshot = self._configured(view, source)
        self._work = view, snapshot
        return snapshot

    def lay(self, files: Mapping[str, bytes | None]) -> None:
        """From now on the work tree reads as if these were written. Earlier snapshots are void."""
        if files:
            self._work = self._scanned()[0], None
        if files and self.parent:
            from knoten.features.overlays.layers import Layers

            files = Layers(Folder(self.root, self._pending), self.parent).stored(files)
        self._undo += [(path, path in self._pending, self._pending.get(path)) for path in files]
        self._pending |= files
        self._stale.update(files)

    def mark(self) -> int:
        return len(self._undo)

    def return_to(self, mark: int) -> None:
        """Take back all that was laid since."""
        while len(self._undo) > mark and self._work:
            path, was_pending, data = self._undo.pop()
            if was_pending:
                self._pending[path] = data
            else:
                del self._pending[path]
            self._stale.add(path)
            self._work = self._work[0], None

    def settle(self) -> None:
        """The last step, after which the cache holds for whatever is then on disk."""
        if self._work:
            self._work[0].save()

    def _scanned(self) -> tuple[View, CachedSnapshot | None]:
        """The snapshot is None if files were laid since it was taken."""
        if self._work:
            return self._work
        view = self.view("work")
        for attempt in range(_READ_ATTEMPTS):
            activity = journal.activity(self.root)
            self._pending = journal.pending(self.root)
            snapshot = self._snapshot(view, self._files())
            if journal.activity(self.root) == activity:
                return view, snapshot
            time.sleep(0.001 * attempt)
        raise StorageError("the graph keeps changing while it is read", hint="Try again.")

    def _files(self) -> Source:
        if not self.parent:
            return Folder(self.root, self._pending)
        from knoten.features.overlays.layers import Layers

        return Layers(Folder(self.root, self._pending), self.parent)

    def commits_alone(self, at: Moment | None = None, role: str = "commits") -> CachedSnapshot:
        view = self.view(role)
        config = self.config_of_commits()
        history = self.history(config, at)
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
        from knoten.store.git.tree import Tree

        tree = Tree.of_index(self.root, self.repository())
        if tree.size(CONFIG_FILE) is None and tree.stamps():
            hint = f"Stage it with `git add {CONFIG_FILE}`."
            raise NotFound(f"the commit would hold nodes but no {CONFIG_FILE}", hint=hint)
        return self._from_git("staged", tree)

    def last_commit(self) -> CachedSnapshot:
        from knoten.store.git.tree import Tree

        if self._last_commit is None:
            head = self.repository().commit_id("HEAD")
            self._last_commit = self._from_git("head", Tree.of_commit(self.root, head))
        return self._last_commit

    def next_parents(self) -> list[CachedSnapshot]:
        """What the next commit will stand on."""
        return list(self.next_parents_by_commit().values())

    def next_parents_by_commit(self) -> dict[str | None, CachedSnapshot]:
        """The first commit of all stands on an empty graph, under the key None."""
        from knoten.store.git.moments import Moment

        parents = {self.repository().commit_id("HEAD"): self.last_commit()}
        for number, commit in enumerate(self.repository().merge_heads()):
            parents[commit] = self.at(Moment(commit), f"parent{number}")
        return parents

    def moment(self, when: str) -> Moment:
        from knoten.store.git.moments import find_moment

        if self.place.fixture:
            raise InvalidInput("a fixture has no revisions or dates to look back to")
        return find_moment(self.repository(), when)

    def at(self, moment: Moment, role: str = "past", *, mounts_too: bool = False) -> CachedSnapshot:
        """The graph as a commit has it. Snapshots that are used together need a `role` each.

        Its mounts are as they are now, unless they are to be of that time too.
        """
        from knoten.store.git.tree import Tree

        if not self.place.has_files:
            return self.commits_alone(moment, f"commits_{role}")
        tree = Tree.of_commit(self.root, moment.commit)
        return self._from_git(role, tree, moment, role if mounts_too else None)

    def repository(self) -> Repository:
        from knoten.store.git.repository import Repository

        if self.parent:
            raise overlay_has_no_history()
        self._repository = self._repository or Repository.required(self.root)
        return self._repository

    def folder(self) -> Folder:
        """The files, with whatever is about to be written."""
        return Folder(self.root, self._pending if self._work else journal.pending(self.root))

    def ledger(self, source: Source, role: str) -> Ledger:
        from knoten.features.governance.ledger import Ledger

        return Ledger(self._cache.db, role, source)

    def verdict_files(self, at: Moment | None) -> tuple[Source, str]:
        """With the role of their ledger."""
        if at is None:
            return self.folder(), "work"
        from knoten.store.git.tree import Tree

        tree = Tree.of_commit(self.root, at.commit, [VERDICTS])
        return self.cleanup.enter_context(contextlib.closing(tree)), "past"

    def sealed(self, at: Moment | None = None) -> SealedFiles | None:
        """What the verdicts have sealed, unless there are none or they give no one answer."""
        if not is_governed(self.root):
            return None
        from knoten.features.governance.sealed import SealedFiles

        ledger = self.ledger(*self.verdict_files(at))
        if len(ledger.heads) != 1 or ledger.missing or ledger.damaged:
            return None
        files = SealedFiles(ledger)
        files.move_to(ledger.heads[0])
        return files

    def documents(self) -> Documents:
        return Documents(self._cache.db)

    def committed_document(self, blob: str) -> Document:
        documents = self.documents()
        return documents.get(blob) or documents.add(blob, self.committed_file(blob))

    def committed_file(self, blob: str) -> bytes:
        from knoten.store.git.blobs import Blobs

        if self._blobs is None:
            self._blobs = self.cleanup.enter_context(contextlib.closing(Blobs(self.repository())))
        return self._blobs.read(blob, SIZE_LIMIT)

    def pack(self, name: str) -> Pack:
        return self.documents().pack(name)

    def history(self, config: Config, at: Moment | None = None) -> History | None:
        if not config.commits:
            return None
        from knoten.features.claims.history.source import History
        from knoten.store.git.moments import commit_by
        from knoten.store.git.repository import Repository

        if self.place.fixture:
            return History(self.place.fixture, self.place.registry, self.pack("ckc"))
        folder = os.path.realpath(os.path.join(self.home, config.commits))
        encloses = os.path.join(self.home, "").startswith(os.path.join(folder, ""))
        if not (repository := encloses and Repository.around(folder)):
            message = f"`commits: {config.commits}` is not the graph's repository or one around it"
            raise config.error("commits", message)
        if at and repository.top != self.repository().top:
            at = None if at.time is None else at._replace(commit=commit_by(repository, at.time))
        return History(repository, self.place.registry, self.pack("ckc"), at)

    def _snapshot(
        self, view: View, source: Source, at: Moment | None = None, role: str | None = None
    ) -> CachedSnapshot:
        view.follow(source, source.stamps())
        return self._configured(view, source, at, role)

    def _configured(
        self, view: View, source: Source, at: Moment | None = None, role: str | None = None
    ) -> CachedSnapshot:
        """With a `role`, its mounts are read `at` that moment too."""
        faults = []
        config = Config(None, {}, view.documents.pack)
        try:
            config = view.documents.config(source.read(CONFIG_FILE, SIZE_LIMIT) or b"", source.read)
            if history := self.history(config, at):
                view.follow_history(history.state, lambda: history.claims(config.words))
        except InvalidInput as error:
            faults.append(Unreadable.because(error.path or CONFIG_FILE, error))
        if faults or not config.commits:
            view.follow_history("", lambda: ({}, []))
        if not config.mounts:
            return CachedSnapshot(view, source, config, faults)
        from knoten.features.mounts.mounting import Mounting, open_mounts

        mounts = open_mounts(self, config, (at, role) if at and role else None)
        return Mounting(view, source, config, faults, mounts)

    def _from_git(
        self, name: str, tree: Tree, at: Moment | None = None, role: str | None = None
    ) -> CachedSnapshot:
        self.cleanup.callback(tree.close)
        return self._snapshot(self.view(name), tree, at, role)

    def view(self, name: str) -> View:
        return View(self._cache.db, self._prefix + name, self._progress, self.meanings)
