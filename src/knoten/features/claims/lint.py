"""Checking the messages of knowledge commits."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knoten.console.command import Argument, Command, Flag, UsageError
from knoten.console.flags import read_text
from knoten.console.invocation import Invocation
from knoten.console.prose import counted
from knoten.console.terminal import say, warn
from knoten.engine.arguments import Words, several
from knoten.engine.result import Result
from knoten.errors import NotFound, storage_errors
from knoten.features.claims.ckc import Dialect
from knoten.features.claims.history.log import Commit, bare_message, read_log
from knoten.features.claims.lint_ids import check_ids
from knoten.features.claims.lint_message import Finding, Policy, allowed_types, check_message
from knoten.features.claims.lint_settings import active_profiles, load_dialect
from knoten.store.git.messages import as_recorded
from knoten.store.git.repository import Repository
from knoten.text.values import comma_list


@dataclass
class Linted(Result):
    valid: bool
    messages: int
    """How many were checked."""
    errors: list[Finding]
    warnings: list[Finding]
    types: list[str]
    """The types that were allowed."""


def lint(
    message: str | None = None,
    *,
    range: str | None = None,
    types: Words = (),
    profiles: Words = (),
    scopes: Words = (),
    force_scope: bool = False,
    strict: bool = False,
    folder: str | os.PathLike[str] = ".",
) -> Linted:
    """Check one commit message, or those of a `range` such as `main..HEAD`. It needs no graph.

    `types` replaces the allowed types. Under `strict`, warnings fail too.
    """
    with storage_errors():
        here = Path(folder).resolve()
        repository = Repository.around(str(here))
        dialect = load_dialect()
        active = active_profiles(several(profiles), here, repository, dialect)
        allowed = [kind.lower() for kind in several(types)] or allowed_types(dialect, active)
        policy = Policy(allowed, active, several(scopes), force_scope, strict)
        commits = _commits(message, range, here, repository)
    findings = _findings(commits, dialect, policy, here if repository else None)
    errors = [finding for finding in findings if not finding.warning]
    warnings = [finding for finding in findings if finding.warning]
    fails = errors or (strict and warnings)
    return Linted(not fails, len(commits), errors, warnings, allowed)


def _commits(
    message: str | None, revisions: str | None, here: Path, repository: Repository | None
) -> list[Commit]:
    """The message as git would record it, and then the commits of the range."""
    commits = []
    if message is not None:
        commits.append(bare_message(as_recorded(message, repository)))
    if revisions is not None:
        if repository is None:
            raise NotFound(f"{here} is not in a git repository")
        commits += read_log(repository, revisions)
    return commits


def _findings(
    commits: list[Commit], dialect: Dialect, policy: Policy, folder: Path | None
) -> list[Finding]:
    """What is wrong with each commit in turn. Ids are checked only in a repository's `folder`."""
    about_ids = check_ids(folder, commits, dialect) if folder else {}
    findings = []
    for position, commit in enumerate(commits):
        about_message = check_message(commit.text.strip(), dialect, policy)
        for finding in [*about_message, *about_ids.get(position, [])]:
            finding.commit = commit.hash
            findings.append(finding)
    return findings


def _print_findings(result: Linted, *, with_warnings: bool, verbose: bool) -> None:
    shown = result.errors + result.warnings if with_warnings else result.errors
    for finding in shown:
        place = f"{finding.commit[:7]}: " if finding.commit else ""
        severity = "warning" if finding.warning else "error"
        warn(f"{place}{severity} [{finding.rule}] {finding.message}")
    if verbose or not result.valid:
        outcome = "accepted" if result.valid else "REJECTED"
        warn(f"{counted(result.messages, 'message')} checked: {outcome}")


def _run(
    invocation: Invocation,
    words: tuple[str, ...],
    message: str | None,
    print_types: bool,
    quiet: bool,
    verbose: bool,
    no_color: bool,
    **options: Any,
) -> None:
    types = list(words)
    if message is None and options["range"] is None and not print_types:
        if not types:
            raise UsageError("Give a FILE, -m TEXT or --range A..B.")
        message = read_text(invocation, types.pop())
    result = lint(message, types=types, folder=invocation.folder or ".", **options)
    invocation.report(result, lambda _: [], ok=result.valid)
    if invocation.as_json:
        return
    if print_types:
        say(result.types)
    else:
        _print_findings(result, with_warnings=not quiet or options["strict"], verbose=verbose)


COMMAND = Command(
    lint,
    help="Check the message of a Conventional Knowledge Commit. TYPES replaces the allowed types.",
    flags={
        # The last word is a path, which need not be UTF-8.
        "words": Argument("[TYPES]... [FILE]", Sequence[str] | os.PathLike),
        "message": Flag("Check this text, and no file.", spelling="-m --message"),
        "range": Flag("Check these commits, and no file.", "A..B"),
        "strict": Flag("Warnings fail too, and so do merge and fixup headers."),
        "force_scope": Flag("Demand a scope."),
        "scopes": Flag(
            "Allow only these scopes.",
            "A,B",
            kind=str,
            default="",
            convert=lambda _, text: comma_list(text),
        ),
        "profiles": Flag("proof, science or both.", "P", "--profile"),
        "print_types": Flag("Print the allowed types.", kind=bool),
        "quiet": Flag("Leave out warnings that do not fail it.", kind=bool),
        "verbose": Flag("Say so when it passes.", kind=bool),
        "no_color": Flag("Accepted; there is no colour.", kind=bool),
    },
    omit=("types", "folder"),
    run=_run,
)
