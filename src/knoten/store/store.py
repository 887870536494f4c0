"""A graph's folder, and the snapshots that can be taken of it."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from knoten import extensions
from knoten.errors import InvalidInput, NotFound, StorageError
from knoten.extensions import NodeSource, ReadWrapper
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.memo import HasMemos
from knoten.model.names import is_node_path
from knoten.model.snapshot import Unreadable
from knoten.model.vocabulary import Pack
from knoten.store import journal
from knoten.store.cache.database import Cache
from knoten.store.cache.documents import Documents
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.cache.view import Embeddings, Progress, ProvidedDocuments, View
from knoten.store.folder import Folder
from knoten.store.kinds import is_graph
from knoten.store.layout import Files, Layout
from knoten.store.locate import no_graph, overlay_has_no_history
from knoten.store.source import NoFiles, Source
from knoten.text.document import Document
from knoten.text.files import SIZE_LIMIT
from knoten.text.values import Value

if TYPE_CHECKING:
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
    blueprint: str | None = None
    """A Lean blueprint to read, in place of the one that `graph.yaml` names, if any."""
    start: str | None = None
    """Where the search for the graph began."""
    is_bare_folder: bool = False
    """Whether it is neither a graph nor a repository."""

    @property
    def settings(self) -> dict[str, Value]:
        """What the caller's options add to `graph.yaml`."""
        return {"blueprint": self.blueprint} if self.blueprint else {}

    def last_resort(self) -> dict[str, Value]:
        """The settings under which it has nodes after all, if it has no graph and no claims."""
        settings: dict[str, Value] = {}
        for source in extensions.every(NodeSource):
            settings |= source.settings_as_last_resort(self)
        return settings

    @property
    def has_files(self) -> bool:
        return not self.fixture and is_graph(self.root)


class Reading(NamedTuple):
    """One state of a graph as it was read, of which a snapshot is made."""

    view: View
    source: Source
    config: Config
    faults: list[Unreadable]
    mounts_at: tuple[Moment, str] | None
    """The moment and the role with which its mounts are read, if not as they are now."""


class _Undo(NamedTuple):
    """What was pending for a path before a file was laid there."""

    path: str
    was_pending: bool
    data: bytes | None


