from typing import Any

import click

from knoten.cli.options import TEXT, history_options, json_option, out_option, scope_options
from knoten.console.invocation import Invocation
from knoten.console.output import deliver
from knoten.console.prose import counted
from knoten.features.exports.export import ALL_FORMATS, export


@click.command("export")
@history_options
@click.option("--format", type=click.Choice(ALL_FORMATS), required=True, help="What to write.")
@click.option("--around", type=TEXT, metavar="ID", help="Only this node and those near it.")
@click.option("--hops", type=click.IntRange(0), metavar="N", help="How many links away: 1.")
@out_option
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, out: str | None, **options: Any) -> None:
    """Print the nodes and links for another tool."""
    result = export.run(invocation.workspace, **options)
    to_file = out not in (None, "-")
    if to_file or not invocation.as_json:
        deliver(result.text, out)
    told = f"{out}: {counted(result.nodes, 'node')}, {counted(result.links, 'link')}"
    invocation.report(result, lambda _: [told] * to_file)
