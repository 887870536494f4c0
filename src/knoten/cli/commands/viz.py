import contextlib
import gc
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from knoten.cli.options import TEXT, history_options, json_option, out_option, scope_options
from knoten.console.invocation import Invocation
from knoten.console.output import deliver
from knoten.console.prose import counted, some
from knoten.console.terminal import warn
from knoten.engine.result import Report
from knoten.errors import KnotenError
from knoten.features.page.viz import page_state, viz

DEFAULT_FILE = "knoten.html"


@dataclass
class _Saved(Report):
    path: str
    nodes: int
    left_out: list[str]


@click.command("viz")
@history_options
@out_option
@click.option("--open", "show", is_flag=True, help="Open it in the browser.")
@click.option(
    "--watch",
    type=click.FloatRange(0.1, 86400),
    is_flag=False,
    flag_value=2,
    metavar="[SECONDS]",
    help="Keep it up to date, looking every 2 seconds.",
)
@click.option("--title", type=TEXT, help="If not the graph's name.")
@click.option("--timeline/--no-timeline", default=True, help="Whether to include the history.")
@click.option("--shape", type=click.Choice(["page", "branded"]), hidden=True, expose_value=False)
@scope_options
@json_option
@click.pass_obj
def command(
    invocation: Invocation, /, out: str | None, show: bool, watch: float | None, **options: Any
) -> None:
    """Write the graph as one offline page, knoten.html."""
    path = out or DEFAULT_FILE

    def write(reload: float | None) -> None:
        page = viz.run(invocation.workspace, reload=reload, **options)
        deliver(page.html, path)
        if path != "-":
            report = {each.name: getattr(page, each.name) for each in fields(Report)}
            saved = _Saved(path, page.nodes, page.left_out, **report)
            invocation.report(saved, _prose)
            sys.stdout.flush()

    if path == "-" and (watch or show):
        raise click.UsageError("--watch and --open need a file.")
    seen = page_state.run(invocation.workspace).stamp if watch else ""
    write(watch)
    if show:
        import webbrowser

        if not webbrowser.open(Path(path).absolute().as_uri()):
            warn(f"no browser was found; open {path} yourself")
    if watch:
        with contextlib.suppress(KeyboardInterrupt):
            _follow(invocation, seen, watch, write)
        write(None)  # or the page would go on reloading wherever it is sent


def _follow(
    invocation: Invocation, seen: str, pause: float, write: Callable[[float], None]
) -> None:
    gc.enable()
    complaint = None
    while True:
        time.sleep(pause)
        try:
            if (stamp := page_state.run(invocation.workspace).stamp) != seen:
                write(pause)
            seen, complaint = stamp, None
        except KnotenError as error:
            if complaint != (complaint := str(error)):
                warn(complaint, error.hint)


def _prose(saved: _Saved) -> Iterator[str]:
    yield f"{saved.path}: {counted(saved.nodes, 'node')}"
    if saved.left_out:
        yield f"Images left out for their size: {some(saved.left_out, 5)}"
