"""File contents by their git id, all through one process."""

from __future__ import annotations

import subprocess
from typing import IO

from knoten.errors import StorageError
from knoten.store.git import lfs
from knoten.store.git.repository import Repository


class Blobs:
    """Reads blobs through one `git cat-file`, which is started on first use."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._reader: subprocess.Popen[bytes] | None = None

    def read(self, blob: str, limit: int | None = None) -> bytes:
        """A file's content, even if Git LFS holds it. With `limit`, one byte past it is enough."""
        data = self._read_object(blob, limit and max(limit, lfs.LARGEST_POINTER))
        if file := lfs.stored_file(self._repository, data):
            with file.open("rb") as stream:
                return stream.read(-1 if limit is None else limit + 1)
        return data

    def _read_object(self, blob: str, limit: int | None) -> bytes:
        size, stream = self._ask("contents", blob)
        data = stream.read(size if limit is None else min(size, limit + 1))
        if len(data) < size:
            self.close()  # cheaper than reading to the end of a huge file
        else:
            stream.read(1)  # the line break after the content
        return data

    def size(self, blob: str) -> int:
        return self._ask("info", blob)[0]

    def close(self) -> None:
        if reader := self._reader:
            self._reader = None
            with reader:
                reader.kill()

    def _ask(self, command: str, blob: str) -> tuple[int, IO[bytes]]:
        """Send one command. Returns the blob's size, and the stream with any content."""
        if self._reader is None:
            self._reader = self._repository.start("cat-file", "--batch-command")
        reader = self._reader
        assert reader.stdin and reader.stdout
        reader.stdin.write(f"{command} {blob}\n".encode())
        reader.stdin.flush()
        size = reader.stdout.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            raise StorageError(f"git cannot read the object {blob}")
        return int(size), reader.stdout
