"""The files of a vault: which of them are notes, and which images a note may take along."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import posixpath
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from knoten.features.imports.notes.paths import PathIndex
from knoten.model import names
from knoten.store.kinds import is_graph

NOTE_SUFFIXES = (".md", ".markdown")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".bmp")
LARGEST_IMAGE = 20_000_000  # bytes

_PACKAGE_FOLDERS = {"node_modules", "site-packages", "__pycache__", "__MACOSX"}
# A folder that has one of these holds a Python environment, a cache, or Logseq's backups.
_TOOL_MARKERS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "config.edn")
_TEMPLATE_SETTINGS = {
    ".obsidian/templates.json": "folder",
    ".obsidian/plugins/templater-obsidian/data.json": "templates_folder",
}


def is_note(path: Path) -> bool:
    """Whether a file's name says that it is markdown."""
    return path.suffix.lower() in NOTE_SUFFIXES


def path_in(folder: Path, file: Path) -> str:
    """A file's path from a folder above it, spelt the same on every system."""
    return unicodedata.normalize("NFC", file.relative_to(folder).as_posix())


def walk(folder: Path) -> Iterator[Path]:
    """The files and symbolic links under a folder, except hidden ones and those of tools."""
    pending = [folder]
    while pending:
        current = pending.pop()
        for entry in sorted(os.scandir(current), key=lambda entry: entry.name):
            path = Path(entry.path)
            if entry.name.startswith("."):
                continue
            if entry.is_symlink() or entry.is_file():
                yield path
            elif entry.is_dir() and _may_hold_notes(path):
                pending.append(path)


def _may_hold_notes(folder: Path) -> bool:
    if folder.name in _PACKAGE_FOLDERS or not os.access(folder, os.R_OK | os.X_OK):
        return False
    if folder.name == names.NODES and is_graph(str(folder.parent)):
        return False
    return not any((folder / marker).exists() for marker in _TOOL_MARKERS)


def template_folders(folder: Path) -> list[Path]:
    """The folders that a vault's Obsidian settings name as holding templates."""
    found = []
    for name, key in _TEMPLATE_SETTINGS.items():
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            if _is_file_inside(folder / name, folder):
                found.append(folder / json.loads((folder / name).read_bytes())[key].strip("/"))
    return [templates for templates in found if templates != folder]


def _is_file_inside(file: Path, folder: Path) -> bool:
    """Whether this is a file that lies in the folder, once all symbolic links are followed."""
    return os.path.isfile(file) and file.resolve().is_relative_to(folder)


class Images:
    """Finds the images that notes embed. None is taken from outside the vault."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def find(self, target: str, note_path: str) -> Path | None:
        """The image that a note means by `target`: beside it, or else anywhere in the vault."""
        beside = self._root / posixpath.dirname(note_path) / target.lstrip("/")
        if self._can_be_taken(beside):
            return beside.resolve()
        index, files = self._listing
        path = index.find(target, note_path)
        return files[path].resolve() if path and self._can_be_taken(files[path]) else None

    def _can_be_taken(self, file: Path) -> bool:
        return (
            _is_file_inside(file, self._root)
            and file.resolve().suffix.lower() in IMAGE_SUFFIXES
            and os.access(file, os.R_OK)
            and file.stat().st_size <= LARGEST_IMAGE
        )

    @functools.cached_property
    def _listing(self) -> tuple[PathIndex, dict[str, Path]]:
        images = (file for file in walk(self._root) if file.suffix.lower() in IMAGE_SUFFIXES)
        files = {path_in(self._root, file): file for file in images}
        return PathIndex(files), files
