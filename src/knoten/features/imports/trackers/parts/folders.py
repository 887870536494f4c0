"""Finds the runs of trackers that write a folder for each. No symbolic link is followed."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.features.imports.source import Source

_GLANCE = 4  # levels that decide whether a folder is a tracker's
_DEEPEST = 16
_NEVER_LOGS = ("node_modules", "site-packages", "__pycache__")


class Folder(NamedTuple):
    path: Path
    files: frozenset[str]
    """The names of its regular files."""


def holds_runs(source: Source, is_run: Callable[[Folder], bool]) -> bool:
    """Whether the source is a folder whose upper levels have more runs than notes."""
    if not source.path.is_dir() or (source.path / ".obsidian").exists():
        return False
    folders = list(walk(source.path, _GLANCE))
    notes = sum(_is_note(name) for folder in folders for name in folder.files)
    return sum(map(is_run, folders)) > notes


def walk(path: Path, depth: int = _DEEPEST) -> Iterator[Folder]:
    """A folder and those below it, with `run_2` before `run_10`. Hidden ones are passed over."""
    try:
        with os.scandir(path) as listing:
            entries = [entry for entry in listing if not entry.name.startswith(".")]
    except PermissionError:
        return
    files = (entry.name for entry in entries if entry.is_file(follow_symlinks=False))
    yield Folder(path, frozenset(files))
    below = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    for name in sorted(below, key=natural_order):
        if depth and name not in _NEVER_LOGS:
            yield from walk(path / name, depth - 1)


def natural_order(name: str) -> str:
    """A sort key by which the numbers in names go by their size."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


@contextlib.contextmanager
def remarking(remarks: list[str], lead: str) -> Iterator[None]:
    """Around the reading of one run. A fault in it becomes a remark, so the rest is still read."""
    try:
        yield
    except InvalidInput as error:
        remarks.append(f"{lead}: {error}")
    except OSError as error:
        remarks.append(f"{lead}: {error.strerror}")  # not its path, which may name a host


def _is_note(name: str) -> bool:
    return name.lower().endswith(".md") and name.lower() != "readme.md"
