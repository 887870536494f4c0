"""An overlay: a scratch graph whose files lie over those of its parent, which never changes.

`overlay/base/` keeps the parent's version of each file from when it was first amended or hidden.
A file that is there and not in the overlay itself is hidden.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from knoten.errors import InvalidInput
from knoten.model.change import Edit
from knoten.model.config import CONFIG_FILE
from knoten.model.names import ATTACHMENTS, OVERLAY, PACKS, is_node_path, node_id
from knoten.store import journal
from knoten.store.folder import Folder
from knoten.store.source import Stamp

BASE = f"{OVERLAY}/base"


def owner_of(path: str) -> str:
    """The id of the node that a file belongs to. Any other file goes by its path."""
    if path.startswith(f"{ATTACHMENTS}/"):
        return path.split("/")[1]
    return node_id(path) if is_node_path(path) else path


def _stored_path(path: str) -> str:
    """Where the overlay keeps its version of a file. Its own graph.yaml only names its parent."""
    return f"{OVERLAY}/{path}" if path == CONFIG_FILE else path


def _base_path(path: str) -> str:
    return f"{BASE}/{path}"


class Layers:
    """A `Source` that reads a file from the overlay (`upper`), or failing that from the parent."""

    def __init__(self, upper: Folder, parent: str) -> None:
        self.upper = upper
        self.parent = Folder(parent, journal.pending(parent))

    def stamps(self) -> dict[str, Stamp]:
        stamps = self.parent.stamps()
        for path in filter(is_node_path, self._covered_paths()):
            stamps.pop(path, None)
        return stamps | self.upper.stamps()

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        if path == CONFIG_FILE:
            return self._settings(limit)
        own = self.upper.read(path, limit)
        if own is not None or self.covers(path):
            return own
        return self.parent.read(path, limit)

    def size(self, path: str) -> int | None:
        if path == CONFIG_FILE:
            return self.parent.size(path)
        own = self.upper.size(path)
        if own is not None or self.covers(path):
            return own
        return self.parent.size(path)

    def listing(self, folder: str) -> list[str]:
        inherited = set(self.parent.listing(folder)).difference(self._covered_paths())
        return sorted(inherited.union(self.upper.listing(folder)))

    def known_digests(self, folder: str) -> dict[str, str]:
        return {}

    def folders(self, folder: str) -> dict[str, int | None]:
        return {}

    def touched_paths(self) -> list[str]:
        """Every file that the overlay may have changed."""
        own = [*self.upper.stamps(), *self.upper.listing(ATTACHMENTS), *self.upper.listing(PACKS)]
        return sorted({CONFIG_FILE, *own, *self._covered_paths()})

    def changes(self) -> dict[str, Edit]:
        """The overlay's changes by path, each from the version that the overlay started with."""
        edits = {}
        for path in self.touched_paths():
            base, own = self.upper.read(_base_path(path)), self.upper.read(_stored_path(path))
            is_inherited = path == CONFIG_FILE and own is None  # graph.yaml cannot be hidden
            if base != own and not is_inherited:
                edits[path] = Edit(path, base, own, self._is_executable(path))
        return edits

    def reverting_edits(self, paths: Iterable[str]) -> list[Edit]:
        """The edits to the overlay's folder that make these files read as the parent's again."""
        edits = []
        for path in paths:
            for kept in (_base_path(path), _stored_path(path)):
                data = self.upper.read(kept)
                if data is not None:
                    edits.append(Edit(kept, data, None))
        return edits

    def stored_files(self, files: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
        """What to write in the overlay's folder, so that these files read as written."""
        stored = {_stored_path(path): data for path, data in files.items()}
        for path in files:
            is_first_change = self.upper.size(_stored_path(path)) is None and not self.covers(path)
            if is_first_change and (base := self.parent.read(path)) is not None:
                stored[_base_path(path)] = base
        if CONFIG_FILE in files:  # it was read with all that the parent says now
            stored[_base_path(CONFIG_FILE)] = self.parent.read(CONFIG_FILE)
        return stored

    def stored_edits(self, edits: Iterable[Edit]) -> list[Edit]:
        """The edits to the overlay's folder that have the effect of these edits to the graph."""
        wanted = {edit.path: edit for edit in edits}
        stored = self.stored_files({path: edit.after for path, edit in wanted.items()})
        return [
            Edit(path, self.upper.read(path), data, path in wanted and wanted[path].executable)
            for path, data in stored.items()
        ]

    def _settings(self, limit: int | None) -> bytes | None:
        """The parent's rules and labels as they are now, with what the overlay has changed."""
        theirs = self.parent.read(CONFIG_FILE, limit)
        own = self.upper.read(_stored_path(CONFIG_FILE), limit)
        if own is None:
            return theirs
        base = self.upper.read(_base_path(CONFIG_FILE), limit)
        if theirs == base:
            return own
        from knoten.features.team.merge_nodes import merge_settings

        merged = merge_settings(base or b"", own, theirs or b"")
        if merged is None:
            raise InvalidInput(
                "the overlay and its parent have changed one setting in two ways",
                path=_stored_path(CONFIG_FILE),
                hint=f"Make them agree, or go with the parent's: knoten discard {CONFIG_FILE}",
            )
        return merged

    def _covered_paths(self) -> list[str]:
        """The parent's files that were amended or hidden."""
        return [path.removeprefix(f"{BASE}/") for path in self.upper.listing(BASE)]

    def covers(self, path: str) -> bool:
        """Whether the overlay has amended or hidden this file of the parent."""
        return self.upper.size(_base_path(path)) is not None

    def _is_executable(self, path: str) -> bool:
        return os.name != "nt" and os.access(os.path.join(self.upper.root, path), os.X_OK)
