from typing import Any

import click

from knoten.cli.asking import ROWS_SHOWN, asking_options, row_lines
from knoten.cli.options import read_text
from knoten.console.invocation import Invocation
from knoten.console.terminal import warn, warn_of
from knoten.features.queries.match import DEFAULT_LIMIT, match


@click.command("match")
@asking_options
@click.pass_obj
def command(
    invocation: Invocation, /, query: str, style: str, everything: bool, **options: Any
) -> None:
    """Ask with a pattern: MATCH (a:finding)-->(b) WHERE ... RETURN a.id, b.status; - is stdin."""
    text = read_text(invocation, query) if query == "-" else query
    limit = (
        None
        if everything or style == "csv"
        else DEFAULT_LIMIT
        if invocation.as_json
        else ROWS_SHOWN
    )
    result = match.run(invocation.workspace, text or "", limit=limit, **options)
    invocation.report(result, lambda found: row_lines(found.columns, found.rows, style))
    warn_of(result.warnings)
    if result.truncated:
        warn(f"there are more than {limit:,} rows; --all lists them")
