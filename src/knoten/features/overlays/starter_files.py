"""The files that `knoten init NAME --overlay PARENT` starts an overlay with."""

from __future__ import annotations

import os
from pathlib import Path

from knoten.errors import InvalidInput, NotFound
from knoten.features.overlays.layout import cannot_rebind
from knoten.model.config import CONFIG_FILE
from knoten.model.names import ATTACHMENTS, BINDING, NODES
from knoten.store.kinds import is_graph, is_overlay
from knoten.text.files import decode, encode
from knoten.text.yaml_write import pair


def overlay_files(root: Path, name: str, parent: Path) -> dict[str, bytes]:
    """The files of a new overlay at `root`. There are none if it is bound to `parent` already."""
    parent = parent.expanduser().resolve()
    if not is_graph(str(parent)):
        raise NotFound(f"no {CONFIG_FILE} in {parent}")
    if is_overlay(str(parent)):
        raise InvalidInput(f"{parent} is an overlay itself", hint="Promote it, or name its parent.")
    if is_overlay(str(root)):
        bound = decode((root / BINDING).read_bytes()).strip()
        if (root / bound).resolve() != parent:
            raise cannot_rebind(bound, str(parent))
        return {}
    if any(root.resolve().is_relative_to(parent / folder) for folder in (NODES, ATTACHMENTS)):
        raise InvalidInput("an overlay cannot lie among its parent's files")
    parent_path = os.path.relpath(parent, root.resolve()).replace(os.sep, "/")
    settings = f"{pair('name', name)}\n{pair('overlay', parent_path)}\n"
    return {
        CONFIG_FILE: encode(settings),
        BINDING: encode(f"{parent_path}\n"),
        ".gitignore": b"*\n",
    }
