import click

from knoten.cli.options import dry_run_option, json_option, node_argument
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath
from knoten.features.overlays.overlay import hide


@click.command("hide")
@node_argument("nodes", nargs=-1, required=True)
@dry_run_option
@json_option
@click.pass_obj
def command(invocation: Invocation, nodes: tuple[str, ...], dry_run: bool) -> None:
    """In an overlay, go on as if these nodes, and the links to them, were not there."""
    invocation.report(
        hide.run(invocation.workspace, nodes, dry_run=dry_run),
        lambda result: [*(f"- {key}" for key in result.nodes if not dry_run), *aftermath(result)],
        ok=True,
    )
