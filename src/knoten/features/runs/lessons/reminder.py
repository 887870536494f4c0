"""The one line that `run` may add once a run is filed."""

from __future__ import annotations

import shlex

from knoten.analysis.loops.runs import Run, runs
from knoten.analysis.loops.series_runs import SeriesRuns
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
    run = runs(snapshot).get(run_id)
    if run is None:
        return None
    series = SeriesRuns(snapshot, run.series)
    places = _places_that_matter(series, run, snapshot)
    history = History(snapshot, [series[place] for place in places])
    command = f"knoten digest --series {shlex.quote(run.series)}"
    since_gain = no_gain_for(history)
    count = len(series) - 1 - [-1, *places][-1 - since_gain]
    if count and count % _PATIENCE == 0:
        gain = "gain beyond noise" if history.noise else "gain"
        return f"{count} runs have brought no {gain}. See what they teach: {command}"
    if pile := _grown_pile(history, run):
        name, size = pile
        return f"{one_line(name)} has {size} discards and no lesson. See how to file one: {command}"
    return None


def _places_that_matter(series: SeriesRuns, run: Run, snapshot: Snapshot) -> list[int]:
    """The keeps, the runs that share a parameter with this one, and the last with a metric."""
    kept, keys = snapshot.config.words.outcome.kept, set(map(name_key, run.params or ()))
    names = {name for each in series.facts for name in (*each.own_changes, *each.given)}
    names = {name for name in names if name_key(name) in keys}
    places = {
        place
        for place, each in enumerate(series.facts)
        if each.status == kept or not names.isdisjoint((*each.own_changes, *each.given))
    }
    measured = [place for place, each in enumerate(series.facts) if each.metric]
    return sorted({*places, *measured[-1:], series.ids.index(run.id)})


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
