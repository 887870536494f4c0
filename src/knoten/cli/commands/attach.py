from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import dry_run_option, json_option, node_argument
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath
from knoten.daily.attach import Attachments, attach


@click.command("attach")
@node_argument()
@click.argument("files", type=click.Path(readable=False), nargs=-1, required=True)
@dry_run_option
@json_option
@click.pass_obj
def command(invocation: Invocation, /, **options: Any) -> None:
    """Copy scripts, plots or notebooks into a node. Images are shown in its body."""
    invocation.report(attach.run(invocation.workspace, **options), prose, ok=True)


def prose(result: Attachments) -> Iterator[str]:
    if result.diff is None:
        yield f"{result.node} carries {', '.join(result.attachments) or 'no files'}"
    yield from aftermath(result)
