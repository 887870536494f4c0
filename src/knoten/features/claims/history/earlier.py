"""A history as it was at many of its commits, for less than it costs to open it at each."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator

from knoten.features.claims.ckc import Dialect, Statement
from knoten.features.claims.history.log import Commit, read_log
from knoten.features.claims.history.registry import REGISTRY_FILE, Registry, read_registry
from knoten.features.claims.history.replay import Replay
from knoten.model.vocabulary import Pack
from knoten.store.git.moves import object_ids
from knoten.store.git.repository import Repository


class _RememberingDialect(Dialect):
    """A dialect that parses each message only once."""

    def __init__(self, pack: Pack) -> None:
        super().__init__(pack)
        self._parsed: dict[str, list[Statement]] = {}

    def statements(self, text: str) -> Iterator[Statement]:
        if text not in self._parsed:
            self._parsed[text] = list(super().statements(text))
        return iter(self._parsed[text])


class EarlierClaims:
    """Replays a history up to commits of its first-parent line, which go by their position."""

    def __init__(
        self,
        repository: Repository | None,
        commits: list[Commit],
        pack: Pack,
        registry: Registry | None,
    ) -> None:
        """A fixture has no `repository`. Without a `registry`, each commit has its own."""
        self.repository = repository
        self.commits = commits
        self._dialect = _RememberingDialect(pack)
        self._fixed_registry = registry
        self._is_linear = not any(" " in commit.parents for commit in commits)
        self._registry_in = functools.lru_cache(maxsize=1)(self._read_registry)

    def turning_points(self) -> Iterator[int]:
        """The commits of the first-parent line that may change a claim, oldest first."""
        registry = None
        for position, blob in self._registry_blobs.items():
            commit = self.commits[position]
            speaks = any(self._dialect.statements(commit.text))
            reverts = "This reverts commit" in commit.text
            if speaks or reverts or " " in commit.parents or blob != registry:
                yield position
            registry = blob

    def log(self, position: int) -> list[Commit]:
        """A commit and its ancestors, in the order in which they are replayed."""
        if self._is_linear or not self.repository:
            return self.commits[: position + 1]
        return read_log(self.repository, str(self.commits[position].hash))

    def replay(self, position: int, log: list[Commit]) -> Replay:
        """The finished replay of a commit's `log`."""
        return Replay(
            log, self._registry_in(self._registry_blobs[position]), self._dialect
        ).finish()

    @functools.cached_property
    def _registry_blobs(self) -> dict[int, str | None]:
        """Each commit of the first-parent line, with the blob of its own registry."""
        line = self._first_parent_line()
        if self._fixed_registry is not None or not self.repository or not line:
            return dict.fromkeys(line)
        names = [f"{self.commits[position].hash}:{REGISTRY_FILE}" for position in line]
        return dict(zip(line, object_ids(self.repository, names), strict=True))

    def _first_parent_line(self) -> list[int]:
        if self._is_linear:
            return list(range(len(self.commits)))
        line, wanted = [], self.commits[-1].hash
        for position, commit in reversed(list(enumerate(self.commits))):
            if commit.hash == wanted:
                line.append(position)
                wanted = commit.parents.partition(" ")[0]
        return line[::-1]

    def _read_registry(self, blob: str | None) -> Registry:
        if self._fixed_registry is not None:
            return self._fixed_registry
        text = blob and self.repository and self.repository.ask("cat-file", "blob", blob)
        return read_registry(os.fsencode(text) if text else None, REGISTRY_FILE)
