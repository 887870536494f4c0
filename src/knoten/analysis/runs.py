"""The runs of experiment loops, series by series."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from knoten.analysis.doubt import shaky
from knoten.model.node import Node
from knoten.model.numbers import Goal, difference, is_measure, score
from knoten.model.plain import plain
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.text.values import as_text

_SHOWN = 3


@dataclass(kw_only=True)
class Run:
    id: str
    title: str
    status: str
    series: str
    step: int
    """Its place in the series, from 1."""
    segment: int | None = None
    """Which part of its log the series is, if not the first."""
    commit: str | None = None
    metric: str | None = None
    goal: Goal | None = None
    value: float | None = None
    built_on: str | None = None
    difference: float | None = None
    """Its value less that of the run that it built on."""
    keeps_since: int = 0


@dataclass
class Series:
    name: str
    kept: int
    discarded: int
    crashed: int
    uncited: int
    """The discards that no claim links to."""
    latest_keeps: list[Run]
    nearest_misses: list[Run]
    """Among the uncited, since a claim has drawn the lesson of the others."""
    best: Run | None = None


def runs(snapshot: Snapshot) -> dict[str, Run]:
    """By series, and within each by step."""

    def load() -> dict[str, Run]:
        rows = snapshot.remember("runs", lambda: [vars(run) for run in _read(snapshot)])
        return {row["id"]: Run(**row) for row in rows}

    found: dict[str, Run] = snapshot.keep("loaded runs", load)
    return found


def as_run(snapshot: Snapshot, node_id: str, status: str) -> Run | None:
    """The status spares other nodes the loading of every run."""
    return runs(snapshot).get(node_id) if status in snapshot.config.words.outcomes else None


def by_series(members: Collection[Run]) -> dict[str, list[Run]]:
    grouped: dict[str, list[Run]] = {}
    for run in members:
        grouped.setdefault(run.series, []).append(run)
    return grouped


def standing_keeps(members: Collection[Run], snapshot: Snapshot) -> list[Run]:
    spoiled, kept = shaky(snapshot), snapshot.config.words.outcome.kept
    return [run for run in members if run.status == kept and run.id not in spoiled]


def heads(members: Collection[Run], snapshot: Snapshot) -> list[Run]:
    """The standing keeps that no other one built on, directly or by way of other runs.

    A series has several once two clones have extended it. A spoiled measurement is never one.
    """
    keeps = standing_keeps(members, snapshot)
    bases = {run.id: run.built_on for run in members}
    built_upon = set()
    for keep in keeps:
        base = keep.built_on
        while base and base not in built_upon:
            built_upon.add(base)
            base = bases.get(base)
    return [keep for keep in keeps if keep.id not in built_upon] or keeps[-1:]


def best_of(members: Sequence[Run], goal: Goal | None) -> Run | None:
    """The run with the best value, and the latest of equals. None if none can be ranked."""
    if goal is None:
        return None
    measured = [run for run in reversed(members) if run.value is not None]
    return max(measured, key=lambda run: score(run.value or 0, goal), default=None)


def metrics_of(members: Collection[Run]) -> list[str]:
    """The metrics that runs are judged by. One series has several if two clones chose apart."""
    return sorted({run.metric for run in members if run.metric})


def mixed_series(snapshot: Snapshot) -> list[Violation]:
    """A warning for each series whose runs pursue different metrics, on its last run."""
    warnings = []
    for name, members in by_series(runs(snapshot).values()).items():
        if len(metrics := metrics_of(members)) > 1:
            message = (
                f"The series '{name}' has runs measured by {' and by '.join(metrics)}, which "
                f"cannot be compared. Move some to a series of their own: knoten index --where "
                f"{shlex.quote(f'series={name}')} --where {shlex.quote(f'metric={metrics[0]}')} "
                "--ids | knoten update - --field series=NEW"
            )
            node = snapshot.require(members[-1].id)
            warnings.append(Violation.on(node, "mixed-series", message, key="metric", warning=True))
    return warnings


def inherited_code(snapshot: Snapshot, node_id: str, status: str) -> str | None:
    """A caution about a kept run that falls. No doubt reaches later runs, but its code does."""
    run = as_run(snapshot, node_id, status)
    if not (run and run.keeps_since and status == snapshot.config.words.outcome.kept):
        return None
    return (
        f"Later keeps of {run.series} built on the code of {run.id}, and stay sound. If they share "
        f"its fault, say so: knoten update RUN... --link prov:used={shlex.quote(run.id)}"
    )


def all_series(snapshot: Snapshot) -> list[Series]:
    """The most recently moved first."""

    def rebuilt(row: dict[str, Any]) -> Series:
        parts: dict[str, Any] = {"best": Run(**row["best"]) if "best" in row else None}
        for key in ("latest_keeps", "nearest_misses"):
            parts[key] = [Run(**run) for run in row[key]]
        return Series(**row | parts)

    return list(map(rebuilt, snapshot.remember("series", lambda: plain([*_summaries(snapshot)]))))


def _read(snapshot: Snapshot) -> list[Run]:
    words = snapshot.config.words
    nodes = {node.id: node for node in snapshot.nodes(Filter(types=[words.type.run]))}
    found = [_run(node, nodes, snapshot) for node in nodes.values()]
    found.sort(key=lambda run: (run.series, run.step, run.id))
    keeps: Counter[str] = Counter()
    for run in reversed(found):
        run.keeps_since = keeps[run.series]
        keeps[run.series] += run.status == words.outcome.kept
    return found


def _run(node: Node, nodes: dict[str, Node], snapshot: Snapshot) -> Run:
    fields, config = node.fields, snapshot.config
    metric = as_text(fields.get("metric"))
    goal: Any = fields.get("goal")
    base = next(filter(None, map(nodes.get, node.targets(config.words.rel.built_on))), None)
    value, earlier = node.results.get(metric), base.results.get(metric) if base else None
    return Run(
        id=node.id,
        title=node.title,
        status=node.status,
        series=as_text(fields.get("series")),
        step=step if isinstance(step := fields.get("step"), int) else 0,
        segment=segment if isinstance(segment := fields.get("segment"), int) else None,
        commit=as_text(node.mapping("repro").get("commit")) or None,
        metric=metric or None,
        goal=goal if goal in ("min", "max") else config.metrics.get(metric),
        value=value if is_measure(value) else None,
        built_on=base.id if base else None,
        difference=difference(value, earlier)
        if is_measure(value) and is_measure(earlier)
        else None,
    )


def _summaries(snapshot: Snapshot) -> Iterator[Series]:
    every, words = runs(snapshot), snapshot.config.words
    if not every:
        return
    moved = {head.id: head.moved for head in snapshot.heads(Filter(types=[words.type.run]))}
    cited = {link.to for link in snapshot.links(targets=every) if link.source not in every}
    spoiled = shaky(snapshot)
    grouped = by_series(every.values()).values()
    for members in sorted(grouped, key=lambda members: moved[members[-1].id], reverse=True):
        counts, goal = Counter(run.status for run in members), members[-1].goal or "max"
        keeps = standing_keeps(members, snapshot)
        measured = [run for run in keeps if run.value is not None and members[-1].goal]
        measured = [run for run in measured if run.metric == members[-1].metric]
        discards = [run for run in members if run.status == words.outcome.discarded]
        uncited = [run for run in discards if run.id not in cited]
        misses = [run for run in uncited if run.difference is not None and run.id not in spoiled]
        misses.sort(key=lambda run: -score(run.difference or 0, goal))
        yield Series(
            members[0].series,
            *(counts[words.outcome.kept], len(discards), counts[words.outcome.crashed]),
            len(uncited),
            keeps[: -_SHOWN - 1 : -1],
            misses[:_SHOWN],
            max(measured, key=lambda run: score(run.value or 0, goal), default=None),
        )
