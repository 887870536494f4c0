"""What the notes of a vault can link to: each other, sources, and the graph's other nodes."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from knoten.features.imports.notes.paths import PathIndex
from knoten.features.imports.references.keys import sources_by_key
from knoten.model.identity import folded
from knoten.model.snapshot import Snapshot


class Target(NamedTuple):
    """A node that a link leads to, and its file in the graph."""

    id: str
    path: str


class Targets:
    """Finds the node that a link or a citation means."""

    def __init__(
        self,
        snapshot: Snapshot,
        notes: Mapping[str, Target],
        other_names: Iterable[tuple[str, str]],
    ) -> None:
        """`notes` is by path in the vault. `other_names` pairs aliases and titles with paths."""
        self._snapshot = snapshot
        self._notes = notes
        self._paths = PathIndex(notes)
        self._sources = sources_by_key(snapshot)
        self._named: dict[str, str] = {}
        file_names = [(posixpath.splitext(posixpath.basename(path))[0], path) for path in notes]
        for name, path in [*other_names, *file_names]:
            self._named.setdefault(_loosely(name), path)

    def note(self, target: str, note_path: str, *, is_wikilink: bool) -> Target | None:
        """A note by its path. A wikilink may also give another of its names, or a node's id."""
        for name in (f"{target}.md", target, f"{target}.markdown"):
            if path := self._paths.find(name, note_path, root_first=is_wikilink):
                return self._notes[path]
        if not is_wikilink:
            return None
        if path := self._named.get(_loosely(target.removeprefix("memory://"))):
            return self._notes[path]
        return self._node(self._snapshot.resolve(target))

    def source(self, key: str) -> Target | None:
        return self._node(self._sources.get(key))

    def _node(self, node_id: str | None) -> Target | None:
        if not node_id or self._snapshot.config.mount_of(node_id):
            return None
        path = self._snapshot.path(node_id)
        return Target(node_id, path) if path and self._snapshot.head(node_id) else None


def _loosely(name: str) -> str:
    """A name as it is compared, so that `Warm up` finds `warm-up`."""
    return re.sub(r"[ _-]+", " ", folded(name))
