"""Ray Tune's table of results, as `get_dataframe()` gives it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from knoten.features.imports.dialects.table import Table
from knoten.features.imports.trackers.parts.bookkeeping import (
    add_params,
    add_results,
    fingerprint,
    has_decisions,
)
from knoten.features.imports.trackers.parts.cells import Columns, number, numbers
from knoten.features.imports.trackers.parts.times import oldest_first, read_time
from knoten.features.imports.trackers.study import Study, Trial
from knoten.text.values import Value, as_text

TRACKER = "Ray Tune"
_SIGNS = (
    *("training_iteration", "time_this_iter_s", "time_total_s", "time_since_restore"),
    *("iterations_since_restore", "node_ip", "checkpoint_dir_name", "experiment_tag"),
)
_NO_RESULT = re.compile(
    r"(?i)done|should_checkpoint|(trial|experiment)_id|experiment_tag|checkpoint_dir_name"
    r"|time_total_s|warmup_time|\w+_this_iter(_s)?|\w+_since_restore|_time_this_iter_s"
    r"|(perf|timers|sampler_perf)/.*|column_1|unnamed: \d+|index"
)
CONFIG = re.compile(r"(?i)config[/.:](.+)")
_NUMBERED_ID = re.compile(r"([0-9a-f]{5})_\d{5}")
_ID_IN_FOLDER = re.compile(r"_([0-9a-f]{5}_\d{5}|[0-9a-f]{8})_\d+_")


def read_table(table: Table) -> list[Study] | None:
    columns = Columns(table)
    if not _is_export(table, columns):
        return None
    latest: dict[str, Trial] = {}  # progress.csv has a row for each report
    remarks = []
    for row in table.rows:
        if not numbers(row.cells):
            remarks.append(f"line {row.line} was left out: it holds no number")
            continue
        trial = reported_trial(
            row.cells, folder=re.split(r"[/\\]", columns.text(row, "logdir"))[-1]
        )
        trial.line = row.line
        latest[trial.key] = max(trial, latest.get(trial.key, trial), key=_iterations)
    return [Study(tracker=TRACKER, trials=in_order(latest.values()), remarks=remarks)]


def _is_export(table: Table, columns: Columns) -> bool:
    """Whether Ray wrote a table. People drop some of its columns, and their own may look alike."""
    signs = sum(map(columns.has, _SIGNS))
    if columns.prefixed("config/"):
        is_like = signs > 0 or columns.has("trial_id") or columns.has("logdir")
    else:
        is_like = signs >= 3
    return is_like and not has_decisions(table)


def reported_trial(report: Mapping[str, Value], folder: str) -> Trial:
    """A trial by its last report, which holds its parameters too."""
    own = {name.lower(): value for name, value in report.items()}
    trial = Trial(key="", state="finished")
    config = {name: found[1] for name in report if (found := CONFIG.fullmatch(name))}
    add_params(trial, {short: report[name] for name, short in config.items()})
    logged = [name for name in report if name not in config and not _NO_RESULT.fullmatch(name)]
    add_results(trial, {name: report[name] for name in logged})
    seconds = number(own.get("time_total_s"))
    if seconds is not None:
        trial.others["time_total_s"] = round(seconds, 1)
    if reported := number(own.get("timestamp")):
        trial.started = read_time(reported - (seconds or 0))
    if not trial.results:
        trial.state = "failed"
    in_folder = _ID_IN_FOLDER.search(folder)
    trial.key = as_text(own.get("trial_id")) or (in_folder[1] if in_folder else folder)
    trial.key = trial.key or fingerprint(trial.params, trial.results)
    return trial


def _iterations(trial: Trial) -> float:
    return number(trial.others.get("training_iteration")) or 0


def in_order(trials: Iterable[Trial]) -> list[Trial]:
    """Trials by their numbers, if one search numbered them all, and otherwise by their start."""
    by_key = sorted(trials, key=lambda trial: trial.key)
    searches = {found and found[1] for found in (_NUMBERED_ID.fullmatch(t.key) for t in by_key)}
    return by_key if len(searches) == 1 and None not in searches else oldest_first(by_key)
