"""Each series of runs as a whole: its counts, its latest keeps and its nearest misses."""

from __future__ import annotations

import itertools
import shlex
from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from knoten.analysis.doubt import retracted_or_in_question
from knoten.analysis.loops.runs import (
    Run,
    best_of,
    by_series,
    remember_about_runs,
    runs,
    standing_keeps,
)
from knoten.model.numbers import score
from knoten.model.plain import plain
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation

_SHOWN = 3


@dataclass
class Series:
    """A summary of the runs of one loop."""

    name: str
    kept: int
    discarded: int
    crashed: int
    uncited: int
    """The discards that no claim links to."""
    latest_keeps: list[Run]
    nearest_misses: list[Run]
    """Among the uncited, since a claim has drawn the lesson of the others. None was tried twice."""
    best: Run | None = None


def all_series(snapshot: Snapshot) -> list[Series]:
    """A summary of each series, the most recently changed first."""

    def rebuilt(row: dict[str, Any]) -> Series:
        parts: dict[str, Any] = {"best": Run(**row["best"]) if "best" in row else None}
        for key in ("latest_keeps", "nearest_misses"):
            parts[key] = [Run(**run) for run in row[key]]
        return Series(**row | parts)

    rows = remember_about_runs(snapshot, "series", lambda: plain(list(_summaries(snapshot))))
    return [rebuilt(row) for row in rows]


def metrics_of(members: Collection[Run]) -> list[str]:
    """The metrics that runs are judged by. One series has several if two clones chose apart."""
    return sorted({run.metric for run in members if run.metric})


def mixed_series(snapshot: Snapshot) -> list[Violation]:
    """A warning for each series whose runs pursue different metrics, on its last run."""
    warnings = []
    for name, members in by_series(runs(snapshot).values()).items():
        metrics = metrics_of(members)
        if len(metrics) > 1:
            message = (
                f"The series '{name}' has runs measured by {' and by '.join(metrics)}, which "
                f"cannot be compared. Move some to a series of their own: knoten index --where "
                f"{shlex.quote(f'series={name}')} --where {shlex.quote(f'metric={metrics[0]}')} "
                "--ids | knoten update - --field series=NEW"
            )
            node = snapshot.require(members[-1].id)
            warnings.append(Violation.on(node, "mixed-series", message, key="metric", warning=True))
    return warnings


def _summaries(snapshot: Snapshot) -> Iterator[Series]:
    every, words = runs(snapshot), snapshot.config.words
    if not every:
        return
    moved = {head.id: head.moved for head in snapshot.heads(Filter(types=[words.type.run]))}
    cited = {link.to for link in snapshot.links(targets=every) if link.source not in every}
    grouped = by_series(every.values()).values()
    for members in sorted(grouped, key=lambda members: moved[members[-1].id], reverse=True):
        yield _summary(members, cited, snapshot)


def _tried_once(misses: list[Run], tries: list[Run], snapshot: Snapshot) -> Iterator[Run]:
    """The misses whose change no other of the `tries` has made."""
    from knoten.analysis.loops.run_facts import run_facts, tried_change

    facts = run_facts(snapshot)

    def change_of(run: Run) -> Hashable:
        return tried_change(facts[run.id], facts.get(run.built_on or ""))

    def is_retried_by_title(run: Run) -> bool:
        """As "wider (flat)" is by "wider with dropout", if only titles tell what was changed."""
        if facts[run.id].edit_row is not None or facts[run.id].given:
            return False
        start = f"{run.title.partition(' (')[0]} ".casefold()
        later = (other for other in tries if other.step > run.step)
        return any(f"{other.title} ".casefold().startswith(start) for other in later)

    counts = Counter(map(change_of, tries))
    for run in misses:
        change = change_of(run)
        if not (change and counts[change] > 1) and not is_retried_by_title(run):
            yield run


def _summary(members: list[Run], cited: set[str], snapshot: Snapshot) -> Series:
    """Sum up one series. Its latest run gives the metric and the goal."""
    outcome, latest = snapshot.config.words.outcome, members[-1]
    counts = Counter(run.status for run in members)
    keeps = standing_keeps(members, snapshot)
    uncited = [run for run in members if run.status == outcome.discarded and run.id not in cited]
    spoiled = retracted_or_in_question(snapshot)
    measured = [run for run in uncited if run.difference is not None and run.id not in spoiled]
    misses = [run for run in measured if not run.changes_nothing]
    misses.sort(key=lambda run: -score(run.difference or 0, latest.goal or "max"))
    tries = [run for run in members if run.status != outcome.crashed and run.id not in spoiled]
    newest_first = keeps[::-1]
    # `best_of` takes the last of equals, which in this order is the first to reach the value.
    comparable = [run for run in newest_first if run.metric == latest.metric]
    return Series(
        name=latest.series,
        kept=counts[outcome.kept],
        discarded=counts[outcome.discarded],
        crashed=counts[outcome.crashed],
        uncited=len(uncited),
        latest_keeps=newest_first[:_SHOWN],
        nearest_misses=list(itertools.islice(_tried_once(misses, tries, snapshot), _SHOWN)),
        best=best_of(comparable, latest.goal),
    )
