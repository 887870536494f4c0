"""Printing to the terminal. Control characters, which a node's text can hold, are escaped."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Sequence

# These reverse the direction of text or break a line, and so could disguise what is printed.
_REORDERING = [*range(0x202A, 0x202F), *range(0x2066, 0x206A), 0x2028, 0x2029]
_ESCAPES = {
    code: ascii(chr(code))[1:-1]
    for code in [*range(0x20), *range(0x7F, 0xA0), *_REORDERING]
    if chr(code) != "\t"
}
_REMARKS_SHOWN = 10
_MARK = r"[✓✗⊘]( [A-Z]{4,})?|\? IN QUESTION|! CHALLENGED"
_COLOURS = {"✓": "green", "✗": "red", "⊘": "magenta", "?": "yellow", "!": "yellow"}


def say(lines: Iterable[str]) -> None:
    """Prints lines on standard output, in colour if that is a terminal."""
    text = _escaped_text(lines)
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        _print_in_colour(text)
        return
    with contextlib.suppress(BrokenPipeError):
        sys.stdout.write(text)


def warn(message: str, hint: str | None = None, details: Iterable[str] = ()) -> None:
    """Prints a message on standard error, followed by its details and its hint."""
    hints = [f"  {line}" for line in hint.split("\n")] if hint else []
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    sys.stderr.write(_escaped_text([f"knoten: {message}", *details, *hints]))


def print_warnings(remarks: Sequence[str]) -> None:
    """Prints the first few remarks as warnings, and counts the rest."""
    for remark in remarks[:_REMARKS_SHOWN]:
        warn(f"warning: {remark}")
    if len(remarks) > _REMARKS_SHOWN:
        warn(f"{len(remarks) - _REMARKS_SHOWN} more warnings; `knoten status --json` lists them")


def _escaped_text(lines: Iterable[str]) -> str:
    return "".join(f"{escape_controls(line)}\n" for line in lines)


def escape_controls(line: str) -> str:
    return line if line.isprintable() else line.translate(_ESCAPES)


def _print_in_colour(text: str) -> None:
    import click

    def coloured(mark: re.Match[str]) -> str:
        return click.style(mark[0], fg=_COLOURS[mark[0][0]])

    click.echo(re.sub(_MARK, coloured, text), nl=False)
