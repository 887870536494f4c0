"""Where a graph's files lie on disk."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from knoten.store.folder import Folder
from knoten.store.source import Source

if TYPE_CHECKING:
    from knoten.model.change import Edit

Files = Mapping[str, bytes | None]
"""Contents by path. None stands for a file that is removed."""


class Layout:
    """The plain layout: each file lies in the graph's folder, at the path that it is read by."""

    parent: str | None = None
    """The folder of the graph that this one lies over, if any."""

    def __init__(self, root: str) -> None:
        self.root = root

    def source(self, pending: Files) -> Source:
        """The graph's files, as they will read once `pending` is written into its folder."""
        return Folder(self.root, pending)

    def stored_files(self, files: Files, pending: Files) -> Files:
        """What to put into the folder, after `pending`, so that the graph has these files."""
        return files

    def stored_edits(self, edits: Collection[Edit]) -> Collection[Edit]:
        """The edits to the folder that make these edits to the graph."""
        return edits
