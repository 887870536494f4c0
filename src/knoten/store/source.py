"""What a snapshot is made from: the files of a folder, of git's index or of a commit."""

from __future__ import annotations

from typing import Protocol

from knoten.errors import InvalidInput

Stamp = int | str
"""A value that differs whenever a file's content may. A string is the digest of that content."""

UNSETTLED = -1
"""The stamp of a file that must be read again every time. `hash` never returns it."""


class Source(Protocol):
    """The files of a graph at one state, by their paths in the graph."""

    def stamps(self) -> dict[str, Stamp]:
        """The stamp of every node file."""

    def read(self, path: str, limit: int | None = None) -> bytes | None:
        """A file's content, or None if it is absent. It may be cut one byte past `limit`."""

    def size(self, path: str) -> int | None: ...

    def listing(self, folder: str) -> list[str]:
        """The paths of the files in a folder, at any depth."""

    def known_digests(self, folder: str) -> dict[str, str]:
        """The digests of those files in a folder that need not be read to find them out."""

    def folders(self, folder: str) -> dict[str, int | None]:
        """The folders directly in a folder, each with a stamp of its listing, or else None."""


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
    """The error for a path that is a symbolic link."""
    return InvalidInput(
        "a symbolic link, which could lead out of the graph",
        path=path,
        hint="Put the real file or folder in its place.",
    )
