import os
from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import TEXT, as_of_option, json_option
from knoten.console.invocation import Invocation
from knoten.console.prose import counted, headed, violation_lines
from knoten.daily.validate import Validation, validate
from knoten.engine.workspace import Workspace
from knoten.errors import storage_errors

_SHOWN = 200


@click.command("validate")
@click.option("--staged", is_flag=True, help="Judge what `git commit` would record, as one write.")
@click.option(
    "--against",
    type=TEXT,
    metavar="REV",
    help="Judge the change since REV as one write, and protect the record.",
)
@click.option("--commit-msg", metavar="FILE", help="The same for the commit that has this message.")
@click.option("--all", "everything", is_flag=True, help=f"List more than {_SHOWN} violations.")
@as_of_option
@json_option
@click.pass_obj
def command(
    invocation: Invocation, /, commit_msg: str | None, everything: bool, **options: Any
) -> None:
    """Check the graph against its own rules. Warnings do not change the exit code."""
    workspace = invocation.workspace
    message = None
    if commit_msg is not None:
        with storage_errors(), open(commit_msg, encoding="utf-8", errors="replace") as file:
            message = file.read()  # in whichever encoding, since only a trailer's presence counts
    result = validate.run(workspace, commit_message=message, **options)
    if result.valid and (options["staged"] or message is not None) and _checks_all(workspace):
        options["staged"], message = False, None
        result = validate.run(workspace)
    if message is not None and result.valid and not invocation.as_json:
        return  # the pre-commit hook has said it all
    limit, staged = None if everything else _SHOWN, options["staged"] or message is not None
    invocation.report(result, lambda shown: _prose(shown, limit, staged), ok=result.valid)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from knoten.daily.github import annotate

        annotate(result, workspace.root, beside_json=invocation.as_json)


def _checks_all(workspace: Workspace) -> bool:
    """Under `pre-commit run --all-files` nothing need be staged, so the whole graph is meant."""
    from knoten.store.git.hooks import is_manual_framework_run

    return is_manual_framework_run() and workspace.place.has_files


def _prose(result: Validation, limit: int | None, staged: bool) -> Iterator[str]:
    yield from violation_lines(result.violations, limit=limit)
    for file in result.unreadable[:limit]:
        yield f"  ✗ {file.path}:{file.line} is unreadable"
    yield from headed("Warnings:", result.warnings, limit)
    if result.amended:
        yield "Changes to the record that a reason or a merge accounts for; `knoten log` has them:"
    for found in (result.amended or [])[:limit]:
        yield f"  {found.node}  [{found.rule}] {found.subject}".rstrip()
    yield from headed("Left to settle by the bad news in this change:", result.consequences)
    yield from headed("Older violations, which do not block it:", result.older_violations)
    if result.valid:
        verdict = "all rules pass" if result.consequences is None else "nothing newly broken"
        yield result.hint or f"✓ {counted(result.nodes, 'node')}, {verdict}"
        return
    yield from result.hint.split("\n") if result.hint else ()
    counts = [(len(result.violations), "violation"), (len(result.unreadable), "unreadable file")]
    faults = ", ".join(counted(*count) for count in counts if count[0])
    yield f"{faults}: commit REJECTED" if staged else f"{faults} in {counted(result.nodes, 'node')}"
