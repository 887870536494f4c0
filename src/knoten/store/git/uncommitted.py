"""Which of a graph's files differ from the last commit. A warm answer does not start git."""

from __future__ import annotations

import contextlib
import os

from knoten.errors import KnotenError
from knoten.model.config import CONFIG_FILE
from knoten.model.names import NODES
from knoten.store.cache.snapshot import CachedSnapshot

_MOVED_BY_A_COMMIT = ("HEAD", "logs/HEAD", "index", "reftable/tables.list")


def uncommitted(root: str, work: CachedSnapshot) -> list[str]:
    git_dir = _git_dir(root)
    if git_dir is None:
        return []
    watched = [os.path.join(git_dir, name) for name in _MOVED_BY_A_COMMIT]
    state = repr([_stamp(path) for path in (*watched, os.path.join(root, CONFIG_FILE))])
    return work.remember_while("uncommitted", state, lambda: _compare(root, work))


def _compare(root: str, work: CachedSnapshot) -> list[str]:
    """The paths whose text differs from the last commit's.

    `git status` will not do, as it runs any filter that the repository's settings name.
    """
    # These load `subprocess`, which a warm read does without.
    from knoten.store.git.repository import Repository
    from knoten.store.git.tree import Tree

    def text(data: bytes | None) -> bytes | None:
        return data and data.replace(b"\r\n", b"\n")

    try:
        tree = Tree.in_folder(root, Repository(root).commit_id("HEAD"), [NODES, CONFIG_FILE])
        with contextlib.closing(tree):
            suspects = {path for path, _ in work.digests().items() ^ tree.stamps().items()}
            paths = sorted({*suspects, CONFIG_FILE})
            return [path for path in paths if text(work.read(path)) != text(tree.read(path))]
    except KnotenError:  # an unreadable file is named anyway, and git need not be installed
        return []


def _git_dir(folder: str) -> str | None:
    """Git's own folder for the work tree around this one, found without starting git."""
    while not os.path.exists(os.path.join(folder, ".git")):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    entry = os.path.join(folder, ".git")
    if os.path.isdir(entry):
        return entry
    with open(entry, "rb") as file:
        return os.path.join(folder, os.fsdecode(file.readline().removeprefix(b"gitdir:").strip()))


def _stamp(path: str) -> tuple[int, ...]:
    try:
        seen = os.stat(path)
    except OSError:
        return ()
    return seen.st_mtime_ns, seen.st_ctime_ns, seen.st_size, seen.st_ino
