"""The files that `knoten init` starts an overlay or a view with."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from knoten.errors import InvalidInput, NotFound
from knoten.features.overlays.layout import VIEW, cannot_rebind, check_viewable, parent_of
from knoten.model.config import CONFIG_FILE
from knoten.model.names import ATTACHMENTS, BINDING, NODES
from knoten.store.kinds import is_graph, is_overlay
from knoten.text.files import decode, encode
from knoten.text.values import Value
from knoten.text.yaml_write import pair


def overlay_files(root: Path, name: str, parent: Path) -> dict[str, bytes]:
    """The files of a new overlay at `root`. There are none if it is bound to `parent` already."""
    parent = parent.expanduser().resolve()
    if not is_graph(str(parent)):
        raise NotFound(f"no {CONFIG_FILE} in {parent}")
    if is_overlay(str(parent)):
        hint = "Name its parent. To read overlays together: knoten init NAME --view A --view B"
        raise InvalidInput(f"{parent} is an overlay itself", hint=hint)
    if is_overlay(str(root)):
        bound = decode((root / BINDING).read_bytes()).strip()
        if (root / bound).resolve() != parent:
            raise cannot_rebind(bound, str(parent))
        return {}
    return _files(root, name, parent)


def view_files(root: Path, name: str, overlays: Sequence[Path]) -> dict[str, bytes]:
    """The files of a new view at `root` of these overlays, the nearest first."""
    folders = [str(overlay.expanduser().resolve()) for overlay in overlays]
    parent = parent_of(folders[0]) if is_overlay(folders[0]) else ""
    check_viewable(folders, parent)
    files = _files(root, name, Path(parent))
    listed: list[Value] = [_relative(folder, root) for folder in folders]
    files[CONFIG_FILE] += encode(f"{pair(VIEW, listed)}\n")
    return files


def _files(root: Path, name: str, parent: Path) -> dict[str, bytes]:
    if any(root.resolve().is_relative_to(parent / folder) for folder in (NODES, ATTACHMENTS)):
        raise InvalidInput("an overlay cannot lie among its parent's files")
    parent_path = _relative(str(parent), root)
    settings = f"{pair('name', name)}\n{pair('overlay', parent_path)}\n"
    return {
        CONFIG_FILE: encode(settings),
        BINDING: encode(f"{parent_path}\n"),
        ".gitignore": b"*\n",
    }


def _relative(folder: str, root: Path) -> str:
    return os.path.relpath(folder, root.resolve()).replace(os.sep, "/")
