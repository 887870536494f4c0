"""An overlay: a scratch graph whose files lie over those of its parent, which never changes.

`overlay/base/` keeps the parent's version of each file from when it was first amended or hidden.
A file that is there and not in the overlay itself is hidden.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from knoten.errors import InvalidInput, NotFound
from knoten.model.change import Edit
from knoten.model.config import CONFIG_FILE
from knoten.model.names import ATTACHMENTS, BINDING, OVERLAY, PACKS, is_node_path
from knoten.store import journal
from knoten.store.folder import Folder
from knoten.store.locate import is_graph
from knoten.store.source import Stamp
from knoten.text.files import decode
from knoten.text.values import Value, as_text

BASE = f"{OVERLAY}/base"


def bound_parent(root: str, settings: Value) -> str:
    """The parent's folder. `settings` are those of the overlay's own graph.yaml."""
    bound = decode(Folder(root).read(BINDING) or b"").strip()
    parent = os.path.realpath(os.path.join(root, bound))
    own = settings if isinstance(settings, dict) else {}
    named = as_text(own.get("overlay"))
    if not named or os.path.realpath(os.path.join(root, named)) != parent:
        raise rebound(bound, named or "nothing")
    for key in own.keys() - {"name", "description", "overlay"}:
        hint = (
            f"To try other rules, copy the parent's {CONFIG_FILE} into both {OVERLAY}/ and "
            f"{BASE}/, and edit the first."
        )
        raise InvalidInput(f"an overlay takes `{key}` from its parent", path=CONFIG_FILE, hint=hint)
    if not is_graph(parent):
        hint = f"If it has moved, write its path in both {CONFIG_FILE} and {BINDING}."
        raise NotFound(f"the parent of this overlay is missing: {bound}", hint=hint)
    return parent


def rebound(bound: str, wanted: str) -> InvalidInput:
    hint = "Its changes mean something only against that graph. Start another overlay."
    return InvalidInput(
        f"this overlay is bound to {bound}, and cannot be bound to {wanted}", hint=hint
    )


def own_path(path: str) -> str:
    """The overlay's own graph.yaml only names its parent."""
    return f"{OVERLAY}/{path}" if path == CONFIG_FILE else path


class Layers:
    def __init__(self, upper: Folder, parent: str) -> None:
        self.upper = upper
        self.parent = Folder(parent, journal.pending(parent))

    def stamps(self) -> dict[str, Stamp]:
        stamps = self.parent.stamps()
        for path in filter(is_node_path, self.covered()):
            stamps.pop(path, None)
        return stamps | self.upper.stamps()

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        if path == CONFIG_FILE:
            return self._settings(limit)
        own = self.upper.read(path, limit)
        return own if own is not None or self._covers(path) else self.parent.read(path, limit)

    def size(self, path: str) -> int | None:
        if path == CONFIG_FILE:
            return self.parent.size(path)
        own = self.upper.size(path)
        return own if own is not None or self._covers(path) else self.parent.size(path)

    def listing(self, folder: str) -> list[str]:
        return sorted(
            {*self.parent.listing(folder)}.difference(self.covered()).union(
                self.upper.listing(folder)
            )
        )

    def known_digests(self, folder: str) -> dict[str, str]:
        return {}

    def folders(self, folder: str) -> dict[str, int | None]:
        return {}

    def covered(self) -> list[str]:
        """The parent's files that were amended or hidden."""
        return [path.removeprefix(f"{BASE}/") for path in self.upper.listing(BASE)]

    def touched(self) -> list[str]:
        own = [*self.upper.stamps(), *self.upper.listing(ATTACHMENTS), *self.upper.listing(PACKS)]
        return sorted({CONFIG_FILE, *own, *self.covered()})

    def changes(self) -> dict[str, Edit]:
        """Each from the version that the overlay started with."""
        edits = {}
        for path in self.touched():
            base, own = self.upper.read(f"{BASE}/{path}"), self.upper.read(own_path(path))
            if base != own and (own is not None or path != CONFIG_FILE):
                runs = os.name != "nt" and os.access(os.path.join(self.upper.root, path), os.X_OK)
                edits[path] = Edit(path, base, own, runs)
        return edits

    def clearing(self, paths: Iterable[str]) -> list[Edit]:
        """What makes these read as the parent's again."""
        kept = (each for path in paths for each in (f"{BASE}/{path}", own_path(path)))
        found = ((path, self.upper.read(path)) for path in kept)
        return [Edit(path, data, None) for path, data in found if data is not None]

    def stored(self, files: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
        """What to write in the overlay's folder, so that these read as written."""
        stored = {own_path(path): data for path, data in files.items()}
        for path in (path for path in files if self.upper.size(own_path(path)) is None):
            if not self._covers(path) and (base := self.parent.read(path)) is not None:
                stored[f"{BASE}/{path}"] = base
        if CONFIG_FILE in files:  # it was read with all that the parent says now
            stored[f"{BASE}/{CONFIG_FILE}"] = self.parent.read(CONFIG_FILE)
        return stored

    def edits(self, edits: Iterable[Edit]) -> list[Edit]:
        wanted = {edit.path: edit for edit in edits}
        stored = self.stored({path: edit.after for path, edit in wanted.items()})
        return [
            Edit(path, self.upper.read(path), data, path in wanted and wanted[path].executable)
            for path, data in stored.items()
        ]

    def _settings(self, limit: int | None) -> bytes | None:
        """The parent's rules and labels as they are now, with what the overlay has changed."""
        theirs = self.parent.read(CONFIG_FILE, limit)
        own = self.upper.read(own_path(CONFIG_FILE), limit)
        if own is None or theirs == (base := self.upper.read(f"{BASE}/{CONFIG_FILE}", limit)):
            return theirs if own is None else own
        from knoten.features.team.merge_nodes import merge_settings

        if (merged := merge_settings(base or b"", own, theirs or b"")) is None:
            raise InvalidInput(
                "the overlay and its parent have changed one setting in two ways",
                path=own_path(CONFIG_FILE),
                hint=f"Make them agree, or go with the parent's: knoten discard {CONFIG_FILE}",
            )
        return merged

    def _covers(self, path: str) -> bool:
        return self.upper.size(f"{BASE}/{path}") is not None
