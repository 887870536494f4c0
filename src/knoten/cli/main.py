"""Where the program starts. It imports nothing until garbage collection is off."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import click


def main(arguments: Sequence[str], command: click.Command | None = None) -> int:
    """Runs one command line of `knoten`, or of another program, and gives its exit code."""
    from knoten.cli.group import knoten, run_command

    return run_command(arguments, command or knoten)


def run(command: click.Command | None = None) -> None:
    """The process is short-lived, so it skips garbage collection and the interpreter's teardown."""
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    code = main(sys.argv[1:], command)
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
