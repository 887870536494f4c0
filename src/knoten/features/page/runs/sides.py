"""What `compare` knows of each run. There are too many pairs to store, so a script joins two."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Hashable, Mapping
from typing import Any

from knoten.analysis.loops.contrast import Sample, further_edit, run_sample
from knoten.analysis.loops.inheritance import Hints
from knoten.analysis.loops.noise import pooled
from knoten.analysis.loops.runs import Run, runs
from knoten.features.page.runs.cells import cell
from knoten.model.snapshot import Snapshot
from knoten.text.settings import name_key

Json = dict[str, Any]


def sides(snapshot: Snapshot) -> dict[str, Json]:
    """By each run's id, what its record lacks. Runs share a number if they share what it names."""
    evidence, every = pooled(snapshot), runs(snapshot)
    repeats = Counter(evidence.setups[key] for key in every)
    setups = _numbered({k: evidence.setups[k] for k in every if repeats[evidence.setups[k]] > 1})
    edits = _numbered({k: edit for k in every if (edit := further_edit(k, evidence.facts[k]))})
    hints = Hints(evidence.facts.values())

    def side(run: Run) -> Json:
        facts = evidence.facts[run.id]
        fields = {
            "changes": [
                [name_key(name), *map(cell, change)] for name, change in facts.own_changes.items()
            ],
            "hinted": sorted(hints.of(facts)),
            "sameCode": facts.edit is not None and not facts.edit.fingerprint,
            "furtherEdit": edits.get(run.id),
            "setup": setups.get(run.id),
            "sample": _sample(run, run_sample(run.id, snapshot)),
        }
        return {key: value for key, value in fields.items() if value}

    return {key: side(run) for key, run in every.items()}


def _numbered(values: Mapping[str, Hashable]) -> dict[str, int]:
    """The same keys, with a number from 1 in place of each distinct value."""
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values.values()), 1)}
    return {key: numbers[value] for key, value in values.items()}


def _sample(run: Run, sample: Sample) -> Json | None:
    """A run's measurements, if there is more to them than its value."""
    if run.value is None:
        return None
    values, seeds, every_seed = sample.values, sample.by_seed, sample.by_every_seed
    found: Json = {}
    if values != [run.value]:
        found |= {"mean": statistics.mean(values), "values": values}
    if seeds:
        found["seeds"] = list(seeds.items())
    if every_seed != seeds:
        found["everySeed"] = list(every_seed.items())
    return found
