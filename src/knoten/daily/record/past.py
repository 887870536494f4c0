"""Earlier versions of a graph's nodes and settings, read from its commits."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence

from knoten.analysis.successors import has_died, with_verified_renames
from knoten.analysis.versions import Versions, paired
from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.node import Node
from knoten.model.snapshot import Filter
from knoten.model.vocabulary import Vocabulary
from knoten.rules.rule import Rule
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.revisions import FileChange, Revision, Revisions
from knoten.store.git.tree import Tree
from knoten.store.store import Store
from knoten.text.commits import reason_in

SETTINGS = (CONFIG_FILE, names.PACKS)

_MOST_PATHS = 200  # on one command line


class Past:
    """Reads nodes and settings as commits have them.

    Where a version cannot be read, the last one that could stands in for it.
    """

    def __init__(self, store: Store, words: Vocabulary) -> None:
        self.store = store
        self.words = words
        self.revisions = Revisions(store.root)
        self._configs: dict[str, Config | None] = {}

    def pairs(self, parent: str, files: Iterable[FileChange]) -> list[Versions]:
        """The nodes that `parent` has among these changed files, before and after."""
        files = [file for file in files if names.is_node_path(file.path)]
        if not any(file.before[0] for file in files):
            return []
        olds, news, unreadable = [], [], set()
        for path, (before, *_), after in files:
            if before:
                old = self.node(path, before) or self.last_readable(parent, path)
                if old:
                    olds.append(old)
            if after:
                new = self.node(path, after)
                if new:
                    news.append(new)
                else:
                    unreadable.add(names.node_id(path))
        return self._paired([old for old in olds if old.id not in unreadable], news)

    def pending_pairs(
        self, parent: str, before: CachedSnapshot, after: CachedSnapshot
    ) -> list[Versions]:
        """The nodes that an uncommitted change touches. `before` is the graph in `parent`."""
        changed = {key for key in after.ids_differing_from(before) if not after.is_unreadable(key)}
        olds = [old for old in before.nodes(Filter(changed)) if old.path]
        for file in before.unreadable:
            key = names.node_id(file.path)
            if key in changed and before.path(key) == file.path:
                old = self.last_readable(parent, file.path)
                if old:
                    olds.append(old)
        return self._paired(olds, list(after.nodes(Filter(changed))))

    def node(self, path: str, blob: str) -> Node | None:
        """The node that a blob holds, or None if it cannot be read."""
        try:
            return Node(names.node_id(path), path, self.store.committed_document(blob))
        except InvalidInput:
            return None

    def has_file(self, commit: str, path: str) -> bool:
        with contextlib.closing(Tree.of_commit(self.store.root, commit, [path])) as tree:
            return tree.size(path) is not None

    def last_readable(self, commit: str, path: str) -> Node | None:
        """The latest version of a file, up to `commit`, that can be read."""
        history = self.revisions.read([commit], [path])
        newest_first = [file for revision in reversed(history) for file in revision.files]
        for file in newest_first:
            for blob in (file.after, *file.before):
                if blob and (node := self.node(path, blob)):
                    return node
            if not any(file.before):
                return self._before_it_moved(history, path)
        return None

    def once_dead(self, commit: str, nodes: Sequence[Node]) -> set[str]:
        """The ids of those that had died by `commit`, and lost all sign of it with no reason."""
        owners = {path: node.id for node in nodes for path in _paths_of(node)}
        if not owners:
            return set()
        paths = [*owners] if len(owners) <= _MOST_PATHS else [names.NODES]
        shows_death: dict[str, bool] = {}
        died: set[str] = set()
        for revision in self.revisions.read([commit], paths):
            files = [file for file in revision.files if file.path in owners]
            touched = {owners[file.path] for file in files}
            remaining = {owners[file.path] for file in files if file.after}
            died -= touched - remaining
            for path, _, blob in files:
                version = self.node(path, blob) if blob else None
                if version is None:
                    continue
                key = owners[path]
                if has_died(version, self.words):
                    died.add(key)
                elif shows_death.get(key) and reason_in(revision.message):
                    died.discard(key)
                shows_death[key] = has_died(version, self.words)
        return died

    def config(self, commit: str) -> Config | None:
        """The settings in force at a commit. None if there never were any that could be read."""
        if config := self.sound_config(commit):
            return config
        for revision in reversed(self.revisions.read([commit], SETTINGS)):
            if config := self.sound_config(revision.commit):
                return config
        return None

    def sound_config(self, commit: str) -> Config | None:
        """A commit's own settings, or None if they are missing or at fault."""
        if commit not in self._configs:
            self._configs[commit] = self._read_config(commit)
        return self._configs[commit]

    def _read_config(self, commit: str) -> Config | None:
        with contextlib.closing(Tree.of_commit(self.store.root, commit, SETTINGS)) as tree:
            try:
                data = tree.read(CONFIG_FILE)
                if data is None:
                    return None
                config = self.store.documents().config(data, tree.read)
                for position, settings in enumerate(config.rules):
                    Rule(settings, config, position)  # which raises if it is malformed
            except InvalidInput:
                return None
        return config

    def _before_it_moved(self, history: list[Revision], path: str) -> Node | None:
        """For a file that was never readable at this path, its version in another partition."""
        arrival = next(revision for revision in reversed(history) if _adds_a_file(revision))
        if not arrival.parents:
            return None
        parent = arrival.parents[0]
        span = parent, arrival.commit
        for file in self.revisions.differences([span], [names.NODES])[span]:
            if not file.after and names.node_id(file.path) == names.node_id(path):
                return self.last_readable(parent, file.path)
        return None

    def _paired(self, olds: list[Node], news: list[Node]) -> list[Versions]:
        olds = [old for old in olds if not old.is_deleted]
        news = [new for new in news if not new.is_deleted]
        return with_verified_renames(paired(olds, news), self.words, plans_too=True)


def _adds_a_file(revision: Revision) -> bool:
    return any(not any(file.before) for file in revision.files)


def _paths_of(node: Node) -> set[str]:
    """Where a node's file is, and where it may have been."""
    folders = {names.NODES, (node.path or names.NODES).rpartition("/")[0]}
    known_as = [name for name in (node.id, *node.other_names) if "/" not in name]
    return {f"{folder}/{name}.md" for folder in folders for name in known_as}
