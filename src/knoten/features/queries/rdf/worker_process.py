"""A child process that runs jobs under a time limit, since only a kill can stop Oxigraph.

`knoten sparql` starts one for each query, and governance keeps one for its policies. The child's
side, and what passes through the pipes, is in `worker_loop.py`.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
import threading
import weakref
from typing import Any

from knoten.errors import InvalidInput, TimeLimit


class WorkerEnded(Exception):
    """The child process ended before it had answered."""


class WorkerProcess:
    """A running child. It ends at `close`, or once nothing refers to it."""

    def __init__(self, module: str) -> None:
        """Starts `module`, which must call `worker_loop.serve`."""
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._finalizer = weakref.finalize(self, _kill_and_wait, self._child)

    @property
    def is_closed(self) -> bool:
        return not self._finalizer.alive

    def close(self) -> None:
        self._finalizer()

    def run(self, job: str, *arguments: object, seconds: float | None) -> Any:
        """Calls the worker's method named `job`, and returns its answer.

        A job that fails raises `InvalidInput`, and the child lives on. After `TimeLimit`,
        `WorkerEnded` or an interrupt the child is closed, and all that it held is lost.
        """
        request = json.dumps([job, seconds, arguments]).encode() + b"\n"
        try:
            reply = self._exchange(request) if seconds is None else self._timed(request, seconds)
        except BaseException:
            self.close()  # or the next job could be given this one's answer
            raise
        if "error" in reply:
            raise InvalidInput(reply["error"])
        return reply["answer"]

    def _timed(self, request: bytes, seconds: float) -> dict[str, Any]:
        """The reply to a request. The child is killed once `seconds` have passed."""
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            self._child.kill()

        timer = threading.Timer(seconds, expire)
        timer.start()
        try:
            return self._exchange(request)
        except WorkerEnded:
            if expired.is_set():
                raise TimeLimit(seconds) from None
            raise
        finally:
            timer.cancel()

    def _exchange(self, request: bytes) -> dict[str, Any]:
        """The reply to a request. One that was cut short counts as none."""
        requests, replies = self._child.stdin, self._child.stdout
        assert requests and replies
        try:
            requests.write(request)
            requests.flush()
        except BrokenPipeError:
            raise WorkerEnded from None
        line = replies.readline()
        if not line.endswith(b"\n"):
            raise WorkerEnded
        reply: dict[str, Any] = json.loads(line)
        if "size" in reply:
            reply["answer"] = replies.read(reply["size"])
            if len(reply["answer"]) < reply["size"]:
                raise WorkerEnded
        return reply


def _kill_and_wait(child: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), child:
        child.kill()
