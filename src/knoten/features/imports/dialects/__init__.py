"""The dialects in which loops write their experiment logs, one to a file.

To add one, write `NAME.py` in this folder and put `"NAME",` into `DIALECTS`. The file needs one
function, which gives None for a text in another dialect:

    from knoten.features.imports.segments import Row, Segment

    def read(text: str, expected: Sequence[str]) -> list[Segment] | None:
        if not text.startswith("my log"):
            return None
        cells = {"description": "Baseline", "status": "keep", "loss": 0.9}
        return [Segment(0, rows=[Row(2, cells)])]

`text` is the whole file. `expected` has the names of columns that the user gave, if any, the
title's first; only a dialect that must find its header needs them. Leave out a line that cannot be
read, and name it with `Remarks`. For a fault of the whole text, raise `InvalidInput`.

A `Segment` becomes one series. It holds a number (0, unless the log starts over, when the next
becomes the series `NAME.1`), the `metric` and `goal` if the log declares them, and its rows.

A `Row` becomes one run. It holds its line in the file, from 1, and its cells by column:

| column        | what it holds                                                     |
|---------------|-------------------------------------------------------------------|
| `description` | the title, if it has one                                          |
| `status`      | the log's word, such as keep, discard or crash, if it has one     |
| `commit`      | the hash of the code, as text                                     |
| `timestamp`   | an ISO date, or the seconds or milliseconds since 1970            |
| `diff`        | the run's edit, as a unified diff                                 |
| `params`      | its parameters, as a mapping                                      |
| any other     | a result if it is an `int` or a `float`, else kept under `logged` |

Give the cells these names, whatever the log calls them. Call a counter of rows `run` or
`iteration`; those and `confidence` are never results. A column called `metric` is the metric.

The folder `meaning` works out the rest for all dialects: the statuses, the metric and its goal.
`json_lines.py` is a model.
"""

import importlib
from collections.abc import Sequence

from knoten.features.imports.dialects import table
from knoten.features.imports.segments import Segment, plain_lines

# They are tried in this order. A text that none of them takes is read as a table.
DIALECTS = [
    "json_lines",
]


def read_log(text: str, expected: Sequence[str]) -> list[Segment]:
    """The segments of a log that have rows, in the order of their numbers."""
    segments = _all_segments(plain_lines(text), expected)
    return sorted((each for each in segments if each.rows), key=lambda each: each.number)


def _all_segments(text: str, expected: Sequence[str]) -> list[Segment]:
    for name in DIALECTS:
        dialect = importlib.import_module(f"{__name__}.{name}")
        segments: list[Segment] | None = dialect.read(text, expected)
        if segments is not None:
            return segments
    return table.read(text, expected)
