"""The runs of experiment loops, series by series."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from knoten.analysis.doubt import shaky
from knoten.model.node import Node
from knoten.model.numbers import Goal, difference, is_measure, score
from knoten.model.plain import plain
from knoten.model.snapshot import Filter, Snapshot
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


def inherited_code(snapshot: Snapshot, node_id: str, status: str) -> str | None:
    """A caution about a kept run that falls. No doubt reaches later runs, but its code does."""
    run = as_run(snapshot, node_id, status)
    if not (run and run.keeps_since and status == snapshot.config.words.outcome.kept):
        return None
    return (
        f"Later keeps of {run.series} built on the code of {run.id}, and stay sound. If they share "
        f"its fault, say so: knoten update RUN... --link prov:used={run.id}"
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
