"""What the view of runs shows of each series: its digest, its table, and the sides to compare."""

from __future__ import annotations

import re
import statistics
import sys
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

from knoten.analysis.contrast import Sample, run_sample, series_noise
from knoten.analysis.noise import pooled
from knoten.analysis.runs import Run, all_series, by_series, runs
from knoten.daily.listing.columns import PARAMS, RESULTS, as_number
from knoten.features.runs.comparing import flattened
from knoten.features.runs.lessons.answer import Digest, Pile, RunGroup, Suggestion, digest_from
from knoten.features.runs.lessons.cached import digest_data
from knoten.features.runs.lessons.parameter_prose import parameter_section
from knoten.features.runs.lessons.prose import digest_sections, head_lines
from knoten.features.runs.lessons.screen import Section
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.markdown import one_line
from knoten.text.settings import name_key
from knoten.text.values import Value, as_text, is_missing

Json = dict[str, Any]
Cell = float | str | tuple[str, float]
"""A number, a text, or a text such as 524K with the number that it is sorted by."""

_ITEMS = 200
"""The most lines in one section of a digest."""
_RUNS_NAMED = 8
_CELL_WIDTH = 80
_LARGEST_EXACT = 2**53  # in JavaScript


def series_data(snapshot: Snapshot) -> list[Json]:
    """Each series, in the frontier's order. A run is named by its row: its place in `ids`."""
    members = by_series(runs(snapshot).values())
    return [_series(snapshot, members[each.name]) for each in all_series(snapshot)]


def _series(snapshot: Snapshot, members: list[Run]) -> Json:
    digest = digest_from(digest_data(snapshot, members[0].series))
    rows = {run.id: row for row, run in enumerate(members)}
    noise = series_noise(digest.series, digest.metric or "", snapshot)
    parameters = parameter_section(digest, everything=False)
    sections = digest_sections(digest, everything=False)
    return {
        "name": digest.series,
        "ids": list(rows),
        "metric": digest.metric,
        "goal": digest.goal,
        "start": digest.start.id if digest.start else None,
        "best": digest.best.id if digest.best else None,
        "isSweep": digest.is_sweep,
        "noise": {"sd": noise.sd, "runs": noise.runs} if noise else None,
        "head": _paragraphs(head_lines(digest)),
        "sections": [
            _section(each) | {"hasPlots": each.heading == parameters.heading}
            for each in sections
            if each.items
        ],
        "plots": list(_plots(digest, rows)),
        "columns": _columns(snapshot, members, rows),
        "sides": list(_sides(snapshot, members)),
    }


def _paragraphs(lines: list[str]) -> list[str]:
    """The head of a digest, without the breaks that fit it to a terminal."""
    counts, *rest = lines
    text = "\n".join(line.strip() for line in rest)
    parts = re.split(r"\n(?=NOISE:|WRONG GOAL:|The best run had|A rerun of|Reruns of)", text)
    return [counts, *(part.replace("\n", " ") for part in parts)]


def _section(section: Section) -> Json:
    title, note = re.findall(r"([A-Z ]+\b)[,: ]*(.*)", section.heading)[0]
    return {
        "title": title.strip().capitalize(),
        "note": note,
        "count": len(section.items),
        "items": [_item(section, item) for item in section.items[:_ITEMS]],
    }


def _item(section: Section, item: object) -> Json:
    """One line of a digest, in the command's words, with the runs that it tells of."""
    if isinstance(item, Suggestion):
        return {"text": f"{item.what}: {item.why}.", "command": item.command}
    lines = section.lines_of(item)
    if isinstance(item, Pile):
        return {"text": lines[0].strip(), "command": item.command, "runs": item.runs[:_RUNS_NAMED]}
    found: Json = {"text": " ".join(line.strip() for line in lines)}
    if isinstance(item, Run):
        found["run"] = item.id
    elif isinstance(item, RunGroup):
        found["runs"] = [run.id for run in item.runs[:_RUNS_NAMED]]
    return found


def _plots(digest: Digest, rows: dict[str, int]) -> Iterator[Json]:
    """For each line on a parameter, the runs to plot: all in a sweep, else those with an effect."""
    for parameter in digest.parameters[:_ITEMS]:
        tries = [each for each in parameter.tries if digest.is_sweep or each.effect is not None]
        yield {
            "name": parameter.name,
            "key": name_key(parameter.name),
            "start": None if parameter.start is None else _cell(parameter.start),
            "best": None if parameter.best is None else _cell(parameter.best),
            "rows": [rows[each.id] for each in tries if each.value is not None],
        }


def _columns(snapshot: Snapshot, members: list[Run], rows: dict[str, int]) -> list[Json]:
    """The results and the parameters of a series, each under the name that `index --sort` takes."""
    columns: dict[tuple[str, str], Json] = {}

    def add(prefix: str, key: str, name: str, run_id: str, value: Value) -> None:
        if not is_missing(value):
            new = {"name": prefix + name, "label": name, "rows": [], "cells": []}
            column = columns.setdefault((prefix, key), new)
            column["rows"].append(rows[run_id])
            column["cells"].append(_cell(value))

    for node in snapshot.nodes(Filter(ids=list(rows))):
        for name, value in flattened(node.results).items():
            add(RESULTS, name, name, node.id, value)
    for run in members:
        for name, value in (run.params or {}).items():
            add(PARAMS, name_key(name), name, run.id, value)
    goals = {run.metric: run.goal for run in members if run.metric} | snapshot.config.metrics
    return [
        column | ({"key": key} if prefix == PARAMS else {"goal": goals.get(key)})
        for (prefix, key), column in columns.items()
    ]


def _cell(value: Value) -> Cell:
    number, text = as_number(value), one_line(as_text(value), _CELL_WIDTH)
    if number is None or number != number:
        return text
    if isinstance(value, str) or abs(number) > _LARGEST_EXACT:
        return text, max(-sys.float_info.max, min(number, sys.float_info.max))
    return number


def _sides(snapshot: Snapshot, members: list[Run]) -> Iterator[Json]:
    """What `compare` knows of each run, beyond its record. There are too many pairs to store."""
    evidence, shared = pooled(snapshot), _shared_setups(snapshot)
    for run in members:
        facts = evidence.facts[run.id]
        edit = facts.edit
        side = {
            "changes": [
                [name_key(name), *(None if value is None else _cell(value) for value in change)]
                for name, change in facts.own_changes.items()
            ],
            "sameCode": edit is not None and not edit.fingerprint,
            "setup": shared.get(evidence.setups[run.id]),
            "sample": _sample(run, run_sample(run.id, snapshot)),
        }
        yield {key: value for key, value in side.items() if value}


def _shared_setups(snapshot: Snapshot) -> dict[Hashable, int]:
    """A number, from 1, for each setup that several runs have."""

    def number() -> dict[Hashable, int]:
        setups = pooled(snapshot).setups
        counts = Counter(setups[run_id] for run_id in runs(snapshot))
        shared = (setup for setup, count in counts.items() if count > 1)
        return {setup: place for place, setup in enumerate(shared, 1)}

    return snapshot.keep("numbers of shared setups", number)


def _sample(run: Run, sample: Sample) -> Json | None:
    """A run's measurements, if there is more to them than its value."""
    values = sample.values
    if run.value is None or (values == [run.value] and len(sample.by_seed) < 2):
        return None
    return {
        "mean": statistics.mean(values),
        "values": values,
        "seeds": list(sample.by_seed.items()),
    }
