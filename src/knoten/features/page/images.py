"""The attached images that fit into a page."""

from __future__ import annotations

import base64
import posixpath
from collections.abc import Iterable

from knoten.errors import KnotenError
from knoten.model.snapshot import Snapshot

LARGEST_IMAGE, IMAGE_BUDGET = 2_000_000, 5_000_000  # bytes

_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp",
          ".svg": "svg+xml"}  # fmt: skip


def inline_images(snapshot: Snapshot, paths: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Data URLs by path, the smallest first, and the paths that were left out.

    The page shows them in `img` elements alone, where an SVG can run nothing and fetch nothing.
    """
    sizes = {path: snapshot.size(path) for path in paths if _image_type(path)}
    urls, left_out, room = {}, [], IMAGE_BUDGET
    for size, path in sorted((size, path) for path, size in sizes.items() if size is not None):
        data = _read_or_none(snapshot, path) if size <= min(room, LARGEST_IMAGE) else None
        if data is None:
            left_out.append(path)
        else:
            urls[path] = f"data:image/{_image_type(path)};base64,{base64.b64encode(data).decode()}"
            room -= size
    return urls, left_out


def _read_or_none(snapshot: Snapshot, path: str) -> bytes | None:
    try:
        return snapshot.read(path)
    except KnotenError:
        return None


def _image_type(path: str) -> str | None:
    return _TYPES.get(posixpath.splitext(path)[1].lower())
