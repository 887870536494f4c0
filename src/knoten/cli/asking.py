"""What `match` and `sparql` share."""

from collections.abc import Iterator, Mapping, Sequence

import click

from knoten.cli.options import TEXT, Command, json_option, scope_options
from knoten.console.prose import TITLE_WIDTH, table
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text

ROWS_SHOWN = 200


def asking_options(command: Command) -> Command:
    for add in (
        json_option,
        scope_options,
        click.option("--timeout", type=float, metavar="SECONDS", help="If not 10."),
        click.option(
            "--all", "everything", is_flag=True, help=f"Show more than {ROWS_SHOWN} rows."
        ),
        click.option(
            "--format",
            "style",
            type=click.Choice(["text", "csv"]),
            default="text",
            help="CSV has every row.",
        ),
        click.argument("query", type=TEXT),
    ):
        command = add(command)
    return command


def row_lines(
    columns: Sequence[str], rows: Sequence[Mapping[str, Value]], style: str
) -> Iterator[str]:
    lines: list[Sequence[Value]] = [[*columns], *([row[name] for name in columns] for row in rows)]
    if style == "csv":
        from knoten.console.spreadsheet import csv_line

        yield from map(csv_line, lines)
    else:
        yield from table(
            [[one_line(as_text(cell), TITLE_WIDTH) for cell in line] for line in lines]
        )
        yield from ["No rows."] * (not rows)
