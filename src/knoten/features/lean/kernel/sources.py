"""Choosing where the kernel's word comes from: saved output, a program, or Lean itself."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from knoten.engine.arguments import Words, several
from knoten.errors import InvalidInput, KnotenError, storage_errors
from knoten.features.lean.kernel.judging import Kernel, standard_axioms
from knoten.features.lean.kernel.programs import LeanFailed, ask_reporter
from knoten.features.lean.kernel.project import Project, find_program
from knoten.features.lean.kernel.reports import KernelReport, read_report
from knoten.text.files import decode_any_size

File = str | os.PathLike[str]


class KernelOptions(TypedDict, total=False):
    """What the commands take to say where the kernel's word comes from."""

    project: str | os.PathLike[str] | None
    """A built Lake project to ask Lean about."""
    axioms: str | os.PathLike[str] | None
    """Saved output that gives axioms. With it, nothing is run."""
    lean_deps: str | os.PathLike[str] | None
    """Saved output that gives dependencies."""
    axiom_report: str | None
    """A program that prints claimgraph's table of axioms."""
    allow_axioms: Words
    """Axioms that a finished proof may rest on, besides the standard ones. `*` is any text."""


def load_kernel(names: Sequence[str] | None, options: KernelOptions) -> Kernel:
    """The kernel's word on these declarations, or on all for None. Without a source it is empty."""
    project, program = options.get("project"), options.get("axiom_report")
    report = KernelReport()
    with storage_errors():
        if saved := options.get("axioms"):
            report = saved_axioms(saved)
        elif project or program:
            report = _ask(Project(project or "."), program, names)
        if saved := options.get("lean_deps"):
            report = replace(saved_dependencies(saved), axioms=report.axioms)
    return kernel_of(report, options.get("allow_axioms", ()))


def load_dependencies(names: Sequence[str], project: File, saved: File | None) -> Kernel:
    """The saved dependencies, or else those that Lean gives for the project."""
    with storage_errors():
        report = saved_dependencies(saved) if saved else read_report(Project(project).ask(names))
    return kernel_of(report)


def kernel_of(report: KernelReport, allow_axioms: Words = ()) -> Kernel:
    return Kernel(report, standard_axioms(), several(allow_axioms))


def flag_advice(path: File) -> str | None:
    """Which flag takes a file or folder that was given in place of a blueprint, if any does."""
    quoted = shlex.quote(os.fspath(path))
    if os.path.isdir(path):
        return f"If it is a Lake project, give it as --project {quoted}"
    try:
        report = _read_file(path)
    except KnotenError:
        return None
    kinds = {"--axioms": report.axioms, "--lean-deps": report.uses}
    flags = " or ".join(f"{flag} {quoted}" for flag, found in kinds.items() if found)
    return f"It holds Lean's saved output. Give it as {flags}" if flags else None


def saved_axioms(path: File) -> KernelReport:
    report = _read_file(path)
    if not report.axioms:
        hint = "Give it the output of `#print axioms`, or rows of NAME clean|sorryAx|axiom."
        raise InvalidInput("it gives the axioms of no declaration", path=str(path), hint=hint)
    return report


def saved_dependencies(path: File) -> KernelReport:
    report = _read_file(path)
    if not report.uses:
        hint = "Give it rows of NAME :: DEPENDENCIES, or what `lean-graph --save` wrote."
        raise InvalidInput("it gives the dependencies of no declaration", path=str(path), hint=hint)
    return report


def _read_file(path: File) -> KernelReport:
    with storage_errors():
        data = Path(path).read_bytes()
    try:
        return read_report(decode_any_size(data))
    except InvalidInput as error:
        error.path = str(path)
        raise


def _ask(project: Project, program: str | None, names: Sequence[str] | None) -> KernelReport:
    """Asks the program that was named, else Lean, else an `axiom-report` on the path."""
    program = program or os.environ.get("CKC_AXIOM_REPORT")
    if not program and (project.can_be_asked or not find_program("axiom-report")):
        return read_report(project.ask(names))
    found = find_program(program or "axiom-report")
    if found is None:
        raise LeanFailed(f"cannot find the program {program}")
    if project.can_be_asked:
        project.refuse_stale_build()
    return ask_reporter(found, project.folder, names or ())
