"""Writing a file that is no part of a graph."""

import contextlib
import os

from knoten.errors import StorageError


def replace_file(path: str, data: bytes) -> None:
    """Whole, so that a browser which is reloading it never sees half."""
    target = os.path.realpath(path)
    in_place = os.path.exists(path) and not os.path.isfile(path)  # such as /dev/null
    scratch = path if in_place else f"{target}.{os.getpid()}.tmp"
    try:
        with open(scratch, "wb") as file:
            file.write(data)
        if not in_place:
            os.replace(scratch, target)
    except OSError as error:
        if not in_place:
            with contextlib.suppress(OSError):
                os.unlink(scratch)
        raise StorageError(error.strerror or str(error), path=path) from error
