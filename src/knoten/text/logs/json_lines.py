"""One JSON object to a line. One of type `config` names the metric, and opens a segment."""

from __future__ import annotations

import json
from collections.abc import Collection

from knoten.errors import InvalidInput
from knoten.text.files import unix_lines
from knoten.text.logs.log import Row, Segment, add_row, direction
from knoten.text.values import Value, as_text


def read(text: str, expected: Collection[str]) -> list[Segment] | None:
    if not text.lstrip().startswith("{"):
        return None
    segments: dict[int, Segment] = {}
    declared = Segment(0)
    for line, source in enumerate(unix_lines(text).split("\n"), 1):
        if not source.strip():
            continue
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
            cells |= {name: each for name, each in value.items() if name not in cells}
        else:
            cells[metric if metric and key == "metric" else key] = value
    return cells
