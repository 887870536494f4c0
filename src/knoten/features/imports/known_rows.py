"""Recognising the rows of a log that an earlier import has filed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.features.imports.log_reading import COMMIT, STATUS, TITLE, Entry
from knoten.features.runs.series import OpenSeries
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, same


class KnownRows(NamedTuple):
    """The rows that have a run already, each by its position in its segment."""

    run_ids: dict[int, str]
    differences: dict[int, list[str]]
    """How a row differs from its run, if it does."""
    gone: list[str]
    """The imported runs that have no row."""


def known_rows(entries: list[Entry], series: OpenSeries, snapshot: Snapshot) -> KnownRows:
    """Finds each row's run: by its whole content, else by its title, else by its position."""
    imported = _imported_runs(series, snapshot)
    run_ids: dict[int, str] = {}
    fingerprints = {run.id: _fingerprint(run) for run in imported.values()}
    _pair_off(run_ids, [entry.fingerprint for entry in entries], fingerprints)
    unchanged = set(run_ids)
    titles = {run.id: run.title for run in imported.values()}
    _pair_off(run_ids, [entry.title for entry in entries], titles)
    if imported and not run_ids:
        raise InvalidInput(
            f"it shares no row with the series '{series.name}', so it is another log",
            hint="Give it a name of its own with --series NAME.",
        )
    positions = {run_id: position for position, run_id in enumerate(imported)}
    _pair_off(run_ids, range(len(entries)), positions)

    differences = {}
    for position in sorted(run_ids.keys() - unchanged):
        found = _differences(entries[position], imported[run_ids[position]])
        if found:
            differences[position] = found
    return KnownRows(run_ids, differences, sorted(imported.keys() - run_ids.values()))


def _imported_runs(series: OpenSeries, snapshot: Snapshot) -> dict[str, Node]:
    """The runs of a series that came from a log, by id and in their order."""
    ids = series.runs.ids
    nodes = {node.id: node for node in snapshot.nodes(Filter(ids))}
    return {run_id: nodes[run_id] for run_id in ids if _fingerprint(nodes[run_id])}


def _fingerprint(run: Node) -> str:
    return as_text(run.mapping("repro").get("row"))


def _pair_off(
    run_ids: dict[int, str], row_keys: Sequence[object], run_keys: Mapping[str, object]
) -> None:
    """Adds to `run_ids`, in order, the rows and runs that are still alone and have the same key."""
    taken, waiting = set(run_ids.values()), defaultdict(list)
    for run_id in reversed(list(run_keys)):
        if run_id not in taken:
            waiting[run_keys[run_id]].append(run_id)
    for position, key in enumerate(row_keys):
        if position not in run_ids and waiting[key]:
            run_ids[position] = waiting[key].pop()


def _differences(entry: Entry, run: Node) -> list[str]:
    """How a row differs from its run. Amending the run to match leaves no difference."""
    commit = as_text(run.mapping("repro").get("commit")) or None
    was: dict[str, Value] = {TITLE: run.title, STATUS: run.status, COMMIT: commit, **run.results}
    now: dict[str, Value] = dict.fromkeys(was)
    now |= {TITLE: entry.title or run.title, STATUS: entry.status, COMMIT: entry.commit}
    now |= entry.results
    return [
        f"{name} is {_brief(value)}, was {_brief(was.get(name))}"
        for name, value in now.items()
        if not same(value, was.get(name))
    ]


def _brief(value: Value) -> str:
    return one_line(as_text(value), 40) or "empty"
