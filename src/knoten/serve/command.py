"""The command `knoten serve`."""

import gc
import os
import secrets
import socket
from collections.abc import Sequence

import click

from knoten.console.command import Command, Flag
from knoten.console.flags import SEMANTIC
from knoten.console.invocation import Invocation
from knoten.engine.workspace import USUAL_QUERY_SECONDS
from knoten.errors import StorageError, needing
from knoten.features.page.viz import page_state
from knoten.serve.access import Access

_GRACE_SECONDS = 10  # with no limit, one open connection keeps a stopped server alive


def _run(
    invocation: Invocation,
    port: int,
    host: str,
    names: tuple[str, ...],
    write: bool,
    timeout: float,
) -> None:
    with needing("serve"):
        import uvicorn

        from knoten.serve.http import application
    workspace = invocation.workspace
    workspace.longest_query = timeout
    page_state.run(workspace)  # so that a graph which cannot be read fails before any request
    given_token = os.environ.get("KNOTEN_TOKEN", "").strip()
    access = Access(host, given_token or secrets.token_urlsafe(24), write, names)
    listener = _listen(host, port)
    url_host = f"[{host}]" if listener.family == socket.AF_INET6 else host
    click.echo(f"http://{url_host}:{listener.getsockname()[1]}/")
    if not given_token and (write or not access.is_loopback):
        click.echo(f"token: {access.token}")
    gc.enable()
    settings = uvicorn.Config(
        application(workspace, access),
        log_level="warning",
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    uvicorn.Server(settings).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise StorageError(f"cannot listen on {host}:{port}: {error.strerror}") from None


COMMAND = Command(
    None,
    help="""Offer the page, the operations, SPARQL and MCP over HTTP. It needs the extra serve.

    The bearer token is KNOTEN_TOKEN, or else a new one, which it prints.
    """,
    flags={
        "port": Flag(
            "The default is 8642. 0 takes any free port.",
            "N",
            kind=int,
            default=8642,
            at_least=0,
            at_most=65535,
        ),
        "host": Flag(
            "The address to listen on. If others can reach it, reads need the token too.",
            "ADDRESS",
            default="127.0.0.1",
        ),
        "names": Flag(
            "Another host name that requests may use.", "NAME", "--allow-host", Sequence[str]
        ),
        "write": Flag("Let those who have the token write.", kind=bool),
        "timeout": Flag(
            "Stop a query after this long. The default is 10.",
            "SECONDS",
            kind=float,
            default=USUAL_QUERY_SECONDS,
            above=0,
        ),
        "semantic": SEMANTIC,
    },
    run=_run,
    has_json=False,
)
