from collections.abc import Iterator

import click

from knoten.cli.options import dry_run_option, json_option
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath, some
from knoten.features.overlays.promote import Promoted, promote


@click.command("promote")
@dry_run_option
@json_option
@click.pass_obj
def command(invocation: Invocation, dry_run: bool) -> None:
    """Offer this overlay's changes to its parent, as one write through the parent's gate."""
    invocation.report(promote.run(invocation.workspace, dry_run=dry_run), _prose, ok=True)


def _prose(result: Promoted) -> Iterator[str]:
    if not result.changed:
        yield "Nothing to promote."
    elif result.diff is None:
        yield f"✓ Promoted to {result.parent}: {some(result.changed, 10)}"
    yield from aftermath(result)
