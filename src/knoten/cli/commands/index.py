from collections.abc import Iterator
from typing import Any

import click

from knoten.cli.options import PAIR, TEXT, grouped, json_option, scope_options, semantic_option
from knoten.console.invocation import Invocation
from knoten.console.prose import TITLE_WIDTH, badge, table
from knoten.console.run_prose import standing
from knoten.console.terminal import warn
from knoten.daily.index import DEFAULT_LIMIT, IndexResult, index
from knoten.text.markdown import one_line


@click.command("index")
@click.option("--query", type=TEXT, help="Only nodes that share a word with this, best first.")
@click.option("--tag", "tags", type=TEXT, multiple=True, help="Only nodes with this tag.")
@click.option("--status", "statuses", type=TEXT, multiple=True, help="Only this status.")
@click.option("--type", "types", type=TEXT, multiple=True, help="Only this type.")
@click.option("--where", type=PAIR, multiple=True, metavar="KEY=VALUE", help="KEY may be dotted.")
@click.option("--since", metavar="DATE", help="Created or updated on this day or later.")
@click.option("--until", metavar="DATE", help="Last created or updated on this day or earlier.")
@click.option("--limit", type=click.IntRange(0), metavar="N", help=f"Rows: {DEFAULT_LIMIT}.")
@click.option("--all", is_flag=True, help="Include superseded nodes.")
@click.option("--ids", is_flag=True, help="Print every matching id and nothing else.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "csv"]),
    default="text",
    help="CSV has every match, with its results as columns.",
)
@scope_options
@json_option
@semantic_option
@click.pass_obj
def command(
    invocation: Invocation,
    /,
    where: list[tuple[str, str]],
    limit: int | None,
    ids: bool,
    style: str,
    **rest: Any,
) -> None:
    """List the graph, one line for each node. Repeat a filter to allow several values."""
    as_csv = style == "csv"
    limit = limit or (None if ids or as_csv else DEFAULT_LIMIT)
    result = index.run(
        invocation.workspace, where=grouped(where), limit=limit, with_results=as_csv, **rest
    )
    invocation.report(result, _ids if ids else _csv if as_csv else _prose)


def _csv(result: IndexResult) -> Iterator[str]:
    from knoten.console.spreadsheet import csv_lines

    if result.note:
        warn(result.note)
    return csv_lines(result)


def _ids(result: IndexResult) -> list[str]:
    if result.note and not result.nodes:
        warn(result.note)
    return [row.id for row in result.nodes]


def _prose(result: IndexResult) -> Iterator[str]:
    yield from table(
        [
            (
                row.id,
                badge(row),
                (f"[{','.join(row.tags)}] " if row.tags else "")
                + one_line(row.title, TITLE_WIDTH)
                + (f"  ({standing(row.run)})" if row.run else ""),
            )
            for row in result.nodes
        ]
    )
    if not result.nodes:
        yield "No node matches."
    if result.note:
        yield result.note
