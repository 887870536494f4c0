"""Running an experiment's command, and gathering what it measured. Nothing else here runs one."""

from __future__ import annotations

import codecs
import contextlib
import io
import json
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TextIO

from knoten.errors import InvalidInput
from knoten.text.files import without_controls
from knoten.text.values import Value, measurement

RESULTS_VARIABLE = "KNOTEN_RESULTS"
TAIL_LINES, TAIL_CHARACTERS = 30, 4000

_LARGEST_RESULTS = 1024 * 1024
_LONGEST_LINE = 65536
_DRAIN_SECONDS = 2  # a process that the command left behind may hold its output open for ever

Streams = tuple[TextIO, TextIO]
"""Where the command's standard output and its standard error go."""


@dataclass
class Finished:
    exit_code: int = 0
    """As a shell gives it: 128 and the number, for a signal."""
    seconds: float = 0
    interrupted: bool = False
    tail: str = ""
    results: dict[str, Value] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return bool(self.exit_code or self.interrupted)

    def remark(self, problem: str) -> None:
        self.problems += [problem] * (problem not in self.problems)


class Signals:
    """Passes an interruption on to the command, so that this process lives to record it."""

    def __init__(self) -> None:
        self.received = False
        self.process: subprocess.Popen[bytes] | None = None

    @contextlib.contextmanager
    def caught(self) -> Iterator[Signals]:
        with contextlib.ExitStack() as restore:
            for name in ("SIGINT", "SIGTERM", "SIGHUP"):
                number = getattr(signal, name, None)
                # Under nohup the command must inherit the ignoring. Only the main thread may ask.
                if number and signal.getsignal(number) != signal.SIG_IGN:
                    with contextlib.suppress(ValueError):
                        restore.callback(
                            signal.signal, number, signal.signal(number, self._pass_on)
                        )
            yield self

    def _pass_on(self, number: int, _: object) -> None:
        self.received = True
        if self.process and not (number == signal.SIGINT and _terminal_told_everyone()):
            self.process.send_signal(number)


def _terminal_told_everyone() -> bool:
    with contextlib.suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return os.name == "nt"


def compiled(captures: Mapping[str, str]) -> dict[str, re.Pattern[str]]:
    patterns = {}
    for name, source in captures.items():
        try:
            patterns[name] = re.compile(source)
        except re.error as error:
            raise InvalidInput(f"the pattern for '{name}' is malformed: {error}") from None
    return patterns


def execute(
    command: str | Sequence[str],
    folder: str,
    captures: Mapping[str, str],
    streams: Streams,
    signals: Signals,
) -> Finished:
    """One string is a line for the shell."""
    output = _Output(compiled(captures))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        results_file = os.path.join(scratch, "results.json")
        # Python would hold its output back, seeing a pipe.
        environment = {"PYTHONUNBUFFERED": "1", **os.environ, RESULTS_VARIABLE: results_file}
        start = time.monotonic()
        try:
            process = signals.process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=folder,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            hint = "Leave out the quotes, or use sh -c." if " " in str(error.filename) else None
            raise InvalidInput(
                f"cannot run {error.filename}: {error.strerror}", hint=hint
            ) from None
        pumps = [
            threading.Thread(target=output.pump, args=pair, daemon=True)
            for pair in zip((process.stdout, process.stderr), streams, strict=True)
        ]
        for pump in pumps:
            pump.start()
        code = process.wait()
        seconds = round(time.monotonic() - start, 2)
        for pump in pumps:
            pump.join(_DRAIN_SECONDS)
        finished = Finished(
            128 - code if code < 0 else code, seconds, signals.received, output.tail
        )
        _read_results(results_file, finished)
    finished.results |= output.captured
    if not finished.failed:
        for name in (name for name in captures if name not in output.captured):
            finished.remark(f"No line of output matches --capture '{name}={captures[name]}'.")
    return finished


def _read_results(path: str, finished: Finished) -> None:
    data = b""
    try:
        with open(path, "rb") as file:
            data = file.read(_LARGEST_RESULTS)
        if not isinstance(results := json.loads(data), dict):
            raise ValueError("it is another kind of value")
        finished.results = results
    except FileNotFoundError:
        pass
    except (OSError, ValueError, RecursionError) as error:
        finished.problems.append(
            f"${RESULTS_VARIABLE} is not a JSON object of up to 1 MiB ({error}): {data[:500]!r}"
        )


class _Output:
    """Both streams, line by line. A pattern's last match counts."""

    def __init__(self, patterns: dict[str, re.Pattern[str]]) -> None:
        self._patterns = patterns
        self._lines: deque[str] = deque(maxlen=TAIL_LINES)
        self.captured: dict[str, Value] = {}

    @property
    def tail(self) -> str:
        return "\n".join(self._lines.copy())[-TAIL_CHARACTERS:].strip("\n")

    def pump(self, pipe: io.BufferedReader, stream: TextIO) -> None:
        decoder, rest = codecs.getincrementaldecoder("utf-8")("replace"), ""
        with pipe:
            while chunk := pipe.read1():
                *lines, rest = (rest + (text := decoder.decode(chunk))).split("\n")
                for line in lines:
                    self._see(line)
                if len(rest) > _LONGEST_LINE:
                    self._capture(rest)
                    rest = rest[-TAIL_CHARACTERS:]
                _echo(text, stream)
        if rest:
            self._see(rest)
            _echo("\n", stream)

    def _see(self, line: str) -> None:
        self._capture(line)
        # A progress bar draws over itself, and only its last state is worth keeping.
        self._lines.append(without_controls(line).rstrip().rpartition("\r")[2])

    def _capture(self, line: str) -> None:
        for part in without_controls(line).split("\r") if self._patterns else ():
            for name, pattern in self._patterns.items():
                for found in pattern.finditer(part):
                    self.captured[name] = measurement(found[min(pattern.groups, 1)] or "")


def _echo(text: str, stream: TextIO) -> None:
    """A reader that has gone must not stall the experiment."""
    with contextlib.suppress(OSError, ValueError):
        stream.write(text)
        stream.flush()
