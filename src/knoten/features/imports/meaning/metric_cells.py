"""Cells in the metric's column that are no results: words, and numbers that stand for none."""

from __future__ import annotations

import re

from knoten.features.imports.meaning.entries import Entry, Reading, on_lines
from knoten.features.imports.meaning.names import kind_of
from knoten.model.numbers import Goal

_TELLS_OF_A_STOP = re.compile(
    r"(?i)\b(abort|crash|diverg|cancel|(killed|stopped|interrupted|timed? ?out|oom|nan)\b)"
)


def rename_column(reading: Reading, column: str, name: str) -> None:
    for entry in reading.entries:
        for cells in (entry.results, entry.others):
            if column != name and column in cells:
                cells[name] = cells.pop(column)


def name_words(reading: Reading, metric: str) -> None:
    """Remarks on the rows that have text where the metric should be."""
    lines = [
        entry.line
        for entry in reading.entries
        if isinstance(entry.others.get(metric), str) and entry.decision != "crashed"
    ]
    if lines:
        reading.remarks.append(f"{on_lines(lines)}: {metric} is no number, so there is no result")


def drop_minus_ones(reading: Reading, metric: str) -> None:
    """Among results that are otherwise positive, -1 is how a script says that it failed."""
    if {value for value in reading.values(metric) if value <= 0} != {-1}:
        return
    failed = [e for e in reading.entries if e.number(metric) == -1 and e.decision != "kept"]
    if failed and failed[0].key is None and len(failed) < len(reading.values(metric)):
        for entry in failed:
            entry.others[metric] = entry.results.pop(metric)
        lines = on_lines([entry.line for entry in failed])
        reading.remarks.append(f"{lines}: {metric} is -1, which is taken for a run that failed")


def drop_false_zeros(reading: Reading, metric: str, goal: Goal | None) -> None:
    """Moves the zeros of each run that was stopped early from its results to its other cells."""
    values = reading.values(metric)
    measured = [value for value in values if value]
    if any(entry.key for entry in reading.entries) or not measured or len(measured) == len(values):
        return
    zeros = _Zeros(reading.entries, metric, goal, measured)
    stopped = [entry for entry in reading.entries if zeros.stands_for_none(entry)]
    for entry in stopped:
        for name in [name for name, value in entry.results.items() if value == 0]:
            entry.others[name] = entry.results.pop(name)
    if stopped:
        lines = on_lines([entry.line for entry in stopped])
        reading.remarks.append(f"{lines}: {metric} is 0, which is taken for a run that was stopped")


class _Zeros:
    """The evidence on whether a zero in one metric is a true score."""

    def __init__(
        self, entries: list[Entry], metric: str, goal: Goal | None, measured: list[float]
    ) -> None:
        self._metric = metric
        self._would_win = goal == "min" and min(measured) > 0
        self._would_win |= goal == "max" and max(measured) < 0
        sizes = list(map(abs, measured))
        is_count = all(value == int(value) for value in measured)
        self._lies_far_off = not is_count and min(sizes) > max(sizes) / 4
        keeps = [entry.number(metric) for entry in entries if entry.decision == "kept"]
        keeps = [value for value in keeps if value is not None]
        self._was_reached = bool(keeps) and keeps[-1] == 0
        self._costs = {
            name
            for entry in entries
            for name, value in entry.results.items()
            if value and name != metric and kind_of(name) == "cost"
        }

    def stands_for_none(self, entry: Entry) -> bool:
        if entry.number(self._metric) != 0:
            return False
        cost_nothing = any(entry.results.get(name) == 0 for name in self._costs)
        if entry.decision == "kept":  # and yet a worse run was kept after it
            return self._would_win and self._lies_far_off and not self._was_reached
        if cost_nothing or self._was_reached:
            return cost_nothing
        was_passed_over = entry.decision == "discarded" or self._lies_far_off
        return (self._would_win and was_passed_over) or bool(_TELLS_OF_A_STOP.search(entry.title))
