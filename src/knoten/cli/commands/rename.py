from collections.abc import Iterator

import click

from knoten.cli.options import TEXT, dry_run_option, json_option, node_argument
from knoten.console.invocation import Invocation
from knoten.console.prose import aftermath, some
from knoten.daily.rename import Renamed, rename


@click.command("rename")
@node_argument("old")
@click.argument("new", type=TEXT)
@dry_run_option
@json_option
@click.pass_obj
def command(invocation: Invocation, old: str, new: str, dry_run: bool) -> None:
    """Give a node another id, and mend every link. The old id keeps leading to it."""
    invocation.report(rename.run(invocation.workspace, old, new, dry_run=dry_run), _prose, ok=True)


def _prose(result: Renamed) -> Iterator[str]:
    if result.diff is None:
        yield f"~ {result.former} → {result.path}"
    if result.mended:
        yield f"  mended: {some(result.mended, 20)}"
    yield from aftermath(result)
