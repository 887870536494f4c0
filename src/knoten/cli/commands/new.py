from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import TEXT, dry_run_option, json_option, partition_option
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath, headed
from knoten.daily.new import Scaffolded, new


@click.command("new")
@click.argument("type", type=TEXT)
@click.argument("id", type=TEXT)
@click.option("--status", type=TEXT, help="The default is open.")
@click.option("--title", type=TEXT, help="The claim, in one line.")
@dry_run_option
@json_option
@partition_option
@click.pass_obj
def command(invocation: Invocation, /, **options: Any) -> None:
    """Scaffold a node, with a TODO for each thing that this graph's rules demand."""
    invocation.report(new.run(invocation.workspace, **options), _prose, ok=True)


def _prose(result: Scaffolded) -> Iterator[str]:
    if result.diff is None:
        yield f"+ {result.path}  ({result.type}, {result.node_status})"
    if result.prefilled:
        yield f"  pre-filled for this graph's rules: {', '.join(result.prefilled)}"
    yield from headed("`knoten validate` fails until these are met:", result.unmet)
    yield from aftermath(result)
