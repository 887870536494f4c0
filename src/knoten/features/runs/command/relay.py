"""Showing a command's output to a reader who may be slow, or gone."""

from __future__ import annotations

import codecs
import contextlib
import tempfile
import threading
from typing import TextIO

_IN_MEMORY = 8 * 1024 * 1024
_PIECE = 65536


class Relay:
    """A queue before a stream, so that `write` never waits. A long backlog goes to a file."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._backlog = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._shown = self._written = 0
        self._closed = False
        self._changed = threading.Condition()
        self.skipped = False
        """Whether some output was not shown, because the disk had no room for it."""
        self._thread = threading.Thread(target=self._show_all, daemon=True)
        self._thread.start()

    def write(self, text: str) -> None:
        data = text.encode(errors="replace")
        with self._changed:
            try:
                self._backlog.seek(self._written)
                self._backlog.write(data)
                self._backlog.flush()
                self._written += len(data)
            except OSError:
                self.skipped = True
            self._changed.notify()

    def close(self) -> None:
        """Waits until the reader has taken everything."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()
        with contextlib.suppress(OSError):
            self._backlog.close()

    def _show_all(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while data := self._next_piece():
            with contextlib.suppress(OSError, ValueError):  # the reader has gone
                self._stream.write(decoder.decode(data))
                self._stream.flush()

    def _next_piece(self) -> bytes:
        """Waits for the next piece of output, which is empty once no more will come."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._shown < self._written)
            try:
                self._backlog.seek(self._shown)
                data = self._backlog.read(min(_PIECE, self._written - self._shown))
            except OSError:
                self.skipped = True
                return b""
            self._shown += len(data)
            if self._shown == self._written:
                self._shown = self._written = 0
            return data
