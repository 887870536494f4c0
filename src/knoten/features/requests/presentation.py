"""khive's options for how the results of a request look: `presentation` and `format`."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from knoten.errors import InvalidInput, suggest
from knoten.features.entities.rows import Json

Presentation = Literal["verbose", "human", "agent"]
Format = Literal["json", "auto", "table"]
OPTIONS = {"presentation": get_args(Presentation), "format": get_args(Format)}

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SHORT_ID = 8
_ID_KEY = re.compile(r"id|.*(?<!full)_id|via|via_edge|merged_into")
_USERS_DATA = ("properties", "metadata", "payload", "changeset")
_UNITS = (("d", 86400), ("h", 3600), ("m", 60), ("s", 1))


@dataclass
class Look:
    """A presentation and a format. Wrong ones are refused at once, before any call has run."""

    presentation: Presentation = "verbose"
    format: Format = "json"

    def __post_init__(self) -> None:
        for name, legal in OPTIONS.items():
            given = getattr(self, name)
            if given not in legal:
                raise InvalidInput(f"there is no {name} {given!r}", hint=suggest(str(given), legal))

    def applied(self, envelope: Json, now: datetime) -> Json:
        """The envelope with its results in this look. A chain's `$prev` has seen them whole."""
        return envelope | {"results": [self._entry(entry, now) for entry in envelope["results"]]}

    def _entry(self, entry: Json, now: datetime) -> Json:
        if "result" not in entry:
            return entry
        result, tool = entry["result"], entry["tool"]
        is_khive_verb = "." not in tool
        if self.presentation == "agent" and is_khive_verb and tool != "get":
            result = _shortened(result, now)
        if self.format != "json":
            result = _with_tables(result, fewest_rows=1 if self.format == "table" else 2)
        return entry | {"result": result}


def _shortened(result: Any, now: datetime) -> Any:
    """A result with short ids and relative times. A page keeps its keys, even empty ones."""
    brief = _brief(result, "", now)
    is_page = isinstance(result, dict) and ("has_more" in result or "next_after" in result)
    return result | brief if is_page else brief


def _brief(value: Any, key: str, now: datetime) -> Any:
    if key in _USERS_DATA:
        return value
    if isinstance(value, list):
        return [_brief(item, key, now) for item in value]
    if isinstance(value, dict):
        filled = {name: item for name, item in value.items() if item not in (None, [], {})}
        return {name: _brief(item, name, now) for name, item in filled.items()}
    if isinstance(value, str) and _ID_KEY.fullmatch(key) and _UUID.fullmatch(value):
        return value[:_SHORT_ID]
    if isinstance(value, str) and key.endswith("ed_at"):
        return _how_long_ago(value, now)
    return value


def _how_long_ago(time: str, now: datetime) -> str:
    """Such as `3h ago`. Text that is no time in the past stays as it is."""
    try:
        seconds = (now - datetime.fromisoformat(time)).total_seconds()
    except (ValueError, TypeError):
        return time
    if seconds < 0:
        return time
    spans = (f"{int(seconds // length)}{unit} ago" for unit, length in _UNITS if seconds >= length)
    return next(spans, "just now")


def _with_tables(result: Any, fewest_rows: int) -> Any:
    """A result with a markdown table for each list of records: itself, or one of its values."""

    def tabled(value: Any) -> Any:
        is_long_enough = isinstance(value, list) and len(value) >= fewest_rows
        if is_long_enough and all(isinstance(row, dict) and row for row in value):
            return _table(value)
        return value

    if isinstance(result, dict):
        return {key: tabled(value) for key, value in result.items()}
    return tabled(result)


def _table(records: list[Json]) -> str:
    columns = list(dict.fromkeys(key for record in records for key in record))
    lines: list[list[Any]] = [columns, ["---"] * len(columns)]
    lines += [[record.get(column) for column in columns] for record in records]
    return "\n".join(_table_line(cells) for cells in lines)


def _table_line(values: list[Any]) -> str:
    return f"| {' | '.join(map(_cell, values))} |"


def _cell(value: object) -> str:
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return " ".join(text.split()).replace("\\", "\\\\").replace("|", "\\|")
