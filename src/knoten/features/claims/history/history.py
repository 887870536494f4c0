"""Where a history is: a repository at a commit, or a fixture file, and the registry beside it."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, NamedTuple

from knoten.errors import InvalidInput
from knoten.features.claims.history.registry import REGISTRY_FILE, Registry, read_registry
from knoten.model.vocabulary import Pack, Vocabulary
from knoten.store.cache.view import ProvidedDocuments
from knoten.store.folder import Folder
from knoten.store.git.moments import Moment
from knoten.store.git.repository import Repository
from knoten.store.source import digest

if TYPE_CHECKING:
    from knoten.features.claims.history.earlier import EarlierClaims
    from knoten.features.claims.history.log import Commit
    from knoten.features.claims.history.replay import Replay


class _Tip(NamedTuple):
    """Where a repository's history ends, and where it is cut off."""

    commit: str | None
    shallow_digest: str | None
    """Of the list of commits at which a shallow clone begins. None for a full clone."""


class History:
    """The commits that make claims, and their registry. The replay is imported only if it runs."""

    def __init__(
        self, origin: Repository | str, registry: str | None, pack: Pack, at: Moment | None = None
    ) -> None:
        """`origin` is a repository or a fixture's path. A `registry` that is named must exist."""
        self._origin = origin
        self._pack = pack
        self._at = at
        self._names_registry = bool(registry)
        folder = os.path.dirname(origin) if isinstance(origin, str) else origin.top
        self.registry_path = registry or os.path.join(folder, REGISTRY_FILE)
        if registry:
            self.registry_data: bytes | None = _read_bytes(registry)
        elif at and isinstance(origin, Repository):
            text = at.commit and origin.ask("cat-file", "blob", f"{at.commit}:{REGISTRY_FILE}")
            self.registry_data = os.fsencode(text) if text else None
        else:
            self.registry_data = Folder(folder).read(REGISTRY_FILE)

    @property
    def state(self) -> str:
        """A text that differs whenever the claims may."""
        registry = digest(self.registry_data or b"")
        if isinstance(self._origin, str):
            return f"{digest(_read_bytes(self._origin))} {registry}"
        return f"{tuple(self._tip)} {registry}"

    @property
    def registry(self) -> Registry:
        return read_registry(self.registry_data, self.registry_path)

    def replay(self) -> Replay:
        """A replay that has not yet taken a step."""
        from knoten.features.claims.ckc import Dialect
        from knoten.features.claims.history.replay import Replay

        replay = Replay(self._commits(), self.registry, Dialect(self._pack))
        if not isinstance(self._origin, str) and self._tip.shallow_digest:
            replay.warnings.append(
                "this clone is shallow, so older claims are missing: git fetch --unshallow"
            )
        return replay

    def earlier(self) -> EarlierClaims:
        """The history as it was at each of its commits."""
        from knoten.features.claims.history.earlier import EarlierClaims

        repository = None if isinstance(self._origin, str) else self._origin
        fixed = self.registry if self._names_registry or not repository else None
        return EarlierClaims(repository, self._commits(), self._pack, fixed)

    def claims(self, words: Vocabulary) -> ProvidedDocuments:
        from knoten.features.claims.history.nodes import as_nodes

        return as_nodes(self.replay(), words)

    def _commits(self) -> list[Commit]:
        from knoten.features.claims.history.log import read_fixture, read_log

        if isinstance(self._origin, str):
            return read_fixture(_read_text(self._origin))
        return read_log(self._origin, self._tip.commit) if self._tip.commit else []

    @functools.cached_property
    def _tip(self) -> _Tip:
        assert isinstance(self._origin, Repository)
        shallow = self._origin.git_path("shallow")
        shallow_digest = digest(_read_bytes(shallow)) if os.path.exists(shallow) else None
        commit = self._at.commit if self._at else self._origin.commit_id("HEAD")
        return _Tip(commit, shallow_digest)


def _read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise InvalidInput(error.strerror or str(error), path=path) from None


def _read_text(path: str) -> str:
    try:
        return _read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput("the text is not UTF-8", path=path, hint="Save it as UTF-8.") from None
