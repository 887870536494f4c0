"""Logs with one JSON object to a line. One of type `config` names a metric and opens a segment."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from knoten.errors import InvalidInput
from knoten.features.imports.segments import COMMENT_MARKS, Row, Segment, add_row, read_goal
from knoten.text.files import unix_lines
from knoten.text.values import Value, as_text, measurement


def read(text: str, expected: Sequence[str]) -> list[Segment] | None:
    numbered = enumerate(map(str.strip, unix_lines(text).split("\n")), 1)
    lines = [
        (line, source)
        for line, source in numbered
        if source and not source.startswith(COMMENT_MARKS)
    ]
    if re.match(r"\s*\[\s*\{", text):
        raise InvalidInput("this is one JSON array", hint="Write one object on each line.")
    if not (lines and lines[0][1].startswith("{")):
        return None
    segments: dict[int, Segment] = {}
    declared = Segment(0)
    for line, source in lines:
        record = _object(source, line)
        if record.pop("type", None) == "config":
            metric = as_text(record.get("metricName") or record.get("metric_name")) or None
            goal = read_goal(record.get("bestDirection") or record.get("direction"), line)
            declared = Segment(max(segments, default=-1) + 1, metric, goal)
        else:
            add_row(segments, declared, Row(line, _cells(record, declared.metric)))
    return list(segments.values())


def _object(source: str, line: int) -> dict[str, Value]:
    """The JSON object on a line."""
    try:
        record = json.loads(source)
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", error)
        hint = "A log has one whole object on each line."
        raise InvalidInput(f"this is not JSON: {problem}", line=line, hint=hint) from None
    if not isinstance(record, dict):
        raise InvalidInput("this is not a JSON object", line=line)
    return record


def _cells(record: dict[str, Value], metric: str | None) -> dict[str, Value]:
    """An object's cells. Those under `metrics` move up, and `metric` takes its declared name."""
    cells: dict[str, Value] = {}
    for key, value in record.items():
        if key == "metrics" and isinstance(value, dict):
            cells |= {name: _number(cell) for name, cell in value.items() if name not in cells}
        elif key == "metric":
            cells[metric or key] = _number(value)
        else:
            cells[key] = value
    return cells


def _number(value: Value) -> Value:
    return measurement(value) if isinstance(value, str) else value
