"""A view: several overlays of one parent, read together. The nearer overlay wins."""

from __future__ import annotations

from collections.abc import Sequence

from knoten.features.overlays.layers import Layers, owner_of
from knoten.model.config import CONFIG_FILE
from knoten.model.names import EVENTS
from knoten.store.folder import Folder
from knoten.store.source import Stamp


class Stack:
    """A `Source` that reads each node from the nearest overlay that has changed it.

    A node comes whole, with its attachments, from that one overlay. Any other is the parent's.
    """

    def __init__(self, overlays: Sequence[Layers]) -> None:
        """`overlays` have one parent, and the nearest comes first."""
        self._overlays = overlays
        self._parent = overlays[0].parent
        self._nearest: dict[str, Layers] = {}
        """The overlay that decides each node, and each other file, that any has changed."""
        for layers in overlays:
            self._add_farther(layers)

    def _add_farther(self, layers: Layers) -> None:
        """Gives an overlay what no nearer one has. A node that it renamed goes by its old id."""
        owners = set(map(owner_of, [*layers.touched_paths(), *layers.upper.listing(EVENTS)]))
        if (owners & self._nearest.keys()) - {CONFIG_FILE}:
            from knoten.features.overlays.changes import renames

            for old, new in renames(layers.changes().values()).items():
                if old in self._nearest:
                    self._nearest.setdefault(new, self._nearest[old])
        for owner in owners:
            self._nearest.setdefault(owner, layers)

    def stamps(self) -> dict[str, Stamp]:
        inherited = self._parent.stamps()
        stamps = {path: stamp for path, stamp in inherited.items() if self._is_inherited(path)}
        for layers in self._overlays:
            for path, stamp in layers.upper.stamps().items():
                if self._source_of(path) is layers:
                    stamps[path] = stamp
        return stamps

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        if path == CONFIG_FILE:
            return self._settings(limit)
        return self._source_of(path).read(path, limit)

    def size(self, path: str) -> int | None:
        return self._source_of(path).size(path)

    def listing(self, folder: str) -> list[str]:
        paths = set(filter(self._is_inherited, self._parent.listing(folder)))
        for layers in self._overlays:
            paths.update(
                path for path in layers.upper.listing(folder) if self._source_of(path) is layers
            )
        return sorted(paths)

    def known_digests(self, folder: str) -> dict[str, str]:
        return {}

    def folders(self, folder: str) -> dict[str, int | None]:
        return {}

    def _source_of(self, path: str) -> Layers | Folder:
        return self._nearest.get(owner_of(path), self._parent)

    def _is_inherited(self, path: str) -> bool:
        """Whether the parent's file shows through."""
        layers = self._nearest.get(owner_of(path))
        return layers is None or not layers.covers(path)

    def _settings(self, limit: int | None) -> bytes | None:
        """The parent's graph.yaml with each overlay's changes, key by key."""
        settings = inherited = self._parent.read(CONFIG_FILE, limit)
        for layers in reversed(self._overlays):
            own = layers.read(CONFIG_FILE, limit)
            if own != inherited:
                from knoten.features.team.merge_nodes import impose_settings

                settings = impose_settings(inherited or b"", own or b"", settings or b"")
        return settings
