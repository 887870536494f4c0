"""Tells the config lines of a JSON log from its runs, and both from notes and the like."""

from __future__ import annotations

import re
from collections.abc import Sequence

from knoten.features.imports.dialects.json_parts.segments import Loop
from knoten.features.imports.remarks import Fault, Remarks
from knoten.features.imports.segments import Row, read_goal, take_segment_number
from knoten.model.numbers import UNNAMED_METRIC
from knoten.text.values import Value, as_text, is_number, leaves

Cells = dict[str, Value]

_TYPE_KEYS = ("type", "_type", "event", "kind")
_CONFIG = re.compile(r"config(uration)?|init|header|meta(data)?|setup|session(_start)?")
_RUN = re.compile(r"(run|experiment|trial|iteration)(_?(result|end))?|result|baseline")
_NO_RUN = re.compile(r"(.*[_-])?(note|hook|summary|comment|start(ed)?|stop|pause|resume|plan)s?")
# These are compared without case and underscores.
_METRIC_KEYS = ("metricname", "primarymetric", "primarymetricname", "targetmetric", "metric")
_GOAL_KEYS = ("bestdirection", "direction", "metricdirection")
_OUTCOME_KEYS = {"status", "decision", "verdict", "outcome", "kept", "metric", "metrics"}
VALUE_KEYS = ("metric_value", "metricValue", "primary_metric", "value")


def read_loops(objects: Sequence[Row], remarks: Remarks) -> list[Loop]:
    """The config lines with their runs. The first stands for what comes before any such line."""
    loops = [Loop()]
    has_outcomes = any(_has_outcome(cells) for _, cells in objects if not _is_config(cells))
    for line, cells in objects:
        if _is_config(cells):
            loops.append(_declared(cells, line))
        elif _is_run(cells, has_outcomes):
            cells.pop("type", None)
            loops[-1].runs.append((take_segment_number(cells), Row(line, cells)))
        else:
            remarks.add(Fault.NO_RUN, line)
    return loops


def _type(cells: Cells) -> str:
    return next((as_text(cells[key]).lower() for key in _TYPE_KEYS if key in cells), "")


def _has_outcome(cells: Cells) -> bool:
    return not _OUTCOME_KEYS.isdisjoint(map(str.lower, cells))


def _is_config(cells: Cells) -> bool:
    """Whether an object has that type, or names a metric and a direction and measures nothing."""
    if _type(cells) == "config":
        return True
    if "status" in cells or "commit" in cells or any(is_number(cells.get(k)) for k in VALUE_KEYS):
        return bool(_CONFIG.fullmatch(_type(cells)) and _metric_name(_settings(cells)))
    settings = _settings(cells)
    if not _metric_name(settings) or is_number(cells.get(UNNAMED_METRIC)):
        return False
    return bool(_CONFIG.fullmatch(_type(cells))) or any(key in settings for key in _GOAL_KEYS)


def _is_run(cells: Cells, others_have_outcomes: bool) -> bool:
    kind = _type(cells)
    if _RUN.fullmatch(kind):
        return True
    if _NO_RUN.fullmatch(kind) or _CONFIG.fullmatch(kind):
        return False
    if _has_outcome(cells):
        return True
    if kind and others_have_outcomes:
        return False
    return any(is_number(leaf) for path, leaf in leaves(cells) if path[0] != "timestamp")


def _settings(cells: Cells) -> Cells:
    """A config's keys without case and underscores, with those of a nested config or metric."""
    settings = {key.lower().replace("_", ""): value for key, value in cells.items()}
    for key in ("config", *_METRIC_KEYS):
        if isinstance(inner := settings.get(key), dict):
            nested = {name.lower().replace("_", ""): value for name, value in inner.items()}
            settings = nested | settings | {key: nested.get("name")}
    return settings


def _metric_name(settings: Cells) -> str | None:
    names = (settings.get(key) for key in _METRIC_KEYS)
    return next((name for name in names if name and isinstance(name, str)), None)


def _declared(cells: Cells, line: int) -> Loop:
    settings = _settings(cells)
    word = next(filter(None, map(settings.get, _GOAL_KEYS)), None)
    # `goal` may also be a sentence on what the loop is for.
    if not word and re.fullmatch(r"m(in|ax)(imi[sz]e)?", as_text(settings.get("goal"))):
        word = settings["goal"]
    for key, yes, no in (("lowerisbetter", "min", "max"), ("higherisbetter", "max", "min")):
        if not word and isinstance(settings.get(key), bool):
            word = yes if settings[key] else no
    return Loop(_metric_name(settings), read_goal(word, line), take_segment_number(cells))
