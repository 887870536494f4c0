import gc
import os
import secrets
import socket

import click

from knoten.cli.options import semantic_option
from knoten.console.invocation import Invocation
from knoten.engine.workspace import USUAL_QUERY_SECONDS
from knoten.errors import StorageError, needing
from knoten.features.page.viz import page_state
from knoten.serve.access import Access


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8642,
    metavar="N",
    help="If not 8642; 0 is any.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Beyond loopback, reads need the token too.",
)
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="Another name that it may be called by.",
)
@click.option("--write", is_flag=True, help="Let those who have the token write.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=USUAL_QUERY_SECONDS,
    metavar="SECONDS",
    help="The longest query, if not 10.",
)
@semantic_option
@click.pass_obj
def command(
    invocation: Invocation,
    port: int,
    host: str,
    names: tuple[str, ...],
    write: bool,
    timeout: float,
) -> None:
    """Offer the page, the operations, SPARQL and MCP over HTTP. It needs the extra serve.

    The bearer token is KNOTEN_TOKEN, or else a new one, which it prints.
    """
    with needing("serve"):
        import uvicorn

        from knoten.serve.http import application
    workspace, given = invocation.workspace, os.environ.get("KNOTEN_TOKEN", "").strip()
    workspace.longest_query = timeout
    page_state.run(workspace)
    access = Access(host, given or secrets.token_urlsafe(24), write, names)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise StorageError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    click.echo(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
    if not given and (write or not access.is_loopback):
        click.echo(f"token: {access.token}")
    gc.enable()
    settings = uvicorn.Config(
        application(workspace, access), log_level="warning", proxy_headers=False, ws="none"
    )
    uvicorn.Server(settings).run([listener])
