"""What must an agent know to go on?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Unpack

from knoten.console.command import Command, Flag
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput
from knoten.features.agents.priming import frame
from knoten.features.agents.priming.budget import LeftOut, fitted
from knoten.features.agents.priming.focus import Focus
from knoten.features.agents.priming.sections import sections
from knoten.features.agents.priming.tokens import tokens
from knoten.features.runs.lessons.cached import last_runs

USUAL_BUDGET = 1500

_CHEAPEST_LINE = 5  # tokens
_MOST_LINES = 1_000_000


@dataclass
class Primer(Report):
    """What an agent must know to go on."""

    text: str
    """All that the command prints."""
    tokens: int
    """An estimate for `text` that errs high."""
    budget: int
    left_out: dict[str, LeftOut]
    """For each section that is incomplete, such as `dead_ends`."""


@operation("prime")
def prime(
    call: Call, *, budget: int = USUAL_BUDGET, about: str | None = None, **scope: Unpack[Scope]
) -> Primer:
    """What an agent must know to go on, as facts, within a budget of tokens.

    With `about`, what matches that topic comes first in each section.
    """
    if isinstance(budget, bool) or not isinstance(budget, int):
        raise InvalidInput(f"a budget is a whole number of tokens, and not {budget!r}")
    snapshot = call.read(**scope)
    most = min(max(budget // _CHEAPEST_LINE, 1), _MOST_LINES)
    focus = Focus(call, snapshot, about, most)
    series = None
    if last_runs(snapshot):
        from knoten.features.runs.digest import digest

        series = digest.perform(call, **scope)
    commands = frame.Commands(call.workspace.root, scope)
    text, left_out = fitted(
        list(frame.head(call, focus, about, commands)),
        sections(focus, series, commands),
        list(
            frame.loop(call, series is not None, "blueprint" in snapshot.config.settings, commands)
        ),
        budget,
    )
    return Primer(text, tokens(text), budget, left_out)


def _prose(result: Primer) -> list[str]:
    return result.text.splitlines()


COMMAND = Command(
    prime,
    _prose,
    flags={
        "budget": Flag(f"The most tokens to print. The default is {USUAL_BUDGET}.", "TOKENS"),
        "about": Flag("Put first what matches this topic.", "TEXT"),
    },
)
