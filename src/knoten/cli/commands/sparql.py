from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.asking import ROWS_SHOWN, asking_options, row_lines
from knoten.cli.options import read_text
from knoten.console.invocation import Invocation
from knoten.features.queries.sparql import SparqlResult, sparql


@click.command("sparql")
@asking_options
@click.pass_obj
def command(
    invocation: Invocation, /, query: str, style: str, everything: bool, **options: Any
) -> None:
    """Ask in SPARQL 1.1: SELECT, ASK or CONSTRUCT; - is stdin. It needs the extra rdf."""
    text = read_text(invocation, query) if query == "-" else query
    result = sparql.run(invocation.workspace, text or "", **options)
    limit = None if everything or style == "csv" else ROWS_SHOWN
    invocation.report(result, lambda found: _prose(found, style, limit))


def _prose(result: SparqlResult, style: str, limit: int | None) -> Iterator[str]:
    if "triples" in result.answer:
        yield from result.answer["triples"].split("\n")[:-1]
    elif "boolean" in result.answer:
        yield str(result.answer["boolean"]).lower()
    else:
        rows = result.rows
        yield from row_lines(result.answer["head"]["vars"], rows[:limit], style)
        if limit and len(rows) > limit:
            yield f"… and {len(rows) - limit} more; --all lists them"
