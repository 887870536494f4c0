"""Prose on its way out. A node's text can hold control characters, and none gets through raw."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Sequence

_REORDERING = [*range(0x202A, 0x202F), *range(0x2066, 0x206A), 0x2028, 0x2029]
_ESCAPES = {
    code: ascii(chr(code))[1:-1]
    for code in [*range(0x20), *range(0x7F, 0xA0), *_REORDERING]
    if chr(code) != "\t"
}
_REMARKS_SHOWN = 10
_COLOURS = {"✓": "green", "✗": "red", "⊘": "magenta", "?": "yellow", "!": "yellow"}


def say(lines: Iterable[str]) -> None:
    text = "".join(f"{_safe(line)}\n" for line in lines)
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        import click

        click.echo(
            re.sub(r"[✓✗⊘]( [A-Z]{4,})?|\? IN QUESTION|! CHALLENGED", _coloured, text), nl=False
        )
        return
    with contextlib.suppress(BrokenPipeError):
        sys.stdout.write(text)


def warn(message: str, hint: str | None = None, details: Iterable[str] = ()) -> None:
    hints = [f"  {line}" for line in hint.split("\n")] if hint else []
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    sys.stderr.write(
        "".join(f"{_safe(line)}\n" for line in [f"knoten: {message}", *details, *hints])
    )


def warn_of(remarks: Sequence[str]) -> None:
    for remark in remarks[:_REMARKS_SHOWN]:
        warn(f"warning: {remark}")
    if len(remarks) > _REMARKS_SHOWN:
        warn(f"{len(remarks) - _REMARKS_SHOWN} more warnings; `knoten status --json` lists them")


def _safe(line: str) -> str:
    return line if line.isprintable() else line.translate(_ESCAPES)


def _coloured(mark: re.Match[str]) -> str:
    import click

    return click.style(mark[0], fg=_COLOURS[mark[0][0]])
