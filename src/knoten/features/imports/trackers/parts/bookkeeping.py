"""What trackers log beside the results: counters, which are set aside, and noise, which goes."""

from __future__ import annotations

import json
import re
import zlib
from collections import Counter
from collections.abc import Mapping

from knoten.features.imports.dialects.table import Table
from knoten.features.imports.trackers.parts.cells import Columns, numbers, parameters
from knoten.features.imports.trackers.study import Trial
from knoten.text.values import Value

_BOOKKEEPING = re.compile(
    r"""(?i: pid | host_?name | node_ip | log(ging)?_?dir | user | date | _?timestamp )
      | _runtime | _wandb([./].*)? | (_?system|gradients|parameters)/.*
      | system\.(cpu|gpu|disk|memory|network|proc).*
      | DeviceStatsMonitor\..* | grad_[\d.]+_norm.*
      | lr-[A-Z].* | lr/pg\d+""",
    re.VERBOSE,
)
_LEARNING_RATE = re.compile(r"(?i)(.*[/_])?(lr\d*|learning[_ ]?rate)")
_COUNTER = re.compile(
    r"(?i)(.*[/:])?_?((current_|global_)?(epoch|step)|iter|(training_)?iteration"
    r"|(timesteps|episodes)_total|total_timesteps)"
)
_DECISION_COLUMNS = ("status", "state", "decision", "verdict", "outcome", "result")
_DECISION = re.compile(r"(?i)keep|kept|(discard|revert|accept|reject)(ed)?")
_NO_HP_METRIC = ("hp_metric", -1)  # Lightning's placeholder
_MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")


def add_params(trial: Trial, values: Mapping[str, Value]) -> None:
    """Gives a trial those of the values that are parameters of the experiment."""
    for name, value in parameters(_meaningful(values)).items():
        # An object's address would make it a parameter that differs in every trial.
        trial.params[name] = _MEMORY_ADDRESS.sub("", value) if isinstance(value, str) else value


def add_results(trial: Trial, logged: Mapping[str, Value]) -> None:
    """Gives a trial the numbers that it logged. A logged learning rate is no result."""
    for name, value in numbers(_meaningful(logged)).items():
        if _COUNTER.fullmatch(name):
            trial.others[name] = value
        elif not _LEARNING_RATE.fullmatch(name):
            trial.results[name] = value


def add_unmarked(trial: Trial, cells: Mapping[str, Value]) -> None:
    """Gives a trial cells that may be parameters or results. `train/lr` was logged, `lr` set."""
    for name, value in parameters(_meaningful(cells)).items():
        if _COUNTER.fullmatch(name):
            trial.others[name] = value
        elif value == value and not ("/" in name and _LEARNING_RATE.fullmatch(name)):
            trial.unmarked[name] = value


def has_decisions(table: Table) -> bool:
    """Whether a table says which runs were kept. No tracker does, so it is somebody's own log."""
    columns = Columns(table)
    cells = (columns.text(row, name) for name in _DECISION_COLUMNS for row in table.rows)
    return any(map(_DECISION.fullmatch, cells))


def flattened(values: Mapping[str, Value], separator: str = ".") -> dict[str, Value]:
    """Nested values, each under its keys joined by the separator."""
    flat: dict[str, Value] = {}
    for key, value in values.items():
        if isinstance(value, dict):
            inner = flattened(value, separator)
            flat |= {f"{key}{separator}{name}": item for name, item in inner.items()}
        else:
            flat[key] = value
    return flat


def fingerprint(*values: object) -> str:
    """Eight characters that stand for some values, for the key of a trial that has no id."""
    return f"{zlib.crc32(json.dumps(values, sort_keys=True, default=str).encode()):08x}"


def make_keys_unique(trials: list[Trial]) -> None:
    """Tells trials that share a key apart by what they hold, so that their order is no matter."""
    shared = Counter(trial.key for trial in trials)
    seen: Counter[str] = Counter()
    for trial in trials:
        if shared[trial.key] > 1:
            held = fingerprint(trial.params, trial.results, trial.unmarked, trial.others)
            key = f"{trial.key}@{held}"
            seen[key] += 1
            trial.key = key if seen[key] == 1 else f"{key}-{seen[key]}"


def _meaningful(values: Mapping[str, Value]) -> dict[str, Value]:
    return {
        name: value
        for name, value in values.items()
        if not _BOOKKEEPING.fullmatch(name) and (name, value) != _NO_HP_METRIC
    }
