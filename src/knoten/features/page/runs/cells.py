"""Parameters and results as the cells of a table."""

from __future__ import annotations

import sys
import zlib
from typing import Any

from knoten.analysis.loops.runs import Run
from knoten.daily.listing.columns import PARAMS, RESULTS, as_number
from knoten.features.runs.comparing import flattened
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.markdown import one_line
from knoten.text.settings import is_seed, name_key
from knoten.text.values import Value, as_text, is_missing

Cell = float | str | tuple[str, float] | None
"""A number, a text, or a text such as 524K with the number that it is sorted by."""

_WIDTH = 80
_LARGEST_EXACT = 2**53  # in JavaScript


def cell(value: Value) -> Cell:
    if value is None:
        return None
    number, text = as_number(value), _shortened(as_text(value))
    if number is None or number != number:
        return text
    if isinstance(value, str) or abs(number) > _LARGEST_EXACT:
        return text, max(-sys.float_info.max, min(number, sys.float_info.max))
    return number


def _shortened(text: str) -> str:
    """A long text is cut, and gets a checksum, so that two that differ never look the same."""
    if len(text) <= _WIDTH:
        return text
    return f"{one_line(text, _WIDTH)} #{zlib.crc32(ascii(text).encode()):x}"


def columns(snapshot: Snapshot, members: list[Run]) -> list[dict[str, Any]]:
    """The results and the parameters of a series, each under the name that `index --sort` takes.

    A column lists the `rows` that have a value, as places in `members`, and their `cells`.
    """
    rows = {run.id: row for row, run in enumerate(members)}
    found: dict[tuple[str, str], dict[str, Any]] = {}

    def add(prefix: str, key: str, name: str, run_id: str, value: Value) -> None:
        if not is_missing(value):
            new = {"name": prefix + name, "label": name, "rows": [], "cells": []}
            column = found.setdefault((prefix, key), new)
            column["rows"].append(rows[run_id])
            column["cells"].append(cell(value))

    for node in snapshot.nodes(Filter(ids=list(rows))):
        for name, value in flattened(node.results).items():
            add(RESULTS, name, name, node.id, value)
    for run in members:
        for name, value in (run.params or {}).items():
            add(PARAMS, name_key(name), name, run.id, value)
    goals = {run.metric: run.goal for run in members if run.metric} | snapshot.config.metrics
    for (prefix, key), column in found.items():
        if prefix == PARAMS:
            column |= {"key": key, "isSeed": is_seed(column["label"])}
        else:
            column["goal"] = goals.get(key)
    return list(found.values())
