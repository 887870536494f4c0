import os
from collections.abc import Iterator

import click

from knoten.cli.invocation import Invocation
from knoten.cli.options import json_option
from knoten.cli.prose import counted, headed, violation_lines
from knoten.ops.validate import Validation, validate

_SHOWN = 200


@click.command("validate")
@click.option("--staged", is_flag=True, help="Judge what `git commit` would record, as one write.")
@click.option("--all", "everything", is_flag=True, help=f"List more than {_SHOWN} violations.")
@json_option
@click.pass_obj
def command(invocation: Invocation, staged: bool, everything: bool) -> None:
    """Check the graph against its own rules. Warnings do not change the exit code."""
    workspace = invocation.workspace
    result = validate.run(workspace, staged=staged)
    limit = None if everything else _SHOWN
    invocation.report(result, lambda shown: _prose(shown, limit, staged), ok=result.valid)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from knoten.cli.github import annotate

        annotate(result, workspace.root, beside_json=invocation.as_json)


def _prose(result: Validation, limit: int | None, staged: bool) -> Iterator[str]:
    yield from violation_lines(result.violations, limit=limit)
    for file in result.unreadable[:limit]:
        yield f"  ✗ {file.path}:{file.line} is unreadable"
    yield from headed("Warnings:", result.warnings, limit)
    yield from headed("Left to settle by the bad news in this commit:", result.consequences)
    yield from headed("Older violations, which do not block it:", result.older_violations)
    if result.valid:
        verdict = "nothing newly broken" if staged else "all rules pass"
        yield f"✓ {counted(result.nodes, 'node')}, {verdict}"
        return
    counts = [(len(result.violations), "violation"), (len(result.unreadable), "unreadable file")]
    faults = ", ".join(counted(*count) for count in counts if count[0])
    yield f"{faults}: commit REJECTED" if staged else f"{faults} in {counted(result.nodes, 'node')}"
