"""Ranking the parameters of a sweep, in which several change at once.

The runs are ranked by their metric, so that one that diverged counts no more than the next worst.
They are then grouped by a parameter: by its value, or into a few ranges if it has many numbers.
Its *importance* is the share of the ranks' variance that lies between the groups, less what chance
would put there. Groups need no trend, so this sees an optimum in mid-range, and categories too.
Once a parameter stands out, its part is taken away before the others are judged.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from knoten.features.runs.lessons.answer import CrashZone, Parameter
from knoten.features.runs.lessons.chance import is_beyond_chance
from knoten.features.runs.lessons.history import History
from knoten.features.runs.lessons.parameters import edge_of, is_passed_elsewhere, moves_of, ordered
from knoten.model.numbers import score
from knoten.text.settings import identity, magnitude
from knoten.text.values import Value

_FEWEST_RUNS, _RUNS_PER_PARAMETER = 12, 4
_FEWEST_RANGES, _MOST_RANGES = 3, 8
_RUNS_PER_VALUE = 3
"""The values of a grid stay apart if each has so many runs."""
_EDGE = 0.1
"""The share of the distinct values, at either end, that counts as the edge."""
_RARELY = 0.005
"""How often chance may gather the crashes at one given end of a range."""


class _Column(NamedTuple):
    """One parameter over all measured runs."""

    parameter: Parameter
    values: list[Value]
    groups: list[list[int]]
    """The places of the runs that have the same value, or one in the same range."""


def is_sweep(history: History) -> bool:
    """Whether most runs are trials, or change several parameters and nothing else."""
    count = 0
    for run in history.runs:
        facts = history.facts[run.id]
        changes_only_values = not (facts.edit and facts.edit.changes_more)
        if facts.is_trial or (changes_only_values and len(history.moves_of(run)) > 1):
            count += 1
    return count * 2 > len(history.runs)


def runs_needed(history: History, parameters: list[Parameter]) -> int | None:
    """How many measured runs it takes to rank so many parameters, if there are fewer."""
    needed = max(_FEWEST_RUNS, _RUNS_PER_PARAMETER * len(parameters))
    return needed if parameters and len(history.measured) < needed else None


def ranked(history: History, parameters: list[Parameter]) -> list[Parameter]:
    """The parameters by importance, each with that and its best value filled in."""
    scores = [score(run.value or 0, history.goal or "max") for run in history.measured]
    left = _centred_ranks(scores)
    whole = _squares(left)
    waiting = [_column(history, parameter) for parameter in parameters]
    while waiting and whole:
        for column in waiting:
            _judge(column, left, whole, scores)
        clear = [column for column in waiting if column.parameter.matters]
        if not clear:
            break
        leader = max(clear, key=lambda column: column.parameter.importance or 0)
        waiting = [column for column in waiting if column is not leader]
        left = _without(leader, left)
    return sorted(parameters, key=lambda each: (not each.matters, -(each.importance or 0)))


def crash_zones(history: History, parameters: list[Parameter]) -> list[CrashZone]:
    """The ends of ranges that hold every crash, where most runs crash, and not by chance."""
    return [zone for parameter in parameters for zone in _crash_zones(history, parameter)]


def _crash_zones(history: History, parameter: Parameter) -> Iterator[CrashZone]:
    held = _held(history, parameter)
    sizes = {key: size for key, value in held.items() if (size := magnitude(value)) is not None}
    crashes = [run.id for run in history.runs if run.status == history.outcome.crashed]
    if not crashes or any(key not in sizes for key in crashes):
        return
    count, by_size = len(crashes), sorted(crashes, key=sizes.__getitem__)
    ends = (
        ("highest", by_size[0], sum(size >= sizes[by_size[0]] for size in sizes.values())),
        ("lowest", by_size[-1], sum(size <= sizes[by_size[-1]] for size in sizes.values())),
    )
    for edge, first, inside in ends:
        chance = math.comb(inside, count) / math.comb(len(sizes), count)
        if inside <= 2 * count and chance < _RARELY:
            yield CrashZone(parameter.name, edge, held[first], inside, count)


def _centred_ranks(scores: list[float]) -> list[float]:
    """Each score's rank less the mean rank. Equal scores share theirs."""
    order = sorted(scores)
    return [(bisect_left(order, x) + bisect_right(order, x) - len(order)) / 2 for x in scores]


def _held(history: History, parameter: Parameter) -> dict[str | None, Value]:
    """The value that a parameter had in each run."""
    moved = {move.run.id: move.new for move in moves_of(history, parameter)}
    held: dict[str | None, Value] = {}
    for run in history.runs:
        inherited = held.get(run.built_on, parameter.start)
        held[run.id] = moved.get(run.id, None if history.facts[run.id].is_trial else inherited)
    return held


def _column(history: History, parameter: Parameter) -> _Column:
    held = _held(history, parameter)
    values = [held[run.id] for run in history.measured]
    return _Column(parameter, values, _groups(values))


def _groups(values: list[Value]) -> list[list[int]]:
    """The places of equal values. Many different numbers are cut into ranges of equal counts."""
    keys = list(map(identity, values))
    sizes = sorted(key for key in keys if isinstance(key, int | float))
    ranges = min(max(round(math.sqrt(len(values) / 2)), _FEWEST_RANGES), _MOST_RANGES)
    has_many = len(set(sizes)) > min(max(ranges, len(values) // _RUNS_PER_VALUE), _MOST_RANGES)
    groups: dict[Hashable, list[int]] = {}
    for place, key in enumerate(keys):
        if has_many and isinstance(key, int | float):
            middle = (bisect_left(sizes, key) + bisect_right(sizes, key)) / 2
            groups.setdefault(int(middle * ranges / len(sizes)), []).append(place)
        else:
            groups.setdefault(key, []).append(place)
    return list(groups.values())


def _judge(column: _Column, left: list[float], whole: float, scores: list[float]) -> None:
    """Fills in a parameter from what is `left` of the ranks, whose squares summed to `whole`."""
    parameter, count, degrees = column.parameter, len(left), len(column.groups) - 1
    total, within = _squares(left), _squares(_without(column, left))
    parameter.importance, parameter.matters = 0, False
    if total and 0 < degrees < count - 1:
        by_chance = within * degrees / (count - 1 - degrees)
        parameter.importance = round(max(total - within - by_chance, 0) / whole, 3)
        parameter.matters = is_beyond_chance((count - 1) * (1 - within / total), degrees)
    top = max(column.groups, key=lambda group: _mean(left, group))
    parameter.best = column.values[max(top, key=scores.__getitem__)]
    parameter.edge = _edge(parameter)
    if is_passed_elsewhere(parameter):
        parameter.edge = None


def _edge(parameter: Parameter) -> str | None:
    """The end of the range near which the best value lies, if it lies near one."""
    numbers = ordered(value for value in parameter.values if magnitude(value) is not None)
    margin = math.ceil(len(numbers) * _EDGE)
    for end in (numbers[:margin], numbers[::-1][:margin]):
        if identity(parameter.best) in map(identity, end):
            return edge_of(end[0], numbers)
    return None


def _without(column: _Column, ranks: list[float]) -> list[float]:
    """The ranks, each less the mean of its group."""
    left = list(ranks)
    for group in column.groups:
        mean = _mean(ranks, group)
        for place in group:
            left[place] -= mean
    return left


def _mean(ranks: list[float], group: list[int]) -> float:
    return sum(ranks[place] for place in group) / len(group)


def _squares(ranks: list[float]) -> float:
    """The sum of squares, without the residue that would pass for variance in a perfect fit."""
    return round(sum(rank * rank for rank in ranks), 6)
