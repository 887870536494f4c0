"""The lock that writers take. It is the original knoten's, so the two exclude each other."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator

from knoten.errors import StorageError

LOCK_FILE = ".knoten.lock"
PATIENCE_SECONDS = 120


@contextlib.contextmanager
def locked(folder: str, name: str = LOCK_FILE) -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE_SECONDS
    with contextlib.ExitStack() as holding:
        while not _try_lock(os.path.join(folder, name), holding):
            if time.monotonic() > deadline:
                message = f"another writer has held the lock for {PATIENCE_SECONDS} seconds"
                raise StorageError(message, path=name, hint="Try again once it is done.")
            time.sleep(0.01)
        yield


if sys.platform == "win32":

    def _try_lock(path: str, holding: contextlib.ExitStack) -> bool:
        import filelock

        with contextlib.suppress(filelock.Timeout):
            return bool(holding.enter_context(filelock.FileLock(path).acquire(blocking=False)))
        return False

else:
    # Here filelock would make the same call, and its import takes an eighth of a write.
    def _try_lock(path: str, holding: contextlib.ExitStack) -> bool:
        import fcntl

        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        with contextlib.ExitStack() as attempt, contextlib.suppress(BlockingIOError):
            attempt.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            holding.push(attempt.pop_all())
            return True
        return False
