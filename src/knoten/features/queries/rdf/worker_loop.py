"""The child's side of a `WorkerProcess`: it reads jobs and answers them, one at a time.

A job is a line of JSON, `[method, seconds, arguments]`. Its reply is a line of JSON too:
`{"answer": ...}`, `{"error": "..."}`, or `{"size": N}` with N bytes after it. The last spares a
large answer the cost of being escaped.
"""

from __future__ import annotations

import json
import signal
import sys
from collections.abc import Callable, Sequence

from knoten.errors import InvalidInput

_GRACE_SECONDS = 2


def serve(worker: object) -> None:
    """Runs each job as a call of one of `worker`'s methods, until standard input ends."""
    for line in sys.stdin.buffer:
        job, seconds, arguments = json.loads(line)
        if seconds is not None:
            _set_alarm(int(seconds) + _GRACE_SECONDS)
        reply, data = _reply(getattr(worker, job), arguments)
        _set_alarm(0)
        sys.stdout.buffer.write(json.dumps(reply).encode() + b"\n")
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _reply(
    method: Callable[..., object], arguments: Sequence[object]
) -> tuple[dict[str, object], bytes]:
    """The line that answers a job, and the bytes that follow it."""
    try:
        answer = method(*arguments)
    except InvalidInput as error:
        return {"error": error.with_hint()}, b""
    except (SyntaxError, ValueError, RuntimeError, OSError) as error:  # as Oxigraph raises them
        return {"error": str(error)}, b""
    if isinstance(answer, bytes):
        return {"size": len(answer)}, answer
    return {"answer": answer}, b""


def _set_alarm(seconds: int) -> None:
    """Ends this process after `seconds`, even if its parent has gone. 0 cancels the alarm."""
    if hasattr(signal, "alarm"):  # Windows has none
        signal.alarm(seconds)
