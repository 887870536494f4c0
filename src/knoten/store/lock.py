"""The lock that writers take. It is the original knoten's, so the two exclude each other."""

import contextlib
import errno
import os
import sys
import time
from collections.abc import Iterator

from knoten.errors import StorageError

LOCK_FILE = ".knoten.lock"
POLICY_SECONDS = 120

_NO_LOCKS_HERE = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_SOFT = ".soft"


@contextlib.contextmanager
def locked(folder: str, name: str = LOCK_FILE) -> Iterator[None]:
    """Hold a lock file in a folder, after waiting for it if another process has it."""
    deadline, path = time.monotonic() + POLICY_SECONDS, os.path.join(folder, name)
    with contextlib.ExitStack() as holding:
        while not _try_lock(path, holding):
            if time.monotonic() > deadline:
                message = f"another writer has held the lock for {POLICY_SECONDS} seconds"
                hint = "Try again once it is done."
                if os.path.exists(path + _SOFT):
                    hint += f" If it died on another machine, remove {path}{_SOFT}."
                raise StorageError(message, path=name, hint=hint)
            time.sleep(0.01)
        yield


def _try_filelock(path: str, holding: contextlib.ExitStack, *, soft: bool) -> bool:
    """Take the lock through `filelock`, if it is free.

    A soft lock is a file that exists while it is held, and names its holder's process.
    """
    import filelock

    lock = filelock.SoftFileLock(path + _SOFT) if soft else filelock.FileLock(path)
    with contextlib.suppress(filelock.Timeout):
        return bool(holding.enter_context(lock.acquire(blocking=False)))
    return False


if sys.platform == "win32":

    def _try_lock(path: str, holding: contextlib.ExitStack) -> bool:
        return _try_filelock(path, holding, soft=False)

else:
    # Here filelock would make the same call, and its import takes an eighth of a write.
    def _try_lock(path: str, holding: contextlib.ExitStack) -> bool:
        import fcntl

        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        with contextlib.ExitStack() as attempt:
            attempt.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            except OSError as error:
                if error.errno not in _NO_LOCKS_HERE:
                    raise
                return _try_filelock(path, holding, soft=True)  # Lustre, and some NFS mounts
            holding.push(attempt.pop_all())
            return True
