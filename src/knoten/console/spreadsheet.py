"""The index as CSV, in which no text can pass for a formula."""

import csv
import io
from collections.abc import Iterator, Sequence

from knoten.daily.index import IndexResult
from knoten.model.numbers import is_measure
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text

_OF_NODES = ("id", "type", "status", "title", "tags", "in_question", "retracted", "challenged")
_OF_RUNS = ("series", "step", "commit", "built_on", "difference", "keeps_since")


def csv_lines(result: IndexResult) -> Iterator[str]:
    of_runs = _OF_RUNS if any(row.run for row in result.nodes) else ()
    own = [*_OF_NODES, *of_runs]
    names = dict.fromkeys(name for row in result.nodes for name in row.results or {})
    yield csv_line([*own, *(f"results.{name}" if name in own else name for name in names)])
    for row in result.nodes:
        cells = vars(row) | {"tags": ", ".join(row.tags)}
        yield csv_line(
            [
                *(cells[key] for key in _OF_NODES),
                *(getattr(row.run, key, None) for key in of_runs),
                *map((row.results or {}).get, names),
            ]
        )


def csv_line(values: Sequence[Value]) -> str:
    line = io.StringIO()
    # What holds the terminator is quoted, which helps a spreadsheet that splits at semicolons.
    csv.writer(line, lineterminator=";").writerow(map(_cell, values))
    return line.getvalue().removesuffix(";")


def _cell(value: Value) -> str:
    text = one_line(as_text(value))
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and not is_measure(value) else text
