"""Finds an overlay's parent, and has the core read and write the overlay through its layers."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING

from knoten.errors import InvalidInput, NotFound
from knoten.extensions import ReadWrapper, WriteWrapper
from knoten.features.overlays.layers import BASE, Layers
from knoten.features.overlays.stack import Stack
from knoten.model.change import Edit
from knoten.model.config import CONFIG_FILE
from knoten.model.names import BINDING, NODES, OVERLAY
from knoten.store import journal
from knoten.store.cache.documents import parse_settings
from knoten.store.folder import Folder
from knoten.store.kinds import is_graph, is_overlay
from knoten.store.layout import Files, Layout
from knoten.store.store import Store
from knoten.text.files import decode
from knoten.text.values import Value, as_text

if TYPE_CHECKING:
    from knoten.engine.call import Answer, Call

VIEW = "view"
"""The key of a view's graph.yaml that lists its overlays, the nearest first."""


class Overlays(ReadWrapper):
    """Lays an overlay's files, or those of a view's overlays, over the parent's."""

    def layout(self, store: Store) -> Layout:
        settings = _own_settings(store)
        parent = _bound_parent(store.root, settings)
        if VIEW in settings:
            return _ViewLayout(store.root, parent, _viewed_overlays(store, parent, settings[VIEW]))
        return _OverlayLayout(store.root, parent)


class ReadOnlyViews(WriteWrapper):
    """Refuses each write to a view."""

    def around(self, call: Call, perform: Callable[[], Answer]) -> Answer:
        _refuse_view(call.store)
        return perform()


class _ViewLayout(Layout):
    parent: str

    def __init__(self, root: str, parent: str, overlays: list[str]) -> None:
        super().__init__(root)
        self.parent, self._overlays = parent, overlays

    def source(self, pending: Files) -> Stack:
        folders = (Folder(root, journal.pending(root)) for root in self._overlays)
        return Stack([Layers(folder, self.parent) for folder in folders])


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


def layers_of(call: Call) -> Layers:
    """The layers of the graph that a call is about, which must be an overlay."""
    if not call.store.parent:
        hint = "Start one: knoten init NAME --overlay PARENT"
        raise InvalidInput("this graph is no overlay", hint=hint)
    _refuse_view(call.store)
    return Layers(Folder(call.store.root), call.store.parent)


def _refuse_view(store: Store) -> None:
    """Raises if the graph is a view, which can only be read."""
    settings = _own_settings(store)
    if VIEW in settings:
        hint = f"Run this in one of its overlays: {as_text(settings[VIEW])}"
        raise InvalidInput("this is a view of overlays, and is read-only", hint=hint)


def parent_of(overlay: str) -> str:
    """The folder that an overlay is bound to."""
    return os.path.realpath(os.path.join(overlay, _binding(overlay)))


def check_viewable(overlays: Sequence[str], parent: str) -> None:
    """Raises unless these folders are different overlays of this parent, and none is a view."""
    for position, overlay in enumerate(overlays):
        if not is_overlay(overlay):
            hint = "A view lists overlays. Start one: knoten init NAME --overlay PARENT"
            raise NotFound(f"there is no overlay at {overlay}", hint=hint)
        if overlay in overlays[:position]:
            raise InvalidInput(f"the view lists {overlay} twice")
        if _is_view(overlay):
            raise InvalidInput(f"{overlay} is a view itself", hint="List its overlays instead.")
        if parent_of(overlay) != parent:
            raise InvalidInput(
                f"a view has one parent, {parent}, and {overlay} lies over {parent_of(overlay)}",
                hint="To read graphs together that have no common parent, mount them.",
            )


def _is_view(overlay: str) -> bool:
    settings, _ = parse_settings(Folder(overlay).read(CONFIG_FILE) or b"")
    return isinstance(settings, dict) and VIEW in settings


def cannot_rebind(bound: str, wanted: str) -> InvalidInput:
    """The refusal to give an overlay another parent."""
    hint = "Its changes mean something only against that graph. Start another overlay."
    return InvalidInput(
        f"this overlay is bound to {bound}, and cannot be bound to {wanted}", hint=hint
    )


def _own_settings(store: Store) -> dict[str, Value]:
    """An overlay's own graph.yaml, which only says what it lies over."""
    settings, _ = store.documents().settings(Folder(store.root).read(CONFIG_FILE) or b"")
    return settings if isinstance(settings, dict) else {}


def _binding(overlay: str) -> str:
    return decode(Folder(overlay).read(BINDING) or b"").strip()


def _viewed_overlays(store: Store, parent: str, listed: Value) -> list[str]:
    """The folders of a view's overlays."""
    if not isinstance(listed, list) or not listed:
        message = f"`{VIEW}` must list the folders of overlays, the nearest first"
        raise InvalidInput(message, path=CONFIG_FILE)
    overlays = [os.path.realpath(os.path.join(store.root, as_text(path))) for path in listed]
    check_viewable(overlays, parent)
    if stray := Folder(store.root).listing(NODES):
        hint = "Move the file into one of the view's overlays."
        raise InvalidInput("a view has no nodes of its own", path=stray[0], hint=hint)
    return overlays


def _bound_parent(root: str, own: dict[str, Value]) -> str:
    """The parent's folder. `own` is the overlay's own graph.yaml."""
    bound, parent = _binding(root), parent_of(root)
    named = as_text(own.get("overlay"))
    if not named or os.path.realpath(os.path.join(root, named)) != parent:
        raise cannot_rebind(bound, named or "nothing")
    if inherited := own.keys() - {"name", "description", "overlay", VIEW}:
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
