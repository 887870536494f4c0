"""The lock that writers take. It is the original knoten's, so the two exclude each other."""

import contextlib
import os
from collections.abc import Iterator

from knoten.errors import StorageError

LOCK_FILE = ".knoten.lock"
PATIENCE_SECONDS = 120


@contextlib.contextmanager
def locked(root: str) -> Iterator[None]:
    import filelock

    lock = filelock.FileLock(os.path.join(root, LOCK_FILE))
    try:
        lock.acquire(timeout=PATIENCE_SECONDS, poll_interval=0.02)
    except filelock.Timeout:
        message = f"another writer has held the lock for {PATIENCE_SECONDS} seconds"
        raise StorageError(message, path=LOCK_FILE, hint="Try again once it is done.") from None
    try:
        yield
    finally:
        lock.release()
