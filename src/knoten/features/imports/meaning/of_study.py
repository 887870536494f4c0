"""Reading the trials of a tracker's study as entries."""

from __future__ import annotations

from knoten.console.prose import counted
from knoten.features.imports.meaning.columns import commit_hash, is_blank
from knoten.features.imports.meaning.entries import Decision, Entry, Reading
from knoten.features.imports.meaning.names import is_unnamed, kind_of, words_of
from knoten.features.imports.meaning.parameters import parameters_among
from knoten.features.imports.trackers.study import State, Study, Trial
from knoten.model.numbers import Goal
from knoten.text.files import without_controls
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_number

_UNFINISHED: dict[State, Decision] = {"failed": "crashed", "pruned": "discarded"}
_LEFT_OUT: dict[State, str] = {
    "running": "not finished, so left for a later import",
    "deleted": "deleted in the tracker, so left out",
}


def read_study(study: Study) -> Reading:
    trials = [trial for trial in study.trials if trial.state not in _LEFT_OUT]
    unmarked = [_filled(trial.unmarked) for trial in trials]
    parameters = parameters_among(unmarked, by_content=True).difference(study.objectives)
    columns = dict.fromkeys(name for trial in trials for name in trial.results | trial.unmarked)
    reading = Reading(
        entries=[_entry(trial, parameters) for trial in trials],
        columns=list(columns),
        objectives=study.objectives or _chosen_by_trainer(unmarked, list(columns)),
        parameters=[name for name in columns if name in parameters],
        source=study.tracker,
        is_sweep=True,
        remarks=list(study.remarks),
    )
    for state, reason in _LEFT_OUT.items():
        if count := sum(1 for trial in study.trials if trial.state == state):
            reading.remarks.append(f"{counted(count, 'run')} {reason}")
    if pruned := sum(1 for trial in trials if trial.state == "pruned"):
        reading.inferred.append(f"{counted(pruned, 'pruned run')} discarded, without a result")
    return reading


def _chosen_by_trainer(rows: list[dict[str, Value]], columns: list[str]) -> dict[str, Goal | None]:
    """The result by which Hugging Face's trainer picked its best model, if the runs record that."""
    chosen = {as_text(row.get("metric_for_best_model")) for row in rows} - {""}
    if len(chosen) != 1:
        return {}
    wanted = f"eval {words_of(chosen.pop()).removeprefix('eval ')}"
    return {name: None for name in columns if words_of(name) == wanted}


def _entry(trial: Trial, parameters: set[str]) -> Entry:
    """The numbers of a trial that did not finish are early ones, and so are no results."""
    entry = Entry(
        line=trial.line,
        title=one_line(without_controls(trial.title)),
        decision=_UNFINISHED.get(trial.state),
        key=trial.key,
        commit=commit_hash(trial.commit),
        day=trial.started.date().isoformat() if trial.started else None,
        params=dict(trial.params),
        others=_filled(trial.others),
    )
    if trial.state == "pruned":
        entry.others["state"] = trial.state
    for name, value in _filled(trial.results | trial.unmarked).items():
        is_result = not entry.decision and name not in parameters and kind_of(name) != "bookkeeping"
        if is_result and is_number(value):
            entry.results[name] = float(value) if isinstance(value, float) else value
        else:
            entry.others[name] = value
    return entry


def _filled(cells: dict[str, Value]) -> dict[str, Value]:
    return {
        name: cell for name, cell in cells.items() if not is_blank(cell) and not is_unnamed(name)
    }
