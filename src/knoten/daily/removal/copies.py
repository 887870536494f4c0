"""The copies of removed nodes, from which `remove --undo` brings them back.

Each removal has a numbered folder in `.knoten.removed/`, laid out as the graph is.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from knoten.daily.writing.attachments import is_executable
from knoten.errors import NotFound, nearest
from knoten.model import names
from knoten.model.change import Edit
from knoten.model.node import Node
from knoten.model.short_ids import id_among
from knoten.model.snapshot import Snapshot
from knoten.store.folder import Folder

COPIES = ".knoten.removed"


class Copy(NamedTuple):
    """The kept files of one removed node."""

    id: str
    folder: str
    paths: list[str]
    """Where they were in the graph: the node's file, and then its attachments."""

    def stored(self, path: str) -> str:
        return f"{self.folder}/{path}"


class Copies:
    """Reads the copies in a graph's folder, and gathers the edits that add or drop some."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._files = Folder(root)
        self._node_files: dict[int, list[str]] = {}
        for stored in self._files.listing(COPIES):
            number, _, path = stored.removeprefix(f"{COPIES}/").partition("/")
            if number.isdecimal() and names.is_node_path(path):
                self._node_files.setdefault(int(number), []).append(path)
        self.next_folder = f"{COPIES}/{max(self._node_files, default=0) + 1}"
        self.edits: list[Edit] = []
        """What `keep` and `take` have left to be written."""

    def keep(self, node: Node, paths: Iterable[str], snapshot: Snapshot) -> None:
        """Copies a node's files. Attachments under a former id go under the present one."""
        for path in paths:
            place = path
            if path != node.path:
                place = names.attachment_path(node.id, path.split("/", 2)[2])
            data, executable = snapshot.read(path), is_executable(Path(self._root, path))
            self.edits.append(Edit(f"{self.next_folder}/{place}", None, data, executable))

    def take(self, copy: Copy) -> list[Edit]:
        """Drops a copy, and gives the edits that put its files back into the graph."""
        restoring = []
        for path in copy.paths:
            stored = copy.stored(path)
            data = self._files.read(stored)
            self.edits.append(Edit(stored, data, None))
            restoring.append(Edit(path, None, data, is_executable(Path(self._root, stored))))
        return restoring

    def hide_from_git(self) -> None:
        """Gives the folder a `.gitignore`, which no change may hold. Doing it twice is harmless."""
        file = Path(self._root, COPIES, ".gitignore")
        file.parent.mkdir(exist_ok=True)
        if not (file.exists() or file.is_symlink()):
            file.write_bytes(b"*\n")

    def ids(self) -> set[str]:
        """The ids of all nodes of which a copy is kept."""
        return {names.node_id(path) for paths in self._node_files.values() for path in paths}

    def of_last_removal(self) -> list[Copy]:
        if not self._node_files:
            raise NotFound("no removed node is kept here, so there is nothing to undo")
        number = max(self._node_files)
        return [self._copy(number, path) for path in self._node_files[number]]

    def named(self, wanted: Iterable[str]) -> list[Copy]:
        """The latest copy of each of these nodes."""
        latest = {
            names.node_id(path): (number, path)
            for number, paths in sorted(self._node_files.items())
            for path in paths
        }
        ids = dict.fromkeys(_full_id(name, latest) for name in wanted)
        return [self._copy(*latest[node_id]) for node_id in ids]

    def _copy(self, number: int, path: str) -> Copy:
        node_id, folder = names.node_id(path), f"{COPIES}/{number}"
        top = Path(self._root, folder)
        attached = (top / names.ATTACHMENTS / node_id).rglob("*")
        files = sorted(file.relative_to(top).as_posix() for file in attached if file.is_file())
        return Copy(node_id, folder, [path, *files])


def _full_id(name: str, ids: Collection[str]) -> str:
    if node_id := id_among(name, ids):
        return node_id
    guess = nearest(name, ids)
    hint = f"Did you mean '{guess}'?" if guess else None
    raise NotFound(f"no copy of a removed node '{name}' is kept here", hint=hint)
