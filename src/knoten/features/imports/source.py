"""The file or folder that is being imported."""

from __future__ import annotations

import functools
from pathlib import Path

from knoten.errors import InvalidInput
from knoten.features.imports.other_kinds import refuse_binary
from knoten.text.files import decode_any_size

LARGEST_LOG = 64 * 1024 * 1024

_OPENING = 4096  # bytes


class Source:
    """A path that several formats look at in turn. It is read once."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @functools.cached_property
    def opening(self) -> bytes:
        """Its first bytes, by which a binary format is known. A folder has none."""
        if self.path.is_dir():
            return b""
        with self.path.open("rb") as stream:
            return stream.read(_OPENING)

    @functools.cached_property
    def text(self) -> str:
        with self.path.open("rb") as stream:
            data = stream.read(LARGEST_LOG + 1)
        if len(data) > LARGEST_LOG:
            raise InvalidInput("the file is larger than the limit of 64 MiB")
        refuse_binary(data)
        return decode_any_size(data)
