"""The values tried for each parameter, and what runs that changed it alone say of them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable

from knoten.analysis.loops.runs import Run
from knoten.features.runs.lessons.answer import Attempt, Parameter
from knoten.features.runs.lessons.history import History, Move
from knoten.text.settings import identity, magnitude, name_key
from knoten.text.values import Value


def parameters(history: History) -> list[Parameter]:
    """Each parameter that varied, those that mattered most first."""
    ranked = sorted(history.moves.values(), key=lambda own: _weight(history, own), reverse=True)
    found = [each for moves in ranked if (each := parameter(history, moves))]
    for each in found:
        _add_related(each, history)
    return found


def inherited_parameters(history: History) -> list[Parameter]:
    """The parameters of the series that this one continues, but for those that it varied itself."""
    origin = history.origin.series if history.origin else None
    found = [
        each
        for other in history.related
        if other.name == origin
        for each in parameters(other)
        if name_key(each.name) not in history.moves
    ]
    for each in found:
        _add_related(each, history)
    return found


def _add_related(found: Parameter, history: History) -> None:
    """Corrects a parameter by what related series tried."""
    key, own = name_key(found.name), set(map(identity, found.values))
    tried = [(other, other.moves[key]) for other in history.related if key in other.moves]
    values = ordered(
        value for _, moves in tried for move in moves for value in (move.old, move.new)
    )
    found.values_elsewhere = [value for value in values if identity(value) not in own] or None
    if is_passed_elsewhere(found):
        found.edge = None
    if found.matters is False:
        found.matters = any(_matters(other, moves) for other, moves in tried)


def is_passed_elsewhere(found: Parameter) -> bool:
    """Whether a related series tried a value past the edge at which the best one lies."""
    elsewhere = found.values_elsewhere or []
    every = ordered([*found.values, *elsewhere])
    return bool(found.edge) and any(edge_of(value, every) == found.edge for value in elsewhere)


def parameter(history: History, moves: list[Move]) -> Parameter | None:
    """What the changes to one parameter add up to. None if it never varied."""
    values = ordered(value for move in moves for value in (move.old, move.new))
    if len(values) < 2 and all(history.facts[move.run.id].is_trial for move in moves):
        return None
    tries = [_attempt(history, move) for move in moves]
    is_judged = any(each.within_noise is not None for each in tries)
    together = _sum_of_small_keeps(history, moves)
    has_effects = history.goal is not None and any(each.effect is not None for each in tries)
    best = _best(history, moves) if has_effects else None
    is_idle = any(
        move.run.changes_nothing and identity(move.new) == identity(best) for move in moves
    )
    return Parameter(
        name=moves[-1].name,
        values=values,
        tries=tries,
        start=moves[0].old,
        best=best,
        edge=None if is_idle else edge_of(best, values),
        matters=_matters(history, moves) if is_judged else None,
        together=together,
    )


def moves_of(history: History, found: Parameter) -> list[Move]:
    return history.moves[name_key(found.name)]


def ordered(values: Iterable[Value]) -> list[Value]:
    """The distinct values: numbers by size, and then the others as they came."""
    distinct: dict[Hashable, Value] = {}
    for value in values:
        if value is not None:
            distinct.setdefault(identity(value), value)
    sizes = sorted(key for key in distinct if isinstance(key, int | float))
    words = [key for key in distinct if isinstance(key, str)]
    return [distinct[key] for key in (*sizes, *words)]


def edge_of(best: Value, values: list[Value]) -> str | None:
    """Whether a number is the `lowest` or the `highest` of several that were tried."""
    sizes = [size for size in map(magnitude, values) if size is not None]
    if len(sizes) < 2 or magnitude(best) not in (sizes[0], sizes[-1]):
        return None
    return "lowest" if magnitude(best) == sizes[0] else "highest"


def _attempt(history: History, move: Move) -> Attempt:
    run = move.run
    effect = history.effect(run) if move.is_alone else None
    within_noise = None if effect is None else run.within_noise
    with_others = None if move.is_alone else True
    return Attempt(
        run.id, run.step, run.status, effect, within_noise, move.new, move.old, with_others
    )


def _matters(history: History, moves: list[Move]) -> bool:
    return bool(_sum_of_small_keeps(history, moves) or _clear_effects(history, moves))


def _best(history: History, moves: list[Move]) -> Value:
    """The value that the record has, unless the move to it was clearly for the worse.

    Effects cannot be compared directly, as each is relative to the value that its run started from.
    Nor do statuses tell: after `rejudge`, a keep may have built on a discard.
    """
    line = history.line
    near = [move for move in moves if move.run.built_on in line]
    near.sort(key=lambda move: (-line[move.run.built_on or ""], move.run.id in line))
    best = held = (near or moves)[0].old
    for move in near:
        if move.old is not None and identity(move.old) != identity(held):
            best = held = move.old  # a keep that was not read as a change of it has moved it
        if move.run.id in line:
            held = move.new
            if not move.is_alone or history.gain(move.run) >= 0 or move.run.within_noise:
                best = held
    return best


def _kept_alone(history: History, moves: list[Move]) -> list[Run]:
    alone = (move.run for move in moves if move.is_alone)
    return [run for run in alone if run.status == history.outcome.kept and not run.changes_nothing]


def _sum_of_small_keeps(history: History, moves: list[Move]) -> float | None:
    """What a parameter's keeps changed in all, if only that sum shows them to be more than luck."""
    keeps, noise = _kept_alone(history, moves), history.noise
    if noise is None or len(keeps) < 2 or not all(keep.within_noise for keep in keeps):
        return None
    gain = sum(map(history.gain, keeps))
    if gain <= 0 or noise.covers(gain, noise.error()):
        return None
    return math.fsum(history.effect(keep) or 0 for keep in keeps)


def _clear_effects(history: History, moves: list[Move]) -> list[float]:
    """The sizes of the effects that are not within noise. Tries of one move are averaged."""
    tries: dict[Hashable, list[Run]] = {}
    for move in moves:
        if move.is_alone and history.effect(move.run) is not None and not move.run.changes_nothing:
            tries.setdefault((identity(move.old), identity(move.new)), []).append(move.run)
    sizes = []
    for runs in tries.values():
        mean = math.fsum(history.effect(run) or 0 for run in runs) / len(runs)
        is_noise = runs[0].within_noise
        if history.noise and len(runs) > 1:
            count = sum(history.measurements(run.id) for run in runs)
            base_count = history.measurements(runs[0].built_on or runs[0].id)
            is_noise = history.noise.covers(mean, history.noise.error(count, base_count))
        if not is_noise:
            sizes.append(abs(mean))
    return sizes


def _weight(history: History, moves: list[Move]) -> tuple[float, ...]:
    """What a parameter's keeps clearly gained, its largest clear effect, then the same for all."""
    keeps = _kept_alone(history, moves)
    gained = sum(max(history.gain(keep), 0) for keep in keeps)
    clearly_gained = sum(max(history.gain(keep), 0) for keep in keeps if not keep.within_noise)
    if _sum_of_small_keeps(history, moves):
        clearly_gained = gained
    effects = [abs(history.effect(move.run) or 0) for move in moves if move.is_alone]
    largest_clear = max(_clear_effects(history, moves), default=0)
    return clearly_gained, largest_clear, gained, max(effects, default=0), len(moves)
