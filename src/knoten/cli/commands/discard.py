from collections.abc import Iterator

import click

from knoten.cli.options import dry_run_option, json_option, node_argument
from knoten.console.invocation import Invocation
from knoten.console.prose import some
from knoten.features.overlays.overlay import Discarded, discard


@click.command("discard")
@node_argument("nodes", nargs=-1, required=True)
@dry_run_option
@json_option
@click.pass_obj
def command(invocation: Invocation, nodes: tuple[str, ...], dry_run: bool) -> None:
    """In an overlay, drop what was done to these nodes, or to graph.yaml."""

    def prose(result: Discarded) -> Iterator[str]:
        yield f"{'Would be' if dry_run else '✓ Now'} as in the parent: {some(result.changed, 10)}"
        if result.remaining:
            yield f"Still changed here: {some(result.remaining, 10)}"

    invocation.report(discard.run(invocation.workspace, nodes, dry_run=dry_run), prose)
