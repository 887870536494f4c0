"""Where a history is: a repository at a commit, or a fixture file, and the registry beside it."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

from knoten.errors import InvalidInput
from knoten.features.claims.history.registry import REGISTRY_FILE, Registry, read_registry
from knoten.model.vocabulary import Pack, Vocabulary
from knoten.store.cache.view import Claims
from knoten.store.folder import Folder
from knoten.store.git.moments import Moment
from knoten.store.git.repository import Repository
from knoten.store.source import digest

if TYPE_CHECKING:
    from knoten.features.claims.history.replay import Replay


class History:
    def __init__(
        self, origin: Repository | str, registry: str | None, pack: Pack, at: Moment | None = None
    ) -> None:
        """`origin` is a repository or a fixture's path. A `registry` that is named must exist."""
        self._origin = origin
        self._pack = pack
        self._at = at
        folder = os.path.dirname(origin) if isinstance(origin, str) else origin.top
        self.registry_path = registry or os.path.join(folder, REGISTRY_FILE)
        if registry:
            self.registry_data: bytes | None = _read(registry)
        elif at and isinstance(origin, Repository):
            text = at.commit and origin.ask("cat-file", "blob", f"{at.commit}:{REGISTRY_FILE}")
            self.registry_data = os.fsencode(text) if text else None
        else:
            self.registry_data = Folder(folder).read(REGISTRY_FILE)

    @property
    def state(self) -> str:
        """Differs whenever the claims may."""
        commits = digest(_read(self._origin)) if isinstance(self._origin, str) else self._tip
        return f"{commits} {digest(self.registry_data or b'')}"

    @property
    def registry(self) -> Registry:
        return read_registry(self.registry_data, self.registry_path)

    def replay(self) -> Replay:
        from knoten.features.claims.ckc import Dialect
        from knoten.features.claims.history.log import read_fixture, read_log
        from knoten.features.claims.history.replay import Replay

        if isinstance(self._origin, str):
            commits = read_fixture(_text(self._origin))
        else:
            commits = read_log(self._origin, self._tip[0]) if self._tip[0] else []
        replay = Replay(commits, self.registry, Dialect(self._pack))
        if not isinstance(self._origin, str) and self._tip[1]:
            replay.warnings.append(
                "this clone is shallow, so older claims are missing: git fetch --unshallow"
            )
        return replay

    def claims(self, words: Vocabulary) -> Claims:
        from knoten.features.claims.history.claims import as_nodes

        return as_nodes(self.replay(), words)

    @functools.cached_property
    def _tip(self) -> tuple[str | None, str | None]:
        """The last commit, and the commits at which a shallow clone is cut off."""
        assert isinstance(self._origin, Repository)
        shallow = self._origin.git_path("shallow")
        cuts = digest(_read(shallow)) if os.path.exists(shallow) else None
        return self._at.commit if self._at else self._origin.commit_id("HEAD"), cuts


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise InvalidInput(error.strerror or str(error), path=path) from None


def _text(path: str) -> str:
    try:
        return _read(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidInput("the text is not UTF-8", path=path, hint="Save it as UTF-8.") from None
