"""The `knoten-mcp` command."""

import functools
import gc

import click

from knoten.cli.main import run
from knoten.engine.workspace import Workspace
from knoten.errors import needing


@click.command("knoten-mcp")
@click.option("--compact", is_flag=True, help="Offer the tool `request` alone.")
@click.option("--read-only", is_flag=True, help="Refuse every write.")
@click.option("--semantic/--no-semantic", default=None, help="Search by meaning too.")
def command(compact: bool, read_only: bool, semantic: bool | None) -> None:
    """Offer the graph that KNOTEN_GRAPH names to an MCP client, over standard input and output."""
    with needing("mcp"):
        from knoten.serve.mcp import mcp_server, primed_instructions, serve_stdio
    from knoten.serve.tools import Toolbox

    gc.enable()
    open_workspace = functools.cache(lambda: Workspace(semantic=semantic))
    toolbox = Toolbox(compact=compact, read_only=read_only)
    instructions = None if compact else primed_instructions(open_workspace, toolbox)
    serve_stdio(mcp_server(open_workspace, toolbox, instructions))


def run_mcp() -> None:
    run(command)
