"""The one line that `run` may add once a run is filed."""

from __future__ import annotations

import shlex

from knoten.analysis.runs import Run, runs
from knoten.features.runs.lessons.history import History
from knoten.features.runs.lessons.parameters import parameter
from knoten.features.runs.lessons.piles import SMALLEST_PILE, discards
from knoten.features.runs.lessons.progress import no_gain_for
from knoten.model.snapshot import Snapshot
from knoten.text.markdown import one_line
from knoten.text.settings import name_key

_PATIENCE = 10  # runs


def reminder(snapshot: Snapshot, run_id: str) -> str | None:
    """A pointer to `digest`, at every tenth run without a gain and every fourth discard of a pile.

    The snapshot must hold the run. A node that is no run gets none.
    """
    every = runs(snapshot)
    run = every.get(run_id)
    if run is None:
        return None
    history = History(snapshot, [other for other in every.values() if other.series == run.series])
    command = f"knoten digest --series {shlex.quote(run.series)}"
    count = no_gain_for(history)
    if count and count % _PATIENCE == 0:
        gain = "gain beyond noise" if history.noise else "gain"
        return f"{count} runs have brought no {gain}. See what they teach: {command}"
    if pile := _grown_pile(history, run):
        name, size = pile
        return f"{one_line(name)} has {size} discards and no lesson. See how to file one: {command}"
    return None


def _grown_pile(history: History, run: Run) -> tuple[str, int] | None:
    """The parameter and size of the pile that this run has just brought to 4, 8, 12, ..."""
    name = next((move.name for move in history.moves_of(run) if move.is_alone), None)
    if name is None or run.status != history.outcome.discarded:
        return None
    key = name_key(name)
    spellings = {each for other in history.runs for each in other.params or ()}
    spellings = {each for each in spellings if name_key(each) == key}
    touching = [other for other in history.runs if not spellings.isdisjoint(other.params or ())]
    moves = [move for other in touching for move in history.moves_of(other)]
    moves = [move for move in moves if move.name in spellings]
    found = parameter(history, moves) if moves else None
    pile = discards(history, found, moves) if found else []
    if run.id not in pile or len(pile) % SMALLEST_PILE or history.cited(pile):
        return None
    return name, len(pile)
