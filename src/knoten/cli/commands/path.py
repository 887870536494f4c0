from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import json_option, node_argument, scope_options
from knoten.console.invocation import Invocation
from knoten.daily.path import Route, path


@click.command("path")
@node_argument("a")
@node_argument("b")
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, a: str, b: str, **scope: Any) -> None:
    """The shortest chain of links from A to B. A link followed backwards is marked ←."""
    invocation.report(path.run(invocation.workspace, a, b, **scope), _prose)


def _prose(route: Route) -> Iterator[str]:
    for hop in route.path or []:
        yield f"  {hop.via} {hop.node}" if hop.via else hop.node
    if route.note:
        yield route.note
