from typing import Any

import click

from knoten.cli.commands.commit import prose
from knoten.cli.options import TEXT, dry_run_option, json_option, partition_option, semantic_option
from knoten.console.invocation import Invocation
from knoten.daily.idea import idea


@click.command("idea")
@click.argument("text", type=TEXT)
@click.option(
    "--from", "source", type=TEXT, metavar="NODE", multiple=True, help="What prompted it."
)
@dry_run_option
@json_option
@partition_option
@semantic_option
@click.pass_obj
def command(invocation: Invocation, /, **options: Any) -> None:
    """File an open idea in one line, linked to the question and to where it came from."""
    invocation.report(idea.run(invocation.workspace, **options), prose, ok=True)
