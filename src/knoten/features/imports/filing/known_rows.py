"""Recognising the rows of a log that an earlier import has filed."""

from __future__ import annotations

import math
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from knoten.analysis.loops.lineup import lineup
from knoten.analysis.loops.run_facts import PARAMS, run_facts
from knoten.errors import InvalidInput
from knoten.features.imports.meaning.entries import Entry
from knoten.model.node import Node
from knoten.model.numbers import is_measure
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, lookup, same


class KnownRows:
    """The rows of one series that have a run already, each by its position."""

    def __init__(self, entries: list[Entry], series: str, snapshot: Snapshot) -> None:
        self._entries = entries
        self._series = series
        self._runs = {run.id: run for run in imported_runs(snapshot, [series])}
        self.run_ids: dict[int, str] = {}
        self.differences: dict[int, list[str]] = {}
        """How a row differs from its run, if it does."""
        self._claimed: set[str] = set()

    @property
    def gone(self) -> list[str]:
        """The imported runs that have no row."""
        return sorted(self._runs.keys() - self._claimed)

    def pair_unchanged(self, holder: KnownRows) -> None:
        """Finds the rows whose whole content is that of a run of `holder`."""
        self._pair(holder, lambda entry: entry.fingerprint, _fingerprint)

    def pair_changed(self) -> None:
        """Finds the other rows' runs: by title, else by commit and results, else by position."""
        if any(entry.key is not None for entry in self._entries):
            # W&B's key depends on the columns that its user chose to download.
            self._pair(
                self,
                lambda entry: _measured(entry.title, entry.params | entry.results),
                lambda run: _measured(run.title, _params(run) | run.results),
            )
            self._compare(list(self.run_ids))
            if self.run_ids and len(self.differences) == len(self.run_ids):
                raise self._another_log()
            return
        unchanged = set(self.run_ids)
        self._pair(self, lambda entry: entry.title or entry.made_title, lambda run: run.title)
        self._pair(
            self,
            lambda entry: _measured(entry.commit, entry.results),
            lambda run: _measured(_commit(run), run.results),
        )
        if self._runs and self._entries and not self.run_ids:
            raise self._another_log()
        for position, run_id in enumerate(list(self._runs)[: len(self._entries)]):
            if position not in self.run_ids and run_id not in self._claimed:
                self.run_ids[position] = run_id
                self._claimed.add(run_id)
        self._compare(sorted(self.run_ids.keys() - unchanged))

    def _pair(
        self,
        holder: KnownRows,
        of_entry: Callable[[Entry], Hashable],
        of_run: Callable[[Node], Hashable],
    ) -> None:
        """Joins, in order, the rows and runs that are still alone and have the same key."""
        waiting = defaultdict(list)
        for run in reversed(holder._runs.values()):
            if run.id not in holder._claimed:
                waiting[of_run(run)].append(run.id)
        if not waiting:
            return
        for position, entry in enumerate(self._entries):
            key = None if position in self.run_ids else of_entry(entry)
            if key and waiting[key]:
                self.run_ids[position] = waiting[key].pop()
                holder._claimed.add(self.run_ids[position])

    def _compare(self, positions: list[int]) -> None:
        for position in positions:
            if found := _differences(self._entries[position], self._runs[self.run_ids[position]]):
                self.differences[position] = found

    def mend(self, position: int) -> str:
        """The command that makes a run match its changed row."""
        entry, run = self._entries[position], self._runs[self.run_ids[position]]
        words = ["knoten", "update", run.id, "--amend", "The log was corrected."]
        if entry.decision and entry.decision != run.status and entry.key is None:
            words += ["--status", entry.decision]
        if entry.title and entry.title != run.title and entry.key is None:
            words += ["--title", entry.title]
        for name, value in entry.results.items():
            if not _is_same(value, run.results.get(name)):
                words += ["--result", f"{name}={value}"]
        return shlex.join(words)

    def _another_log(self) -> InvalidInput:
        return InvalidInput(
            f"it shares no row with the series '{self._series}', so it is another log",
            hint="Give it a name of its own with --series NAME.\n"
            "If it is the same log, read with other columns, first remove what was imported: "
            f"knoten index --where {shlex.quote(f'series={self._series}')} --ids | knoten remove -",
        )


