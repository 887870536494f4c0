from typing import Any

import click

from knoten.cli.commands.attach import prose
from knoten.cli.options import TEXT, dry_run_option, json_option, node_argument
from knoten.console.invocation import Invocation
from knoten.daily.attach import detach


@click.command("detach")
@node_argument()
@click.argument("file", type=TEXT)
@dry_run_option
@json_option
@click.pass_obj
def command(invocation: Invocation, /, **options: Any) -> None:
    """Remove an attachment: the file, its entry, and its image in the body."""
    invocation.report(detach.run(invocation.workspace, **options), prose, ok=True)
