"""The result of `digest`, and how it is rebuilt from the plain data that the cache holds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from knoten.analysis.loops.runs import Run
from knoten.engine.result import Report
from knoten.model.numbers import Goal
from knoten.text.values import Value


@dataclass
class NoiseEstimate:
    """The standard deviation of one measurement, and how well it is known."""

    sd: float
    runs: int
    """The measurements that it was learnt from. 0 if it was declared."""
    low: float | None = None
    high: float | None = None
    """With `low`, the 95% range of the true standard deviation. None if it was declared."""


@dataclass
class Attempt:
    """A run, as one try of a value or of an edit."""

    id: str
    step: int
    status: str
    effect: float | None = None
    """Its difference from the run that it built on. None if that says nothing of this change."""
    within_noise: bool | None = None
    value: Value = None
    """The value that it gave a parameter."""
    old_value: Value = None
    with_others: bool | None = None
    """True if it changed more than this parameter."""


@dataclass
class Parameter:
    """The values that a series tried for one parameter."""

    name: str
    values: list[Value]
    """Numbers in order of size, then other values. The starting value is among them."""
    tries: list[Attempt]
    start: Value = None
    best: Value = None
    edge: str | None = None
    """`lowest` or `highest`, if `best` is at the edge of what was tried."""
    matters: bool | None = None
    """Whether its effect stands out from noise, or in a sweep from chance. None if unknown."""
    together: float | None = None
    """The sum of its keeps' effects, if each is within noise but the sum is not."""
    importance: float | None = None
    """In a sweep, the share of the variation in the runs' ranks that it explains."""
    values_elsewhere: list[Value] | None = None
    """Those that only related series tried, such as the one that this one continues."""


@dataclass
class CrashZone:
    """The end of a parameter's range in which all of a sweep's crashes lie."""

    parameter: str
    edge: str
    """`lowest` or `highest`."""
    value: Value
    """Where it begins."""
    runs: int
    """All runs in it, crashed or not."""
    crashed: int


@dataclass
class RunGroup:
    """Runs that made the same change, or that crashed in the same way."""

    what: str
    runs: list[Attempt]


@dataclass
class Recheck:
    """What `compare` says of a keep within noise, or a row of them, after more measurements."""

    steps: list[int]
    before: str
    after: str
    """With `before`, the ids of the two runs that were compared."""
    difference: float
    error: float | None = None
    within_noise: bool | None = None


@dataclass
class Suggestion:
    """Something to try next."""

    what: str
    why: str
    command: str | None = None


@dataclass
class Pile:
    """Discards of one parameter that no claim cites."""

    parameter: str
    runs: list[str]
    command: str
    """A line for the shell that files the lesson, once its dots are filled in."""


@dataclass(kw_only=True)
class Digest(Report):
    """What one series of runs has taught."""

    series: str
    other_series: list[str] = field(default_factory=list)
    kept: int
    discarded: int
    crashed: int
    left_out: int
    """The runs that teach nothing: retracted, in question, or measured by another metric."""
    metric: str | None = None
    goal: Goal | None = None
    wrong_goal: bool | None = None
    """True if the statuses follow the opposite goal, until `rejudge` mends them."""
    start: Run | None = None
    best: Run | None = None
    difference: float | None = None
    """The value of `best` less that of `start`."""
    within_noise: bool | None = None
    flat_for: int
    """The runs since the last keep."""
    no_gain_for: int
    """The runs since the last keep that was a gain, and not within noise."""
    noise: NoiseEstimate | None = None
    gains: list[Run]
    """The keeps that improved on their base and are not within noise, the largest first."""
    over_last_keep: dict[str, float] = field(default_factory=dict)
    """For each keep that built on a discard, its value less that of the keep before it."""
    keeps_within_noise: list[Run]
    keeps_that_changed_nothing: list[Run]
    """Those that changed only comments or a seed, or no seed's result. No other list has them."""
    rechecks: list[Recheck] = field(default_factory=list)
    is_sweep: bool
    runs_needed: int | None = None
    """How many measured runs it takes to rank the parameters, if this sweep has too few."""
    parameters: list[Parameter]
    """Those that mattered most come first."""
    repeats: list[RunGroup]
    crashes: list[RunGroup]
    crash_zones: list[CrashZone] = field(default_factory=list)
    suggestions: list[Suggestion]
    piles: list[Pile]


def digest_from(row: dict[str, Any]) -> Digest:
    """The digest whose JSON this is."""
    parts = dict(row)
    for key, kind in (("start", Run), ("best", Run), ("noise", NoiseEstimate)):
        if key in row:
            parts[key] = kind(**row[key])
    for key in ("gains", "keeps_within_noise", "keeps_that_changed_nothing"):
        parts[key] = [Run(**run) for run in row[key]]
    for key in ("repeats", "crashes"):
        parts[key] = [RunGroup(group["what"], _attempts(group["runs"])) for group in row[key]]
    parts["parameters"] = [
        Parameter(**each | {"tries": _attempts(each["tries"])}) for each in row["parameters"]
    ]
    parts["suggestions"] = [Suggestion(**each) for each in row["suggestions"]]
    parts["crash_zones"] = [CrashZone(**each) for each in row["crash_zones"]]
    parts["rechecks"] = [Recheck(**each) for each in row["rechecks"]]
    parts["piles"] = [Pile(**each) for each in row["piles"]]
    parts["unreadable"] = []
    return Digest(**parts)


def _attempts(rows: list[dict[str, Any]]) -> list[Attempt]:
    return [Attempt(**row) for row in rows]
