"""Has the core read and write an overlay through its layers."""

from __future__ import annotations

from collections.abc import Collection

from knoten.extensions import ReadWrapper
from knoten.features.overlays.layers import Layers, bound_parent
from knoten.model.change import Edit
from knoten.model.config import CONFIG_FILE
from knoten.store.folder import Folder
from knoten.store.layout import Files, Layout
from knoten.store.store import Store


class Overlays(ReadWrapper):
    def layout(self, store: Store) -> Layout:
        settings, _ = store.documents().settings(Folder(store.root).read(CONFIG_FILE) or b"")
        return _OverParent(store.root, bound_parent(store.root, settings))


class _OverParent(Layout):
    parent: str

    def __init__(self, root: str, parent: str) -> None:
        super().__init__(root)
        self.parent = parent

    def source(self, pending: Files) -> Layers:
        return Layers(Folder(self.root, pending), self.parent)

    def stored_files(self, files: Files, pending: Files) -> Files:
        return self.source(pending).stored(files)

    def stored_edits(self, edits: Collection[Edit]) -> Collection[Edit]:
        return self.source({}).edits(edits)
