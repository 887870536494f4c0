"""Running Lake, or an `axiom-report` program. No shell is involved."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from pathlib import Path

from knoten.errors import KnotenError
from knoten.features.lean.kernel.reports import KernelReport, read_report
from knoten.text.files import decode_any_size

_LAST_LINES_SHOWN = 10


class LeanFailed(KnotenError):
    """Lean could not be asked, or gave no answer."""


def run(words: Sequence[str], folder: Path, stdin: str = "") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(words, cwd=folder, input=stdin.encode(), capture_output=True)
    except OSError as error:
        raise LeanFailed(f"cannot run {words[0]}: {error.strerror or error}") from None


def failure(what: str, done: subprocess.CompletedProcess[bytes]) -> LeanFailed:
    """The error for a program that failed, with the end of its output as the hint."""
    lines = (done.stdout + done.stderr).decode(errors="replace").strip().splitlines()
    hint = "\n".join(lines[-_LAST_LINES_SHOWN:])
    return LeanFailed(f"{what} (exit code {done.returncode})", hint=hint or None)


def ask_reporter(program: str, project: Path, names: Sequence[str]) -> KernelReport:
    """Runs `PROGRAM PROJECT NAME…`. It may fail on one name and still answer for the others."""
    # No declaration's name starts with a dash, and the program would take it for a flag.
    words = [name for name in names if name.isprintable() and not name.startswith("-")]
    done = run([program, str(project), *words], project)
    report = read_report(decode_any_size(done.stdout))
    if not report.axioms:
        raise failure(f"{program} reported on no declaration", done)
    return report
