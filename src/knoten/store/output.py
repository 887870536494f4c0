"""Writing a file that is no part of a graph."""

import contextlib
import os

from knoten.errors import StorageError


def replace_file(path: str, data: bytes) -> None:
    """Write a file in one step, so that a browser which is reloading it never sees half."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/null
            _write(path, data)
        else:
            _write_and_rename(os.path.realpath(path), data)
    except OSError as error:
        raise StorageError(error.strerror or str(error), path=path) from error


def _write_and_rename(target: str, data: bytes) -> None:
    scratch = f"{target}.{os.getpid()}.tmp"
    try:
        _write(scratch, data)
        os.replace(scratch, target)
    except OSError:
        with contextlib.suppress(OSError):
            os.unlink(scratch)
        raise


def _write(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)
