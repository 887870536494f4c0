"""A document on its way to a file, or to standard output."""

import contextlib
import os
import sys

from knoten.errors import StorageError


def deliver(text: str, path: str | None) -> None:
    """A file is replaced whole, so that a browser which is reloading it never sees half."""
    if path in (None, "-"):
        with contextlib.suppress(BrokenPipeError):
            sys.stdout.write(text)
        return
    assert path
    target = os.path.realpath(path)
    in_place = os.path.exists(path) and not os.path.isfile(path)  # such as /dev/null
    scratch = path if in_place else f"{target}.{os.getpid()}.tmp"
    try:
        with open(scratch, "w", encoding="utf-8", errors="replace", newline="\n") as file:
            file.write(text)
        if not in_place:
            os.replace(scratch, target)
    except OSError as error:
        if not in_place:
            with contextlib.suppress(OSError):
                os.unlink(scratch)
        raise StorageError(error.strerror or str(error), path=path) from error
