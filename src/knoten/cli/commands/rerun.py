import sys
from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.executing import capture_option, streams
from knoten.cli.options import TEXT, json_option, node_argument, partition_option
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath, some, table
from knoten.console.terminal import warn
from knoten.features.runs.rerun import Replicated, rerun
from knoten.text.markdown import one_line
from knoten.text.values import as_text


@click.command("rerun")
@node_argument()
@click.option("--yes", "-y", is_flag=True, help="Run the command without asking.")
@click.option("--here", is_flag=True, help="Go ahead although the code differs from the record.")
@click.option(
    "--tolerance",
    type=TEXT,
    metavar="N|N%",
    help="How far a result may be off: 0. For some only: 1%, seconds=50%.",
)
@capture_option
@json_option
@partition_option
@click.pass_obj
def command(
    invocation: Invocation, /, yes: bool, capture: list[tuple[str, str]], **options: Any
) -> None:
    """Run a node's repro.cmd again, and file whether its results hold. If not, exit with 1."""

    def confirm(line: str, folder: str) -> bool:
        warn(f"in {folder}", details=[f"  $ {line}"])
        if not yes:
            click.echo("Run it? [y/N] ", nl=False, err=True)
        return yes or sys.stdin.readline().strip().lower() in ("y", "yes")

    result = rerun.run(
        invocation.workspace,
        yes=confirm,
        capture=dict(capture),
        streams=streams(invocation),
        **options,
    )
    invocation.report(result, _prose, ok=result.supports)


def _prose(result: Replicated) -> Iterator[str]:
    yield from table(
        [
            (
                "✓" if each.agrees else "✗",
                each.name,
                *(
                    f"{w} {one_line(as_text(v), 40)}"
                    for w, v in [("was", each.was), ("is", each.now)]
                ),
            )
            for each in result.comparisons
        ],
        "  ",
    )
    if result.unmeasured:
        yield f"  not measured again: {some(result.unmeasured, 10)}"
    yield from aftermath(result)
    partly = f", but for {some(result.unmeasured, 3)}" * bool(result.supports and result.unmeasured)
    verb = "supports" if result.supports else "challenges"
    yield f"{result.node} {verb} {result.original}{partly}"
