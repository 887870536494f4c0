"""A commit-msg hook: whether the kernel bears out the status that a commit message gives."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Unpack

from knoten.console.command import Argument, Command, Flag
from knoten.console.flags import read_text
from knoten.console.invocation import Invocation
from knoten.console.terminal import warn
from knoten.engine.result import Result
from knoten.features.claims.ckc import Dialect, Statement
from knoten.features.claims.lint_settings import load_dialect
from knoten.features.lean.checking.causes import cause_in_words, route_to_cause
from knoten.features.lean.checking.command_line import KERNEL, PROJECT, print_warnings
from knoten.features.lean.kernel.judging import AXIOMATISED, CHECKED, OPEN, Kernel
from knoten.features.lean.kernel.names import names_in
from knoten.features.lean.kernel.programs import LeanFailed
from knoten.features.lean.kernel.project import StaleBuild
from knoten.features.lean.kernel.sources import KernelOptions, load_kernel
from knoten.store.git.messages import as_recorded
from knoten.store.git.repository import Repository
from knoten.text.commits import listed_ids


@dataclass
class AxiomCheck(Result):
    ok: bool = True
    errors: list[str] = field(default_factory=list)
    """Where the kernel contradicts the message."""
    unchecked: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def axiom_check(
    message: str, *, require: bool = False, **options: Unpack[KernelOptions]
) -> AxiomCheck:
    """Check the Status of a commit message against the axioms of the declarations in its Lean."""
    claims = list(_claims(as_recorded(message, Repository.around("."))))
    if not claims:
        return AxiomCheck()
    names = sorted({name for _, names in claims for name in names})
    options["project"] = options.get("project") or os.environ.get("CKC_PROJECT") or "."
    try:
        kernel = load_kernel(names, options)
    except StaleBuild:
        raise
    except LeanFailed as error:
        return AxiomCheck(not require, unchecked=[f"nothing was checked: {error}"])
    errors = [error for status, names in claims for error in _errors(status, names, kernel)]
    unchecked = [f"the kernel does not know {name}" for name in kernel.unknown(names)]
    # A hook has one allow-list for all commits, and most need none of it.
    warnings = kernel.warnings if errors else []
    return AxiomCheck(not errors and not (require and unchecked), errors, unchecked, warnings)


def _claims(message: str) -> Iterator[tuple[str, list[str]]]:
    """Each status in the message that the kernel can speak to, with its declarations."""
    dialect = load_dialect()
    for statement in dialect.statements(message):
        names = _names("Lean", statement, dialect) or _names("Formal-Statement", statement, dialect)
        if names and statement.status in (CHECKED, AXIOMATISED):
            yield statement.status, names


def _names(footer: str, statement: Statement, dialect: Dialect) -> list[str]:
    values = (value for key, value in statement.message.footers if dialect.spelling(key) == footer)
    items = (dialect.bare_id(item) for value in values for item in listed_ids(value))
    return [name for item in items for name in names_in(item)]


def _errors(status: str, names: list[str], kernel: Kernel) -> Iterator[str]:
    for name in names:
        found = kernel.status([name])
        if found == OPEN or (found == AXIOMATISED and status == CHECKED):
            cause = cause_in_words(kernel.forbidden([name]), route_to_cause(kernel, [name]))
            yield f"the message says {status}, but {name} is {found}: it {cause}"
    if status == AXIOMATISED and kernel.status(names) == CHECKED:
        yield f"the message says {status}, but the kernel finds {', '.join(names)} {CHECKED}"


def _run(
    invocation: Invocation, message: str, require: bool, **options: Unpack[KernelOptions]
) -> None:
    options["project"] = options.get("project") or invocation.folder
    result = axiom_check(message, require=require, **options)
    invocation.report(result, lambda _: [], ok=result.ok)
    if invocation.as_json:
        return
    for error in result.errors:
        warn(f"error: {error}")
    for remark in result.unchecked:
        warn(f"{'error' if require else 'warning'}: {remark}")
    print_warnings(result.warnings, None)


COMMAND = Command(
    axiom_check,
    flags={
        "message": Argument("MESSAGEFILE", os.PathLike, convert=read_text),
        "require": Flag("Fail too if a declaration could not be checked."),
        **KERNEL,
        "project": PROJECT._replace(help="The Lake project, if not $CKC_PROJECT or this folder."),
    },
    run=_run,
)
