"""What leanblueprint derives from the ticks: each statement's states and colours."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from knoten.features.lean.blueprint.model import DEFINITION, Blueprint, Statement
from knoten.features.lean.blueprint.outline import Block

_COLOURS = {
    "mathlib": "darkgreen",
    "stated": "green",
    "can_state": "blue",
    "not_ready": "#FFAA33",
    "fully_proved": "#1CAC78",
    "proved": "#9CEC8B",
    "can_prove": "#A3D6FF",
    "defined": "#B0ECA3",
}


def derive_states(
    blueprint: Blueprint, blocks: Mapping[str, Block], own_colours: Mapping[str, str]
) -> None:
    """Fills in the states and colours. `blocks` has the source of all that has an id."""
    known = blueprint.statements | blueprint.others
    unfinished = _unfinished(blueprint, blocks)
    colours = _COLOURS | dict(own_colours)
    for each in (*blueprint.statements.values(), *blueprint.unlabelled):
        each.can_state = not each.notready and all(known[id].stated for id in each.statement_uses)
        each.can_prove = each.has_proof and all(known[id].stated for id in each.uses)
        each.fully_proved = bool(each.id) and each.id not in unfinished
        each.border = colours.get(_border(each), "")
        each.fill = colours.get(_fill(each), "")


def _unfinished(blueprint: Blueprint, blocks: Mapping[str, Block]) -> set[str]:
    """The statements that lack a proof or rest on one that does, as far as their graph shows."""
    statements = blueprint.statements

    def counts_as_proved(id: str, part: int) -> bool:
        # leanblueprint goes through the parts in order, and knows nothing yet of a later one.
        is_known = id in statements and blocks[id].part <= part
        return blocks[id].within == DEFINITION or (is_known and statements[id].proved)

    users: dict[str, list[str]] = defaultdict(list)
    waiting = []
    for id, statement in statements.items():
        part = blocks[id].part
        if not all(counts_as_proved(needed, part) for needed in (id, *statement.uses)):
            waiting.append(id)
        for used in statement.uses:
            if blocks[used].part == part:
                users[used].append(id)
    found = set(waiting)
    while waiting:
        more = set(users[waiting.pop()]) - found
        found |= more
        waiting += more
    return found


def _border(statement: Statement) -> str:
    return _first_true(
        mathlib=statement.mathlibok,
        stated=statement.stated,
        can_state=statement.can_state,
        not_ready=statement.notready,
    )


def _fill(statement: Statement) -> str:
    if statement.kind == DEFINITION:
        return _first_true(defined=statement.stated, can_prove=statement.can_state)
    return _first_true(
        fully_proved=statement.fully_proved,
        proved=statement.proved,
        can_prove=statement.can_prove and (statement.stated or statement.can_state),
    )


def _first_true(**states: bool) -> str:
    return next((name for name, holds in states.items() if holds), "")
