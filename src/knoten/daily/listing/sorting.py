"""The order of `index --sort`."""

from __future__ import annotations

from typing import NamedTuple

from knoten.daily.listing.columns import RESULTS, all_runs, as_number, column
from knoten.errors import InvalidInput
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import Value, as_text, is_missing

_DESCENDS = {"asc": False, "desc": True, "min": False, "max": True}


class Sorted(NamedTuple):
    """Nodes in the order of one name's values."""

    ids: list[str]
    name: str
    values: dict[str, Value]
    note: str | None


def sorted_by(snapshot: Snapshot, ids: list[str], sort: str) -> Sorted:
    """Sorts by `NAME[:asc|desc]`: numbers, then texts, then nodes without it. Ties stay put."""
    name, descends = _name_and_direction(snapshot, sort)
    values, _, note = column(snapshot, name)
    present = {key: values[key] for key in ids if not is_missing(values.get(key))}
    numbers = {key: n for key, value in present.items() if (n := as_number(value)) is not None}
    texts = {key: as_text(value) for key, value in present.items() if key not in numbers}
    by_number = sorted(numbers, key=numbers.__getitem__, reverse=descends)
    if _goal(snapshot, name.removeprefix(RESULTS)):  # what a crash had measured is not the best
        crashed = set(snapshot.ids(Filter(statuses=[snapshot.config.words.outcome.crashed])))
        by_number.sort(key=crashed.__contains__)
    ordered = [
        *by_number,
        *sorted(texts, key=texts.__getitem__, reverse=descends),
        *(key for key in ids if key not in present),
    ]
    return Sorted(ordered, name, values, note)


def _name_and_direction(snapshot: Snapshot, sort: str) -> tuple[str, bool]:
    name, colon, direction = map(str.strip, sort.rpartition(":"))
    descends = _DESCENDS.get(direction.lower()) if colon else None
    if descends is None:
        name = sort.strip()
        descends = _goal(snapshot, name.removeprefix(RESULTS)) == "max"
    if not name:
        hint = "Write NAME, NAME:asc or NAME:desc."
        raise InvalidInput(f"'{sort}' names nothing to sort by", hint=hint)
    return name, descends


def _goal(snapshot: Snapshot, metric: str) -> str | None:
    """A metric's goal as the graph declares it, or else as a run has it."""
    goals = (run.goal for run in all_runs(snapshot) if run.metric == metric and run.goal)
    return snapshot.config.metrics.get(metric) or next(goals, None)
