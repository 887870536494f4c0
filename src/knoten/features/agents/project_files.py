"""Edits to a project's own files. They are gathered first, so that a refusal writes nothing."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from knoten.errors import InvalidInput, StorageError
from knoten.text.files import byte_order_mark

Rewrite = Callable[[str | None], str | None]
"""Gives a file's new text for its old one. None stands for no file."""


class ProjectFiles:
    """The files under `top`. An edit keeps a file's mode, its byte-order mark and links to it."""

    def __init__(self, top: Path) -> None:
        self.top = top.resolve()
        self._edited: dict[Path, bytes | None] = {}

    def text(self, name: str) -> str | None:
        data = self._data(self.target(name))
        return None if data is None else data.decode("utf-8-sig", "surrogateescape")

    def target(self, name: str) -> Path:
        """Where a name leads, through any symbolic links."""
        return Path(os.path.realpath(self.top / name))

    def edit(self, name: str, rewrite: Rewrite) -> bool:
        """Plans an edit, and says whether it changes the file."""
        old, target = self.text(name), self.target(name)
        try:
            new = rewrite(old)
        except InvalidInput as error:
            error.path = str(self.top / name)
            raise
        if new == old:
            return False
        _refuse_if_unwritable(target)
        mark = byte_order_mark(self._data(target) or b"")
        data = None if new is None else (mark + new).encode("utf-8", "surrogateescape")
        self._edited[target] = data
        return True

    def save(self) -> list[str]:
        """Makes the edits, and gives the files that they were made to."""
        for path, data in self._edited.items():
            if data is None:
                path.unlink()
                self._remove_if_empty(path.parent)
            else:
                _write(path, data)
        return [str(path) for path in self._edited]

    def _data(self, path: Path) -> bytes | None:
        if path in self._edited:
            return self._edited[path]
        return path.read_bytes() if path.exists() else None

    def _remove_if_empty(self, folder: Path) -> None:
        if folder != self.top:
            with contextlib.suppress(OSError):
                folder.rmdir()


def _refuse_if_unwritable(path: Path) -> None:
    nearest = next(each for each in (path, *path.parents) if each.exists())
    if nearest != path and not nearest.is_dir():
        raise StorageError("this is not a folder, so nothing was written", path=str(nearest))
    if not os.access(nearest, os.W_OK):
        raise StorageError("this is read-only, so nothing was written", path=str(nearest))


def _write(path: Path, data: bytes) -> None:
    """Writes a file. One that exists is replaced in one step, as an agent may be reading it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        scratch = Path(folder, path.name)
        scratch.write_bytes(data)
        shutil.copymode(path, scratch)
        scratch.replace(path)
