"""Git LFS, which commits a short pointer in place of a file and keeps the content beside git."""

from __future__ import annotations

import re
from pathlib import Path

from knoten.store.git.repository import Repository

LARGEST_POINTER = 1024

_POINTER = rb"version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n"


def pointed_hash(data: bytes) -> str | None:
    """The SHA-256 of the content that `data` stands for, if it is a pointer."""
    pointer = re.fullmatch(_POINTER, data)
    return pointer[1].decode() if pointer else None


def stored_file(repository: Repository, data: bytes) -> Path | None:
    """This clone's copy of the content that `data` points to. Nothing is downloaded."""
    name = pointed_hash(data)
    if name is None:
        return None
    storage = repository.ask("config", "lfs.storage") or "lfs"
    file = Path(repository.common_dir, storage, "objects", name[:2], name[2:4], name)
    return file if file.is_file() else None
