import json
from typing import Any

import click

from knoten.cli.invocation import Invocation
from knoten.cli.options import history_options, json_option, scope_options
from knoten.cli.terminal import warn_of
from knoten.ops.build import build
from knoten.ops.operation import storage_errors


@click.command("build")
@history_options
@click.option("-o", "--out", type=click.Path(readable=False), metavar="FILE", help="Write it here.")
@click.option("-t", "--timeline", is_flag=True, help="Add the state after each commit.")
@scope_options
@json_option
@click.pass_obj
def command(invocation: Invocation, /, out: str | None, timeline: bool, **scope: Any) -> None:
    """Print the graph as claimgraph.json."""
    result = build.run(invocation.workspace, timeline=timeline, **scope)
    invocation.exit_code = int(bool(result.unreadable))
    if out:
        with storage_errors(), open(out, "w", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(result.to_json(), indent=2, ensure_ascii=False) + "\n")
    else:
        invocation.print_json(result.to_json())
    invocation.name_unreadable(result.unreadable)
    warn_of(result.warnings)
