"""The signals that ask a command to end: Ctrl-C, `kill` and a closed terminal."""

import contextlib
import signal
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def interruptions_handled_by(handler: Callable[[int, object], None]) -> Iterator[None]:
    """Gives SIGINT, SIGTERM and SIGHUP to `handler` for the length of a block.

    One that is ignored, as under `nohup`, stays so, and child processes inherit that.
    """
    with contextlib.ExitStack() as restore:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:
                with contextlib.suppress(ValueError):  # only the main thread may ask
                    restore.callback(signal.signal, number, signal.signal(number, handler))
        yield
