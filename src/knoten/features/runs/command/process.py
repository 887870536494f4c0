"""Running an experiment's command, and gathering what it measured. Nothing else here runs one."""

from __future__ import annotations

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TextIO

from knoten.errors import InvalidInput
from knoten.features.runs.command.capture import Output, Pump
from knoten.features.runs.command.relay import Relay
from knoten.features.runs.command.results_file import RESULTS_VARIABLE, read_results
from knoten.features.runs.command.workers import Signals
from knoten.features.runs.repository.secrets import Secrets
from knoten.text.values import Value

_DRAIN_SECONDS = 2
_TURN_SECONDS = 0.1

Streams = tuple[TextIO, TextIO]
"""Where the command's standard output and its standard error go."""


@dataclass
class Finished:
    """What came of a command. No text in it holds a known secret."""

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
        if problem not in self.problems:
            self.problems.append(problem)


def execute(
    command: str | Sequence[str],
    variables: Mapping[str, str],
    *,
    folder: str,
    captures: Mapping[str, str],
    relays: Sequence[Relay],
    signals: Signals,
    secrets: Secrets,
) -> Finished:
    """Runs a command to its end, with `variables` set. One string is a line for the shell."""
    output = Output(captures, secrets)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        results_file = os.path.join(scratch, "results.json")
        start = time.monotonic()
        process = _start(command, folder, {**variables, RESULTS_VARIABLE: results_file}, secrets)
        signals.watch(process, f"{RESULTS_VARIABLE}={results_file}")
        assert process.stdout and process.stderr
        pumps = [
            Pump(process.stdout, output.stdout, relays[0], secrets),
            Pump(process.stderr, output.stderr, relays[1], secrets),
        ]
        exit_code = _wait_for(process)
        finished = Finished(exit_code, seconds=round(time.monotonic() - start, 2))
        _wind_down(finished, pumps, signals)
        finished.results, problems = read_results(results_file, secrets)
    finished.problems += problems + output.disagreements()
    finished.tail = output.tail
    finished.results |= output.captured
    if any(relay.skipped for relay in relays):
        finished.remark("Some output was not shown, for lack of disk space. All of it was read.")
    if not finished.failed:
        for name, pattern in captures.items():
            if name not in output.captured:
                finished.remark(f"No line of output matches --capture '{name}={pattern}'.")
    return finished


def _start(
    command: str | Sequence[str], folder: str, variables: Mapping[str, str], secrets: Secrets
) -> subprocess.Popen[bytes]:
    # Python would hold its output back, seeing a pipe.
    environment = {"PYTHONUNBUFFERED": "1", **os.environ, **variables}
    try:
        return subprocess.Popen(
            command,
            bufsize=0,
            shell=isinstance(command, str),
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        program = secrets.mask(str(error.filename))
        hint = "Leave out the quotes, or use sh -c." if " " in program else None
        raise InvalidInput(f"cannot run {program}: {error.strerror}", hint=hint) from None


def _wait_for(process: subprocess.Popen[bytes]) -> int:
    """Waits for a command's end, and gives its exit code as a shell does.

    A signal that comes just before a wait does not break it, and Python runs the handler only
    afterwards. So this thread waits in short turns, and another one notices the end at once.
    """
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    while waiter.is_alive():
        waiter.join(_TURN_SECONDS)
    return 128 - process.returncode if process.returncode < 0 else process.returncode


def _wind_down(finished: Finished, pumps: list[Pump], signals: Signals) -> None:
    """Ends the workers of a command that was interrupted, and reads the rest of the output."""
    finished.interrupted = bool(signals.received)
    killed = signals.end_workers() if finished.interrupted else 0
    if killed:
        finished.remark(f"{killed} of its processes did not end when told to, and were killed.")
    deadline = time.monotonic() + _DRAIN_SECONDS
    closed = [pump.finish(deadline) for pump in pumps]
    if not all(closed):
        finished.remark("It left a process running. What that prints from now on is not recorded.")
