"""One JSON object to a line. One of type `config` names the metric, and opens a segment."""

from __future__ import annotations

import json
import re
from collections.abc import Collection

from knoten.errors import InvalidInput
from knoten.features.imports.dialects.log import REMARKS, Row, Segment, add_row, direction
from knoten.text.files import unix_lines
from knoten.text.values import Value, as_text, measurement


def read(text: str, expected: Collection[str]) -> list[Segment] | None:
    numbered = enumerate(map(str.strip, unix_lines(text).split("\n")), 1)
    lines = [
        (line, source) for line, source in numbered if source and not source.startswith(REMARKS)
    ]
    if re.match(r"\s*\[\s*\{", text):
        raise InvalidInput("this is one JSON array", hint="Write one object on each line.")
    if not (lines and lines[0][1].startswith("{")):
        return None
    segments: dict[int, Segment] = {}
    declared = Segment(0)
    for line, source in lines:
        entry = _object(source, line)
        if entry.pop("type", None) == "config":
            metric = as_text(entry.get("metricName") or entry.get("metric_name")) or None
            goal = direction(entry.get("bestDirection") or entry.get("direction"), line)
            declared = Segment(max(segments, default=-1) + 1, metric, goal)
        else:
            add_row(segments, declared, Row(line, _cells(entry, declared.metric)))
    return list(segments.values())


def _object(source: str, line: int) -> dict[str, Value]:
    try:
        entry = json.loads(source)
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", error)
        hint = "A log has one whole object on each line."
        raise InvalidInput(f"this is not JSON: {problem}", line=line, hint=hint) from None
    if not isinstance(entry, dict):
        raise InvalidInput("this is not a JSON object", line=line)
    return entry


def _cells(entry: dict[str, Value], metric: str | None) -> dict[str, Value]:
    cells: dict[str, Value] = {}
    for key, value in entry.items():
        if key == "metrics" and isinstance(value, dict):
            cells |= {name: _number(each) for name, each in value.items() if name not in cells}
        elif key == "metric":
            cells[metric or key] = _number(value)
        else:
            cells[key] = value
    return cells


def _number(value: Value) -> Value:
    return measurement(value) if isinstance(value, str) else value