def pair_rows(segments: Sequence[KnownRows], *, is_one_log: bool) -> None:
    """Finds each row's run. Release 1 put some rows of a log into another of its segments."""
    for known in segments:
        known.pair_unchanged(known)
    for holder in segments if is_one_log else ():
        for known in segments if holder.gone else ():
            known.pair_unchanged(holder)
    for known in segments:
        known.pair_changed()


def imported_runs(snapshot: Snapshot, series: Sequence[str]) -> list[Node]:
    """The runs of these series that came from a log, in their order."""
    members = lineup(snapshot).members
    ids = [run_id for name in series for run_id in members.get(name, ())]
    nodes = {node.id: node for node in snapshot.nodes(Filter(ids))} if ids else {}
    return [nodes[run_id] for run_id in ids if _fingerprint(nodes[run_id])]


def segments_of(name: str, snapshot: Snapshot) -> list[str]:
    """The series that the log of this name has become: `name`, `name.1` and so on."""
    pattern = re.compile(rf"{re.escape(name)}(\.\d+)?")
    return [series for series in lineup(snapshot).members if pattern.fullmatch(series)]


def series_holding(entries: list[Entry], snapshot: Snapshot) -> str | None:
    """The series that has these trials already. Each download of an export has another name."""
    by_fingerprint = {entry.fingerprint: entry for entry in entries if entry.results}
    ids = [
        node_id
        for node_id, repro in snapshot.field_values("repro")
        if as_text(lookup(repro, ("row",))) in by_fingerprint
    ]
    balance: Counter[str] = Counter()
    for run in snapshot.nodes(Filter(ids)) if ids else ():
        entry, facts = by_fingerprint[_fingerprint(run)], run_facts(snapshot).get(run.id)
        if facts:
            is_alike = _shares_a_result(entry, run) and not _differences(entry, run)
            balance[facts.series] += 1 if is_alike else -1
    return next((name for name, count in balance.most_common(1) if count > 0), None)


def _shares_a_result(entry: Entry, run: Node) -> bool:
    return not entry.results.keys().isdisjoint(run.results)


def _fingerprint(run: Node) -> str:
    return as_text(run.mapping("repro").get("row"))


def _commit(run: Node) -> str | None:
    return as_text(run.mapping("repro").get("commit")) or None


def _params(run: Node) -> dict[str, Value]:
    params = lookup(run.fields, PARAMS)
    return params if isinstance(params, dict) else {}


def _measured(name: str | None, results: Mapping[str, Value]) -> Hashable:
    return (name, as_text(dict(sorted(results.items())))) if name and results else None


def _differences(entry: Entry, run: Node) -> list[str]:
    """How a row differs from its run. Amending the run to match leaves no difference.

    A cell that is only read in another way than before, as a parameter or with its unit, is none.
    """
    elsewhere = run.mapping("logged") | _params(run)
    cells = entry.others | entry.params | entry.results
    if entry.key is not None:  # an export may hide columns, and its runs may be renamed
        shared = [name for name in run.results if name in cells]
        return _changes(run.results, {name: cells[name] for name in shared})
    was: dict[str, Value] = {"description": run.title, "status": run.status, **run.results}
    now: dict[str, Value] = {
        "description": entry.title or run.title,
        "status": entry.decision or run.status,
    }
    if _commit(run):
        was["commit"], now["commit"] = _commit(run), entry.commit
    now |= {
        name: cells.get(name) for name in run.results if as_text(run.results[name]) != entry.commit
    }
    now |= {name: value for name, value in entry.results.items() if name not in elsewhere}
    return _changes(was, now)


def _changes(was: Mapping[str, Value], now: Mapping[str, Value]) -> list[str]:
    return [
        f"{name} is {_brief(value)}, was {_brief(was.get(name))}"
        for name, value in now.items()
        if not _is_same(value, was.get(name))
    ]


def _is_same(one: Value, other: Value) -> bool:
    """A spreadsheet keeps ten digits of a long number, or a few more."""
    if is_measure(one) and is_measure(other):
        return math.isclose(one, other, rel_tol=1e-8)
    return same(one, other)


def _brief(value: Value) -> str:
    return one_line(as_text(value), 40) or "empty"
