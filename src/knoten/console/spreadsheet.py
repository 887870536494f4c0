"""Lines of CSV, in which no text can pass for a formula."""

import csv
import io
from collections.abc import Sequence

from knoten.model.numbers import is_measure
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text


def csv_line(values: Sequence[Value]) -> str:
    line = io.StringIO()
    # What holds the terminator is quoted, which helps a spreadsheet that splits at semicolons.
    csv.writer(line, lineterminator=";").writerow(map(_cell, values))
    return line.getvalue().removesuffix(";")


def _cell(value: Value) -> str:
    text = one_line(as_text(value))
    looks_like_formula = text.startswith(("=", "+", "-", "@")) and not is_measure(value)
    return f"'{text}" if looks_like_formula else text
