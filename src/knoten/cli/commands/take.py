from collections.abc import Iterator

import click

from knoten.cli.options import json_option, node_argument
from knoten.console.invocation import Invocation
from knoten.features.team.take import DEFAULT_SPAN, Taken, take


@click.command("take")
@node_argument()
@click.option("--for", "span", default=DEFAULT_SPAN, metavar="SPAN", help="Such as 90m or 2d: 12h.")
@click.option("--release", is_flag=True, help="Give it back.")
@json_option
@click.pass_obj
def command(invocation: Invocation, node: str, span: str, release: bool) -> None:
    """Mark open work as yours (KNOTEN_ACTOR, else git's user). With a remote, this syncs."""
    invocation.report(take.run(invocation.workspace, node, span=span, release=release), _prose)


def _prose(result: Taken) -> Iterator[str]:
    state = f"held by {result.held_by} until {result.until}" if result.held_by else "free"
    yield f"✓ {result.node} is {state}"
    if result.held_by and not result.remote:
        yield "There is no remote, so only this folder knows."
    elif result.held_by:
        yield f"Everyone who syncs with {result.remote} sees it."
