"""Discards of one parameter that deserve a lesson, and the command that files it."""

from __future__ import annotations

import itertools
import shlex

from knoten.features.runs.lessons.answer import Parameter, Pile
from knoten.features.runs.lessons.history import History, Move
from knoten.features.runs.lessons.parameters import edge_of, moves_of
from knoten.model.names import slug
from knoten.text.settings import identity
from knoten.text.values import as_text

SMALLEST_PILE = 4
_SLUG_LENGTH = 40
_VERBS: dict[str | None, str] = {"lowest": "Raising", "highest": "Lowering"}
"""By the edge at which the best value lies. The discards say nothing of the other side."""


def piles(history: History, parameters: list[Parameter]) -> list[Pile]:
    """The parameters with enough discards that no claim cites, the largest pile first."""
    discarded = [(each, discards(history, each, moves_of(history, each))) for each in parameters]
    cited = history.cited([run for _, runs in discarded for run in runs])
    uncited = [(each, [run for run in runs if run not in cited]) for each, runs in discarded]
    found = [
        Pile(each.name, runs, _command(history, each))
        for each, runs in uncited
        if len(runs) >= SMALLEST_PILE
    ]
    return sorted(found, key=lambda pile: len(pile.runs), reverse=True)


def discards(history: History, parameter: Parameter, moves: list[Move]) -> list[str]:
    """The discards that changed only this parameter, but for those of a value that later won."""
    best = None if parameter.best is None else identity(parameter.best)
    return [
        move.run.id
        for move in moves
        if move.is_alone
        and move.run.status == history.outcome.discarded
        and identity(move.new) != best
    ]


def _command(history: History, parameter: Parameter) -> str:
    words, name = history.snapshot.config.words, parameter.name
    moved = f"{_VERBS.get(edge_of(parameter.best, parameter.values), 'Changing')} {name}"
    if parameter.best is not None:
        moved += f" from {as_text(parameter.best)}"
    claim = f"{moved} improves {history.metric}" if history.metric else f"{moved} helps"
    listing = ["knoten", "digest", "--series", history.name, "--pile", name]
    filing = [
        *("knoten", "commit", _free_id(history, name)),
        *("--type", words.type.hypothesis, "--status", words.status.dead),
        *("--title", claim, "--link", f"{words.rel.derived}=-", "--field", "cause=no_signal"),
        *("--section", f"{words.heading.death}=...", "--section", f"{words.heading.reopen}=..."),
    ]
    return f"{shlex.join(listing)} | {shlex.join(filing)}"


def _free_id(history: History, name: str) -> str:
    stem = f"hyp-{slug(name, _SLUG_LENGTH) or 'parameter'}"
    ids = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(each for each in ids if not history.snapshot.resolve(each))
