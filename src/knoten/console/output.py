"""Writing a whole document to a file, or to standard output."""

import contextlib
import sys

from knoten.store.output import replace_file


def write_output(text: str, path: str | None) -> None:
    """Writes the text to the file. With no path, or with `-`, it goes to standard output."""
    if path is None or path == "-":
        with contextlib.suppress(BrokenPipeError):
            sys.stdout.write(text)
    else:
        replace_file(path, text.encode(errors="replace"))
