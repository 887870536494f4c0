"""Logs of JSON objects, usually one to a line. A config object names a metric and its goal."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from knoten.errors import InvalidInput
from knoten.features.imports.dialects.json_parts.loops import VALUE_KEYS, Cells, read_loops
from knoten.features.imports.dialects.json_parts.objects import is_json, json_objects
from knoten.features.imports.dialects.json_parts.segments import into_segments
from knoten.features.imports.remarks import Fault, Remarks
from knoten.features.imports.segments import Row, Segment
from knoten.features.imports.spreadsheet_numbers import is_ambiguous, read_number
from knoten.features.imports.units import ColumnUnit, quantity
from knoten.model.numbers import UNNAMED_METRIC
from knoten.text.values import Value, as_text, measurement

_RESULTS = ("metrics", "results", "result", "scores", "secondary_metrics", "secondaryMetrics")
_PARAMS = ("params", "config", "hyperparameters", "parameters", "hparams")
_LISTS = ("runs", "results", "experiments", "trials", "iterations", "history")


def read(text: str, expected: Sequence[str]) -> list[Segment] | None:
    if not is_json(text):
        return None
    remarks = Remarks()
    objects = list(json_objects(text, remarks))
    if not objects and remarks.lines[Fault.NOT_JSON]:
        hint = "A log has one whole object on each line."
        raise InvalidInput("this is not JSON", line=min(remarks.lines[Fault.NOT_JSON]), hint=hint)
    if len(objects) == 1:
        objects = _unwrapped(objects[0], text)
    loops = read_loops(objects, remarks)
    segments = sorted(into_segments(loops), key=lambda segment: segment.number)
    if len(loops) == 1 and not segments and objects:
        raise InvalidInput("this JSON holds no runs", hint="A log has one object for each run.")
    for segment in segments:
        units: dict[str, ColumnUnit] = {}
        segment.rows = [Row(line, _cells(run, segment.metric, units)) for line, run in segment.rows]
    if segments:
        segments[0].remarks += remarks.sentences()
    return segments


def _unwrapped(only: Row, text: str) -> list[Row]:
    """The runs that a file's only object holds in an array, below what it declares of them."""
    line, cells = only
    if "nbformat" in cells:
        hint = "Save its table of runs as CSV, and import that."
        raise InvalidInput("this is a Jupyter notebook", hint=hint)
    arrays = {key: runs for key, value in cells.items() if (runs := _objects(value))}
    keys = [key for key in _LISTS if key in arrays or cells.get(key) == []]
    if not keys and len(arrays) == 1 and "status" not in cells:
        keys = list(arrays)
    if not keys:
        return [only]
    runs = arrays.get(keys[0], [])
    lines = _lines_of_array(text, keys[0])
    rows = [Row(next(lines, line), run) for run in runs]
    return [Row(line, {**cells, "type": "config"}), *rows]


def _objects(value: Value) -> list[Cells]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _lines_of_array(text: str, key: str) -> Iterator[int]:
    """The lines on which the objects in the array `key` start."""
    if found := re.search(rf'"{re.escape(key)}"\s*:\s*\[', text):
        above = text.count("\n", 0, found.end())
        yield from (above + row.line for row in json_objects(text[found.end() :], Remarks()))


def _cells(run: Cells, metric: str | None, units: dict[str, ColumnUnit]) -> Cells:
    """A run's cells. Nested results move up, and `metric` takes its declared name."""
    cells: Cells = {}
    for key, value in run.items():
        if key == UNNAMED_METRIC and isinstance(value, dict) and "value" in value:
            name = as_text(value.get("name")) or metric or key
            cells[name] = _number(value["value"], name, units)
        elif key in (*_RESULTS, UNNAMED_METRIC) and isinstance(value, dict):
            new = (name for name in value if name not in cells)
            cells |= {name: _number(value[name], name, units) for name in new}
        elif key in (UNNAMED_METRIC, metric):
            cells[metric or key] = _number(value, metric or key, units)
        elif key in _PARAMS and isinstance(value, dict):
            earlier = cells.get("params")
            cells["params"] = earlier | value if isinstance(earlier, dict) else value
        else:
            cells[key] = value
    if metric and cells.get(metric, metric) == metric:
        holder = next((key for key in VALUE_KEYS if key in cells), None)
        if holder:
            cells[metric] = _number(cells.pop(holder), metric, units)
    return cells


def _number(value: Value, name: str, units: dict[str, ColumnUnit]) -> Value:
    """A result that was written as a string, such as `"0.9"` or `"850ms"`, as its number."""
    if not isinstance(value, str):
        return value
    found = quantity(value.strip())
    if not found or is_ambiguous(found.number, set()):
        return measurement(value)
    unit = units.setdefault(name, ColumnUnit(name))
    number = unit.convert(read_number(found.number, set()), found.unit)
    return value if number is None else number
