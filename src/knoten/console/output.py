"""A document on its way to a file, or to standard output."""

import contextlib
import sys

from knoten.store.output import replace_file


def deliver(text: str, path: str | None) -> None:
    if path is None or path == "-":
        with contextlib.suppress(BrokenPipeError):
            sys.stdout.write(text)
    else:
        replace_file(path, text.encode(errors="replace"))
