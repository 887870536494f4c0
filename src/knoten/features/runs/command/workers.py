"""Interrupting a command together with the processes that it started.

The command stays in knoten's process group. So it can read the terminal, even beside a pager, and
Ctrl-Z or a kill of the whole group reaches it. Its workers are therefore signalled one by one.
"""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from knoten.console.signals import interruptions_handled_by

GRACE_SECONDS = 10

_SAVING_SECONDS = 3


class Process(NamedTuple):
    """One process of the system."""

    pid: int
    started: str
    """When it started, which tells it from a later one with the same id."""


class ProcessRow(NamedTuple):
    """A row in the system's list of running processes."""

    process: Process
    parent: int
    is_marked: bool
    """Whether its environment shows that it descends from the command."""


class Signals:
    """Passes an interruption on to the command, so that this process lives to record it."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self._command: subprocess.Popen[bytes] | None = None
        self._mark = b""
        self._family: set[Process] = set()
        self._terminated: set[Process] = set()

    @contextlib.contextmanager
    def caught(self) -> Iterator[Signals]:
        """Catches SIGINT, SIGTERM and SIGHUP for the length of a block."""
        with interruptions_handled_by(self._pass_on):
            yield self

    def watch(self, command: subprocess.Popen[bytes], mark: str) -> None:
        """Starts to pass signals on. `mark` is a NAME=VALUE that only this command inherits."""
        self._mark, self._command = os.fsencode(mark), command
        if self.received:  # it came while the command was being started
            self._send(self.received[-1])

    def end_workers(self) -> int:
        """Ends what an interrupted command left running. Gives how many had to be killed.

        They get `GRACE_SECONDS` to end by themselves, or less if another signal comes.
        """
        if sys.platform == "win32":
            return 0
        signals_so_far = len(self.received)
        terminate_at = time.monotonic()
        kill_at = terminate_at + GRACE_SECONDS
        if signal.SIGINT in self.received:  # they may be saving work, which SIGTERM would cut short
            terminate_at += _SAVING_SECONDS
        while left := self._running():
            if len(self.received) > signals_so_far or time.monotonic() > kill_at:
                break
            if time.monotonic() >= terminate_at:
                _signal_each(left - self._terminated, signal.SIGTERM)
                self._terminated |= left
            time.sleep(0.05)
        _signal_each(left, signal.SIGKILL)
        return len(left)

    def _pass_on(self, number: int, _: object) -> None:
        self.received.append(number)
        if number == signal.SIGINT and _is_in_foreground():
            self._running()  # while the command lives, its workers can be found by their parents
        else:
            self._send(number)

    def _send(self, number: int) -> None:
        if self._command is None:
            return
        workers = {process for process in self._running() if process.pid != self._command.pid}
        self._command.send_signal(number)
        _signal_each(workers, number)
        if number == signal.SIGTERM:
            self._terminated |= workers

    def _running(self) -> set[Process]:
        """The command and its descendants, with those whose parent has ended."""
        if self._command is None or sys.platform == "win32":
            return set()
        rows = list(listed_by_proc(self._mark) if sys.platform == "linux" else listed_by_ps())
        root = self._command.pid if self._command.returncode is None else None
        new = {
            row.process
            for row in rows
            if row.is_marked or row.process in self._family or row.process.pid == root
        }
        found: set[Process] = set()
        while new:
            found |= new
            parents = {process.pid for process in new}
            new = {row.process for row in rows if row.parent in parents} - found
        self._family |= found
        return found


def listed_by_proc(mark: bytes) -> Iterator[ProcessRow]:
    """The running processes on Linux, and whether the environment of each holds `mark`."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        environment = b""
        with contextlib.suppress(OSError):  # it is someone else's
            environment = Path("/proc", pid, "environ").read_bytes()
        try:
            state, parent, *rest = Path("/proc", pid, "stat").read_bytes().rsplit(b")")[-1].split()
        except (OSError, ValueError):  # it has just ended
            continue
        if state != b"Z":
            process = Process(int(pid), rest[17].decode())
            yield ProcessRow(process, int(parent), mark in environment.split(b"\0"))


def listed_by_ps() -> Iterator[ProcessRow]:
    """The running processes on macOS and the BSDs."""
    columns = ["-o", "pid=", "-o", "ppid=", "-o", "stat=", "-o", "lstart="]
    listing = subprocess.run(["ps", "-A", *columns], capture_output=True, text=True)
    for line in listing.stdout.splitlines():
        pid, parent, state, started = line.split(None, 3)
        if not state.startswith("Z"):
            yield ProcessRow(Process(int(pid), started), int(parent), False)


def _signal_each(processes: Iterable[Process], number: int) -> None:
    for process in processes:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(process.pid, number)


def _is_in_foreground() -> bool:
    """Whether Ctrl-C at the terminal reaches this whole process group by itself."""
    with contextlib.suppress(OSError), open("/dev/tty", "rb") as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return os.name == "nt"
