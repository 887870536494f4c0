"""What a snapshot is made from: the files of a folder, of git's index or of a commit."""

from __future__ import annotations

from typing import Protocol

from knoten.errors import InvalidInput

Stamp = int | str
"""Differs whenever a file's content may differ. A string is the digest of that content."""

UNSETTLED = -1
"""The stamp of a file that must be read again every time. `hash` never returns it."""


class Source(Protocol):
    def stamps(self) -> dict[str, Stamp]:
        """Every node file by its path in the graph."""

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        """None for a file that is absent. With `limit`, one byte past it is enough."""

    def size(self, path: str) -> int | None: ...

    def listing(self, folder: str) -> list[str]:
        """The paths of the files in a folder, at any depth."""

    def known_digests(self, folder: str) -> dict[str, str]:
        """Of those files whose digest can be had without reading them."""

    def folders(self, folder: str) -> dict[str, int | None]:
        """Those directly in it, each with a number that differs once its listing may, or None."""


class NoFiles:
    """The source of a graph that has only commits."""

    def stamps(self) -> dict[str, Stamp]:
        return {}

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        return None

    def size(self, path: str) -> int | None:
        return None

    def listing(self, folder: str) -> list[str]:
        return []

    def known_digests(self, folder: str) -> dict[str, str]:
        return {}

    def folders(self, folder: str) -> dict[str, int | None]:
        return {}


def digest(data: bytes) -> str:
    """Git's own id for this content, so that the work tree and commits share parsed nodes."""
    import hashlib

    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def symbolic_link(path: str) -> InvalidInput:
    return InvalidInput(
        "a symbolic link, which could lead out of the graph",
        path=path,
        hint="Put the real file or folder in its place.",
    )
