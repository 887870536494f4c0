"""Finds an overlay's parent, and has the core read and write the overlay through its layers."""

from __future__ import annotations

import os
from collections.abc import Collection

from knoten.errors import InvalidInput, NotFound
from knoten.extensions import ReadWrapper
from knoten.features.overlays.layers import BASE, Layers
from knoten.model.change import Edit
from knoten.model.config import CONFIG_FILE
from knoten.model.names import BINDING, OVERLAY
from knoten.store.folder import Folder
from knoten.store.kinds import is_graph
from knoten.store.layout import Files, Layout
from knoten.store.store import Store
from knoten.text.files import decode
from knoten.text.values import Value, as_text


class Overlays(ReadWrapper):
    """Lays an overlay's files over those of its parent."""

    def layout(self, store: Store) -> Layout:
        settings, _ = store.documents().settings(Folder(store.root).read(CONFIG_FILE) or b"")
        return _OverlayLayout(store.root, _bound_parent(store.root, settings))


class _OverlayLayout(Layout):
    parent: str

    def __init__(self, root: str, parent: str) -> None:
        super().__init__(root)
        self.parent = parent

    def source(self, pending: Files) -> Layers:
        return Layers(Folder(self.root, pending), self.parent)

    def stored_files(self, files: Files, pending: Files) -> Files:
        return self.source(pending).stored_files(files)

    def stored_edits(self, edits: Collection[Edit]) -> Collection[Edit]:
        return self.source({}).stored_edits(edits)


def cannot_rebind(bound: str, wanted: str) -> InvalidInput:
    """The refusal to give an overlay another parent."""
    hint = "Its changes mean something only against that graph. Start another overlay."
    return InvalidInput(
        f"this overlay is bound to {bound}, and cannot be bound to {wanted}", hint=hint
    )


def _bound_parent(root: str, settings: Value) -> str:
    """The parent's folder. `settings` are those of the overlay's own graph.yaml."""
    bound = decode(Folder(root).read(BINDING) or b"").strip()
    parent = os.path.realpath(os.path.join(root, bound))
    own = settings if isinstance(settings, dict) else {}
    named = as_text(own.get("overlay"))
    if not named or os.path.realpath(os.path.join(root, named)) != parent:
        raise cannot_rebind(bound, named or "nothing")
    if inherited := own.keys() - {"name", "description", "overlay"}:
        hint = (
            f"To try other rules, copy the parent's {CONFIG_FILE} into both {OVERLAY}/ and "
            f"{BASE}/, and edit the first."
        )
        message = f"an overlay takes `{min(inherited)}` from its parent"
        raise InvalidInput(message, path=CONFIG_FILE, hint=hint)
    if not is_graph(parent):
        hint = f"If it has moved, write its path in both {CONFIG_FILE} and {BINDING}."
        raise NotFound(f"the parent of this overlay is missing: {bound}", hint=hint)
    return parent
