"""Studies and trials: what every tracker's format is read into."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from knoten.model.numbers import Goal
from knoten.text.values import Value

State = Literal["finished", "failed", "pruned", "running", "deleted"]


@dataclass(kw_only=True)
class Trial:
    """One run, as its tracker records it. It names no host, address or user."""

    key: str
    """The tracker's own id or number for it, which is the same in every export."""
    state: State
    title: str = ""
    """Empty if it has none. One is then made of the parameters that vary."""
    started: datetime | None = None
    commit: str | None = None
    params: dict[str, Value] = field(default_factory=dict)
    results: dict[str, Value] = field(default_factory=dict)
    """The last value of each, as a number."""
    unmarked: dict[str, Value] = field(default_factory=dict)
    """Parameters and results that the export does not tell apart."""
    others: dict[str, Value] = field(default_factory=dict)
    """What else is worth keeping, such as its notes and how long it took."""
    line: int | None = None
    """Where it stands in an export that is a table."""


@dataclass(kw_only=True)
class Study:
    """Trials that can be compared. It becomes one series, a sweep."""

    tracker: str
    """As its makers spell it, such as Optuna."""
    trials: list[Trial]
    """The oldest first, however the export was sorted."""
    name: str | None = None
    """None if the user gave it none."""
    objectives: dict[str, Goal | None] = field(default_factory=dict)
    """The results that it pursued, if the tracker says so, each with its goal if that is known."""
    remarks: list[str] = field(default_factory=list)
    """What could not be read or was left out, in words for the user."""
