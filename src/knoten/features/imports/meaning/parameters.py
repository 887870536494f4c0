"""Telling parameters from results where a table mixes them, and making titles of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from knoten.console.prose import some
from knoten.features.imports.meaning.entries import Entry, Reading
from knoten.features.imports.meaning.names import kind_of
from knoten.model.numbers import is_measure
from knoten.text.files import without_controls
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_number

_IN_A_TITLE, _NAMES_SHOWN = 5, 8
_LONGEST_VALUE = 40  # characters


def parameters_among(rows: Sequence[Mapping[str, Value]], *, by_content: bool) -> set[str]:
    """The columns that hold what was chosen for a run, and not what came of it.

    With `by_content` these also count: words, and numbers that repeat or are as round as people
    choose them. The last column that could be the metric never does.
    """
    columns: dict[str, list[Value]] = {}
    for row in rows:
        for name, cell in row.items():
            columns.setdefault(name, []).append(cell)
    found = {name for name in columns if kind_of(name) == "parameter"}
    if not by_content:
        return found
    numeric = [name for name, cells in columns.items() if any(map(is_number, cells))]
    words = [name for name in columns if name not in numeric and kind_of(name) != "bookkeeping"]
    found.update(name for name in words if all(map(_is_short, columns[name])))
    found.update(name for name in numeric if kind_of(name) == "other" and _is_chosen(columns[name]))
    found.update(name for name in numeric if kind_of(name) == "other" and _is_limit(name))
    measures = [name for name in numeric if kind_of(name) in ("objective", "score", "other")]
    if measures and found.issuperset(measures):
        found.remove(measures[-1])
    return found


def _is_limit(name: str) -> bool:
    """Whether it is named like `min_split` or `train.n_est`."""
    return bool(re.search(r"(?:^|\.)(?:min|max|n|num)_[a-z]{3}", name))


def _is_short(cell: Value) -> bool:
    return len(as_text(cell)) <= _LONGEST_VALUE


def _is_chosen(cells: list[Value]) -> bool:
    numbers = [cell for cell in cells if is_measure(cell)]
    is_round = all(number == float(f"{number:.2g}") or _is_setting(number) for number in numbers)
    return is_round or 2 * len(set(numbers)) <= len(numbers)


def _is_setting(number: float) -> bool:
    """Whether it is a size such as 128 or 768."""
    return number % 32 == 0


def settle_parameters(reading: Reading, metric: str | None) -> None:
    """Moves the cells that are parameters, and makes the titles that are missing."""
    names = [name for name in reading.parameters if name != metric]
    for entry in reading.entries:
        for name in names:
            value = entry.results.pop(name, entry.others.pop(name, None))
            if value is not None:
                entry.params[name] = value
    if names:
        reading.inferred.append(f"the parameters are {some(names, _NAMES_SHOWN)}")
    if _make_titles(reading.entries):
        reading.inferred.append("runs without a title are named by the parameters that vary")


def _make_titles(entries: Sequence[Entry]) -> bool:
    """Gives each entry without a title one of the parameters that vary. Says if it made any."""
    spellings: dict[str, set[str]] = {}
    for entry in entries:
        for name, value in entry.params.items():
            spellings.setdefault(name, set()).add(as_text(value))
    varying = [name for name in spellings if len(spellings[name]) > 1] or list(spellings)
    for entry in entries:
        if not entry.title:
            entry.made_title = _title(entry.params, varying)
    return any(entry.made_title for entry in entries)


def _title(params: Mapping[str, Value], names: Iterable[str]) -> str:
    parts = [f"{name}={_brief(params[name])}" for name in names if name in params]
    more = ", …" if len(parts) > _IN_A_TITLE else ""
    return one_line(without_controls(", ".join(parts[:_IN_A_TITLE]) + more))


def _brief(value: Value) -> str:
    return f"{value:.4g}" if isinstance(value, float) else one_line(as_text(value), _LONGEST_VALUE)
