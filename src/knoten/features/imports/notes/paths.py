"""Finding a file of a vault by as much of its path as a link gives."""

from __future__ import annotations

import posixpath
from collections.abc import Collection

from knoten.model.identity import folded


class PathIndex:
    """Looks up paths as Obsidian does: in any case and Unicode form, and by their last parts."""

    def __init__(self, paths: Collection[str]) -> None:
        self._exact = set(paths)
        self._whole: dict[str, str] = {}
        self._by_ending: dict[str, str] = {}
        for path in sorted(paths, key=lambda path: (path.count("/"), path)):
            self._whole.setdefault(folded(path), path)
            parts = folded(path).split("/")
            for start in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), path)

    def find(self, target: str, note_path: str, *, root_first: bool = False) -> str | None:
        """The path that `target` means in a note: beside it, from the root, or else the shortest.

        A wikilink is read from the root first.
        """
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(note_path), target))
        if target.startswith(("./", "../")):
            return self._at(beside)
        if target.startswith("/"):
            return self._at(target[1:])
        first, second = (target, beside) if root_first else (beside, target)
        return self._at(first) or self._at(second) or self._by_ending.get(folded(target))

    def _at(self, path: str) -> str | None:
        return path if path in self._exact else self._whole.get(folded(path))