class Store(HasMemos):
    """Takes snapshots of one graph: of its work tree, of git's index and of commits.

    They last as long as its cache stays open. Git's modules are imported only once they are needed.
    """

    def __init__(
        self,
        place: Place,
        cache: Cache,
        progress: Progress,
        cleanup: contextlib.ExitStack,
        embeddings: Embeddings | None = None,
    ) -> None:
        self.place = place
        self.root = place.root
        self.cache = cache
        self.progress = progress
        self.cleanup = cleanup
        self.embeddings = embeddings
        self._work_view: View | None = None
        """The work tree's view, once the folder has been scanned."""
        self._work_snapshot: CachedSnapshot | None = None
        """The work tree's snapshot, unless files were laid since it was taken."""
        self._pending: dict[str, bytes | None] = {}
        """The files that the work tree is read with, though they are not written yet."""
        self._undo: list[_Undo] = []
        self._stale: set[str] = set()
        """The paths that the work tree's view must read again."""

    @functools.cached_property
    def _layout(self) -> Layout:
        for wrapper in extensions.active(ReadWrapper, self.root):
            if layout := wrapper.layout(self):
                return layout
        return Layout(self.root)

    @property
    def parent(self) -> str | None:
        """The folder of the graph that this one lies over, if any."""
        return self._layout.parent

    @property
    def home(self) -> str:
        """Where the paths in graph.yaml start."""
        return self.parent or self.root

    def stored(self, edits: Collection[Edit]) -> Collection[Edit]:
        """The edits to this graph's folder that make these edits to the graph."""
        return self._layout.stored_edits(edits) if edits else edits

    def work_tree(self) -> CachedSnapshot:
        """The graph as its files are now, with whatever was laid over them."""
        if not self.place.has_files:
            provided = self.without_files()
            if not provided.heads(limit=1):
                raise self.nothing_found()
            return provided
        view = self._scanned_view()
        if self._work_snapshot is None:
            source = self._layout.source(self._pending)
            view.reread(source, filter(is_node_path, self._stale))
            self._stale.clear()
            self._work_snapshot = self._configured(view, source)
        return self._work_snapshot

    def add_pending(self, files: Files) -> None:
        """Make the work tree read as if these files were written. Earlier snapshots are void."""
        if not files:
            return
        self._scanned_view()
        self._work_snapshot = None
        files = self._layout.stored_files(files, self._pending)
        self._undo += [
            _Undo(path, path in self._pending, self._pending.get(path)) for path in files
        ]
        self._pending |= files
        self._stale.update(files)

    def savepoint(self) -> int:
        """A point that `roll_back_to` can go back to."""
        return len(self._undo)

    def roll_back_to(self, mark: int) -> None:
        """Take back all that was laid since the mark."""
        while len(self._undo) > mark:
            path, was_pending, data = self._undo.pop()
            if was_pending:
                self._pending[path] = data
            else:
                del self._pending[path]
            self._stale.add(path)
            self._work_snapshot = None

    def save_view(self) -> None:
        """Save the work tree's view. This is a call's last step."""
        if self._work_view:
            self._work_view.save()

    def _scanned_view(self) -> View:
        """The work tree's view. The first call scans the folder, again if a writer overlaps."""
        if self._work_view:
            return self._work_view
        view = self.view("work")
        for attempt in range(_READ_ATTEMPTS):
            activity = journal.activity(self.root)
            self._pending = journal.pending(self.root)
            snapshot = self._snapshot(view, self._layout.source(self._pending))
            if journal.activity(self.root) == activity:
                self._work_view, self._work_snapshot = view, snapshot
                return view
            time.sleep(0.001 * attempt)
        raise StorageError("the graph keeps changing while it is read", hint="Try again.")

    def without_files(self, at: Moment | None = None, role: str = "commits") -> CachedSnapshot:
        """The nodes that the sources provide for a repository that has no graph.yaml."""
        snapshot = self._provided(self.config_without_files(), at, role)
        if snapshot.heads(limit=1):
            return snapshot
        found = self.last_resort(at, role)
        return snapshot if found is None else found

    def last_resort(self, at: Moment | None = None, role: str = "commits") -> CachedSnapshot | None:
        """The nodes of a source that is read unasked only in place of an error, if there is one."""
        settings = self.place.last_resort()
        if not settings:
            return None
        return self._provided(Config(settings, {}, self.pack), at, f"last_{role}")

    def _provided(self, config: Config, at: Moment | None, role: str) -> CachedSnapshot:
        view = self.view(role)
        self._follow_sources(view, config, at)
        return CachedSnapshot(view, NoFiles(), config, [])

    def config_without_files(self) -> Config:
        settings = self.place.settings
        for source in extensions.every(NodeSource):
            settings |= source.settings_without_graph(self.place)
        return Config(settings, {}, self.pack)

    def nothing_found(self) -> NotFound:
        """The error for a place that has neither a graph.yaml nor any other nodes."""
        for source in extensions.every(NodeSource):
            if error := source.nothing_found(self.place):
                return error
        return no_graph(self.root)

    def staged(self) -> CachedSnapshot:
        """The graph as git's index has it."""
        from knoten.store.git.tree import Tree

        tree = Tree.of_index(self.root, self.repository())
        if tree.size(CONFIG_FILE) is None and tree.stamps():
            hint = f"Stage it with `git add {CONFIG_FILE}`."
            raise NotFound(f"the commit would hold nodes but no {CONFIG_FILE}", hint=hint)
        return self._from_git("staged", tree)

    def last_commit(self) -> CachedSnapshot:
        """The graph as HEAD had it at the first such call."""
        from knoten.store.git.tree import Tree

        def read() -> CachedSnapshot:
            head = self.repository().commit_id("HEAD")
            return self._from_git("head", Tree.of_commit(self.root, head))

        return self.keep("last commit", read)

    def next_parents(self) -> list[CachedSnapshot]:
        """The graph in each parent of the next commit: HEAD, and whatever is being merged."""
        return list(self.next_parents_by_commit().values())

    def next_parents_by_commit(self) -> dict[str | None, CachedSnapshot]:
        """`next_parents` by commit. The first commit of all has an empty graph, keyed None."""
        from knoten.store.git.moments import Moment

        parents = {self.repository().commit_id("HEAD"): self.last_commit()}
        for number, commit in enumerate(self.repository().merge_heads()):
            parents[commit] = self.at(Moment(commit), f"parent{number}")
        return parents

    def moment(self, when: str) -> Moment:
        """The commit that a revision or a date stands for."""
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
            return self.without_files(moment, f"commits_{role}")
        tree = Tree.of_commit(self.root, moment.commit)
        return self._from_git(role, tree, moment, role if mounts_too else None)

    def repository(self) -> Repository:
        from knoten.store.git.repository import Repository

        if self.parent:
            raise overlay_has_no_history()
        return self.keep("repository", lambda: Repository.required(self.root))

    def folder(self) -> Folder:
        """The files, with whatever is about to be written."""
        return Folder(self.root, self._pending if self._work_view else journal.pending(self.root))

    def documents(self) -> Documents:
        return Documents(self.cache.db)

    def committed_document(self, blob: str) -> Document:
        documents = self.documents()
        return documents.get(blob) or documents.add(blob, self.committed_file(blob))

    def committed_file(self, blob: str) -> bytes:
        return self._blobs.read(blob, SIZE_LIMIT)

    @functools.cached_property
    def _blobs(self) -> Blobs:
        from knoten.store.git.blobs import Blobs

        return self.cleanup.enter_context(contextlib.closing(Blobs(self.repository())))

    def pack(self, name: str) -> Pack:
        return self.documents().pack(name)

    def view(self, name: str) -> View:
        """The cache's tables for one state of the graph."""
        return View(self.cache.db, name, self.progress, self.embeddings)

    def _snapshot(
        self, view: View, source: Source, at: Moment | None = None, role: str | None = None
    ) -> CachedSnapshot:
        """Bring a view up to date with its source, and take a snapshot of it."""
        view.update_files(source, source.stamps())
        return self._configured(view, source, at, role)

    def _configured(
        self, view: View, source: Source, at: Moment | None = None, role: str | None = None
    ) -> CachedSnapshot:
        """Read graph.yaml, and make the snapshot. With a `role`, mounts are read `at` too."""
        faults = []
        config = Config(None, {}, view.documents.pack)
        try:
            data = source.read(CONFIG_FILE, SIZE_LIMIT) or b""
            config = view.documents.config(data, source.read, self.place.settings)
            self._follow_sources(view, config, at)
        except InvalidInput as error:
            faults.append(Unreadable.because(error.path or CONFIG_FILE, error))
            view.update_provided_nodes("", lambda: ({}, []))
        reading = Reading(view, source, config, faults, (at, role) if at and role else None)
        for wrapper in extensions.active(ReadWrapper, settings=config.settings):
            if (wrapped := wrapper.snapshot(self, reading)) is not None:
                return wrapped
        return CachedSnapshot(view, source, config, faults)

    def _follow_sources(self, view: View, config: Config, at: Moment | None) -> None:
        """Bring the view's nodes that have no file up to date."""
        opened = [source.open(self, config, at) for source in config.sources]

        def gathered() -> ProvidedDocuments:
            so_far: ProvidedDocuments = {}, []
            for source, provided in zip(config.sources, opened, strict=True):
                so_far = source.joined(self, so_far, provided, config.words)
            return so_far

        view.update_provided_nodes(" ".join(provided.state for provided in opened), gathered)

    def _from_git(
        self, name: str, tree: Tree, at: Moment | None = None, role: str | None = None
    ) -> CachedSnapshot:
        self.cleanup.callback(tree.close)
        return self._snapshot(self.view(name), tree, at, role)
