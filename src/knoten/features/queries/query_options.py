"""The flags that `match` and `sparql` share, and how both print their rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from knoten.console.command import Argument, Flag, Spec
from knoten.console.flags import show_all, text_or_stdin
from knoten.console.prose import TITLE_WIDTH, table
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text

ROWS_SHOWN = 200

QUERY_FLAGS: Mapping[str, Spec] = {
    "query": Argument(convert=text_or_stdin),
    "format": Flag("CSV has every row.", choices=("text", "csv"), default="text"),
    "everything": show_all(f"Show more than {ROWS_SHOWN} rows."),
    "timeout": Flag("Stop the query after this long. The default is 10.", "SECONDS"),
}


def row_lines(
    columns: Sequence[str], rows: Sequence[Mapping[str, Value]], format: str
) -> Iterator[str]:
    """The rows under their column names, as CSV or as a table."""
    lines: list[Sequence[Value]] = [list(columns)]
    lines += [[row[name] for name in columns] for row in rows]
    if format == "csv":
        from knoten.console.spreadsheet import csv_line

        yield from map(csv_line, lines)
        return
    yield from table([[one_line(as_text(cell), TITLE_WIDTH) for cell in line] for line in lines])
    if not rows:
        yield "No rows."
