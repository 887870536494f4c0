from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import history_options, json_option, node_argument, scope_options
from knoten.console.invocation import Invocation
from knoten.console.prose import badge, counted, route, table
from knoten.console.run_prose import standing
from knoten.daily.affected import Affected, affected

_ROWS = 50


@click.command("affected")
@node_argument()
@history_options
@click.option("--all", "everything", is_flag=True, help=f"List more than the nearest {_ROWS}.")
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, node: str, everything: bool, **scope: Any) -> None:
    """What would be in question if NODE were retracted, nearest first, each with its route."""
    limit = None if everything or invocation.as_json else _ROWS
    invocation.report(affected.run(invocation.workspace, node, limit=limit, **scope), _prose)


def _prose(result: Affected) -> Iterator[str]:
    nodes = counted(result.total, "node")
    if not result.total:
        yield f"Nothing that stands rests on {result.id}."
    elif result.retracted:
        yield f"{result.id} is retracted, which puts {nodes} in question:"
    elif result.fallen:
        yield f"{result.id} is dead already. A retraction would reach {nodes}:"
    else:
        yield f"If {result.id} were retracted, {nodes} would be in question:"
    rows = [
        (row.id, badge(row), route(row.route, row.relations), standing(row.run) if row.run else "")
        for row in result.affected
    ]
    yield from table(rows, "  ")
    if more := result.total - len(rows):
        yield f"  … and {more} more; --all lists them"
    yield from filter(None, [result.note])
