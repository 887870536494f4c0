import json
from typing import Any

import click

from knoten.cli.options import history_options, json_option, out_option, scope_options
from knoten.console.invocation import Invocation
from knoten.console.output import deliver
from knoten.console.terminal import warn_of
from knoten.features.claims.build import build


@click.command("build")
@history_options
@out_option
@click.option("-t", "--timeline", is_flag=True, help="Add the state after each commit.")
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, out: str | None, timeline: bool, **scope: Any) -> None:
    """Print the graph as claimgraph.json."""
    result = build.run(invocation.workspace, timeline=timeline, **scope)
    invocation.exit_code = int(bool(result.unreadable))
    if out:
        deliver(json.dumps(result.to_json(), indent=2, ensure_ascii=False) + "\n", out)
    else:
        invocation.print_json(result.to_json())
    invocation.name_unreadable(result.unreadable)
    warn_of(result.warnings)
