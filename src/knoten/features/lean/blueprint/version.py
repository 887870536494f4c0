"""A blueprint as it is now or as a commit has it, which is parsed only if it has changed."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

from knoten.errors import InvalidInput
from knoten.features.lean.blueprint.files import (
    OutsideProject,
    ReadFile,
    folder_reader,
    is_inside,
    project_around,
    relative_path,
)
from knoten.store.source import digest

if TYPE_CHECKING:
    from knoten.features.lean.blueprint.model import Blueprint
    from knoten.model.vocabulary import Vocabulary
    from knoten.store.cache.view import ProvidedDocuments
    from knoten.store.git.moments import Moment
    from knoten.store.git.repository import Repository
    from knoten.store.store import Store


class Version:
    """One state of a blueprint's files. The reader is imported only if it runs."""

    def __init__(self, root: str, store: Store, at: Moment | None) -> None:
        self._project = project_around(root)
        self._root = relative_path(root, self._project)
        self._store = store
        self._at = at
        self._digests: dict[str, str] = {}
        """Of each file that the reader asked for. A missing one counts, as it may appear."""

    @functools.cached_property
    def blueprint(self) -> Blueprint:
        from knoten.features.lean.blueprint.read import read_from

        self._digests.clear()
        return read_from(self._noting, self._root)

    @property
    def state(self) -> str:
        """A text that differs whenever the statements may.

        The cache has the files that were read last time. If none of those differs, no other
        file can have become an input.
        """
        if self._at:
            return f"{self._project!a} {self._root!a} {self._commit}"
        view = self._store.view("blueprint")
        last_state, *paths = view.recalled("inputs") or [""]
        for path in paths:
            try:
                self._noting(path)
            except InvalidInput:
                continue  # it is noted all the same
        if self._fingerprint() != last_state:
            _ = self.blueprint  # reading it notes its files
            view.remember("inputs", [self._fingerprint(), *self._digests])
        return self._fingerprint()

    def files(self) -> list[str]:
        """The whole paths of the files that it is read from."""
        _ = self.state  # which notes them
        paths = (os.path.join(self._project, path) for path in self._digests)
        return [path for path in paths if os.path.isfile(path) and is_inside(path, self._project)]

    def claims(self, words: Vocabulary) -> ProvidedDocuments:
        from knoten.features.lean.blueprint.nodes import as_nodes

        return as_nodes(self.blueprint)

    @functools.cached_property
    def repository(self) -> Repository | None:
        """The project's. The graph may have a repository of its own."""
        from knoten.store.git.repository import Repository

        return Repository.around(self._project) if os.path.isdir(self._project) else None

    @functools.cached_property
    def tip(self) -> str | None:
        """The project's last commit, now or at this version's moment."""
        if self._at:
            return self._commit
        return self.repository.commit_id("HEAD") if self.repository else None

    def changing_commits(self) -> set[str]:
        """The commits of the first-parent line that changed the root's folder or another input."""
        if not (self.repository and self.tip):
            return set()
        _ = self.blueprint  # reading it notes its files
        folder = os.path.dirname(os.path.join(self._project, self._root))
        inputs = (os.path.join(self._project, path) for path in self._digests)
        others = (p for p in inputs if is_inside(p, self._project) and not is_inside(p, folder))
        paths = map(self.repository.relative, (folder, *others))
        listed = self.repository.run("rev-list", "--first-parent", self.tip, "--", *paths)
        return set(listed.decode().split())

    def _fingerprint(self) -> str:
        return digest(ascii([self._project, self._root, self._digests]).encode())

    def _noting(self, path: str) -> bytes | None:
        """Reads a file, and notes what came of it."""
        try:
            data = self._read(path)
        except InvalidInput as error:
            self._digests[path] = str(error)
            raise
        self._digests[path] = "missing" if data is None else digest(data)
        return data

    @functools.cached_property
    def _read(self) -> ReadFile:
        if not self._at:
            return folder_reader(self._project)
        from knoten.store.git.tree import WHOLE, Tree

        tree = Tree.in_folder(self._project, self._commit, WHOLE)
        self._store.cleanup.callback(tree.close)

        def read(path: str) -> bytes | None:
            if path.startswith(("../", "/")):
                raise OutsideProject(path)
            return tree.read(path)

        return read

    @functools.cached_property
    def _commit(self) -> str | None:
        """The project's commit at that moment."""
        from knoten.store.git.moments import commit_by

        assert self._at
        repository = self.repository
        if not repository:
            return None
        if repository.top == self._store.repository().top:
            return self._at.commit
        return None if self._at.time is None else commit_by(repository, self._at.time)
