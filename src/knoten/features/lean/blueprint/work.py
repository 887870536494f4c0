"""The work that is left in a blueprint: what is ready, what waits for it, and what lacks a tick."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from knoten.features.lean.blueprint.model import Blueprint, Statement
from knoten.features.lean.blueprint.order import dependency_order

STATE, PROVE = "state", "prove"


class Ready(NamedTuple):
    """A statement on which work can start."""

    statement: Statement
    step: str
    waiting: int
    """How many statements rest on it, at any distance."""
    at_once: int
    """How many of those the step makes ready to work on, or for a proof, leaves with no hole."""


def ranked_work(blueprint: Blueprint) -> list[Ready]:
    """What can be stated or proved now. That on which most rests comes first."""
    waiting = _waiting_counts(blueprint)
    at_once = {STATE: _opened_by_stating(blueprint), PROVE: _completed_by_proving(blueprint)}
    ready = [
        Ready(each, step, waiting[id], at_once[step][id])
        for id, each in blueprint.statements.items()
        if (step := ready_step(each))
    ]
    return sorted(ready, key=lambda work: (-work.waiting, -work.at_once, work.statement.id))


def ready_step(statement: Statement) -> str | None:
    """What can be done on a statement now, if anything: `state` or `prove`."""
    if statement.is_done:
        return None
    if not statement.stated:
        return STATE if statement.can_state else None
    return PROVE if statement.can_prove else None


def _waiting_counts(blueprint: Blueprint) -> dict[str, int]:
    """For each statement, how many others rest on it, at any distance."""
    users: dict[str, list[str]] = {id: [] for id in blueprint.statements}
    for id, uses in blueprint.used_statements().items():
        for used in uses:
            users[used].append(id)
    # A set of statements is the bits of a number, so that each use costs one `|`.
    above: dict[str, int] = {}
    for position, id in enumerate(dependency_order(users).ids):
        above[id] = 1 << position
        for user in users[id]:
            above[id] |= above.get(user, 0)
    return {id: bits.bit_count() - 1 for id, bits in above.items()}


def _opened_by_stating(blueprint: Blueprint) -> Counter[str]:
    """For each statement, how many others could be stated or proved as soon as it is stated."""
    known = blueprint.statements | blueprint.others
    opened: Counter[str] = Counter()
    for each in blueprint.statements.values():
        if each.is_done or (not each.has_proof if each.stated else each.notready):
            continue
        needed = each.uses if each.stated else each.statement_uses
        lacking = [id for id in needed if not known[id].stated]
        if len(lacking) == 1:
            opened.update(lacking)
    return opened


def _completed_by_proving(blueprint: Blueprint) -> Counter[str]:
    """For each statement, how many finished ones rest on no unfinished statement but it."""
    uses = blueprint.used_statements()
    holes: dict[str, list[str]] = {}  # two are enough to know that there are several
    completed: Counter[str] = Counter()
    for id in dependency_order(uses).ids:
        is_done = blueprint.statements[id].is_done
        below = [hole for used in uses[id] for hole in holes.get(used, ())]
        holes[id] = list(dict.fromkeys(below if is_done else [id, *below]))[:2]
        if is_done and len(holes[id]) == 1:
            completed.update(holes[id])
    return completed


def beneath(start: str, uses: Callable[[str], Iterable[str]]) -> Iterator[tuple[str, str]]:
    """All that a statement rests on, the nearest first, each with a statement that uses it."""
    seen, queue = {start}, [start]
    for user in queue:
        for used in uses(user):
            if used not in seen:
                seen.add(used)
                queue.append(used)
                yield used, user


def forgotten_ticks(blueprint: Blueprint) -> Iterator[tuple[Statement, str]]:
    """The statements that other ticks show to be further than their own, each with the reason."""
    needed_by: dict[str, list[str]] = defaultdict(list)
    for each in blueprint.statements.values():
        in_lean = each.statement_uses if each.stated else ()
        for used in each.uses if each.proved else in_lean:
            needed_by[used].append(each.id)
    for each in blueprint.statements.values():
        if each.proved and not each.stated:
            yield each, "its proof is ticked, and its statement is not"
        elif each.mathlibok and not each.proved and not each.is_definition:
            yield each, "it is in Mathlib, and has no ticked proof"
        elif not each.stated and each.id in needed_by:
            yield each, f"it has no tick, though {needed_by[each.id][0]} has one and uses it"
        elif each.stated and not each.is_done and not each.has_proof:
            yield each, "it is stated, and has no proof that could be ticked"
