"""How far has the formalisation come?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from knoten.console.prose import counted, table
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.features.lean.blueprint.commands.common import (
    blueprint_command,
    more_lines,
    open_project,
)
from knoten.features.lean.blueprint.model import Problem
from knoten.features.lean.blueprint.work import PROVE, STATE, forgotten_ticks, ready_step
from knoten.text.markdown import one_line


@dataclass
class ForgottenTick:
    id: str
    reason: str
    file: str
    line: int


@dataclass
class BlueprintStatus(Report):
    """The counts of a blueprint. `theorems` are all its statements but the definitions."""

    root: str
    definitions: int
    defined: int
    theorems: int
    stated: int
    proved: int
    fully_proved: int
    in_mathlib: int
    unlabelled: int
    ready_to_state: int
    ready_to_prove: int
    has_proofs: bool
    """If not, a theorem's tick is read as proved."""
    forgotten_ticks: list[ForgottenTick]
    problems: list[Problem]
    totals: dict[str, int]
    """How long the two lists are, with or without a limit."""


@operation("lean.status")
def status(call: Call, *, limit: int | None = None, as_of: str | None = None) -> BlueprintStatus:
    """How much of the blueprint is stated and proved, its forgotten ticks, and its problems."""
    check_limit(limit)
    blueprint = open_project(call, as_of).blueprint
    statements = blueprint.statements.values()
    definitions = [each for each in statements if each.is_definition]
    theorems = [each for each in statements if not each.is_definition]
    ready = Counter(map(ready_step, statements))
    forgotten = [
        ForgottenTick(each.id, reason, each.file, each.line)
        for each, reason in forgotten_ticks(blueprint)
    ]
    return BlueprintStatus(
        root=blueprint.root,
        definitions=len(definitions),
        defined=sum(each.stated for each in definitions),
        theorems=len(theorems),
        stated=sum(each.stated for each in theorems),
        proved=sum(each.proved for each in theorems),
        fully_proved=sum(each.fully_proved for each in theorems),
        in_mathlib=sum(each.mathlibok for each in statements),
        unlabelled=len(blueprint.unlabelled),
        ready_to_state=ready[STATE],
        ready_to_prove=ready[PROVE],
        has_proofs=blueprint.has_proofs,
        forgotten_ticks=forgotten[:limit],
        problems=blueprint.problems[:limit],
        totals={"forgotten_ticks": len(forgotten), "problems": len(blueprint.problems)},
    )


def _prose(result: BlueprintStatus) -> Iterator[str]:
    yield from _count_lines(result)
    if result.forgotten_ticks:
        yield from ["", "TICKS THAT MAY BE FORGOTTEN"]
        rows = [
            (one_line(tick.id), one_line(f"{tick.reason} ({tick.file}:{tick.line})"))
            for tick in result.forgotten_ticks
        ]
        yield from table(rows, "  ")
        yield from more_lines(result.totals["forgotten_ticks"], len(rows))
    if result.problems:
        yield from ["", "PROBLEMS"]
        yield from (f"  {one_line(str(problem))}" for problem in result.problems)
        yield from more_lines(result.totals["problems"], len(result.problems))


def _count_lines(result: BlueprintStatus) -> Iterator[str]:
    yield f"{counted(result.definitions, 'definition')}: {result.defined} stated"
    yield (
        f"{counted(result.theorems, 'theorem')}: {result.stated} stated, "
        f"{result.proved} proved, {result.fully_proved} fully proved"
    )
    if result.in_mathlib:
        yield f"{result.in_mathlib} in Mathlib"
    if result.unlabelled:
        yield f"{counted(result.unlabelled, 'statement')} with no label, and not counted"
    if not result.has_proofs:
        yield "The blueprint has no proof environment, so a ticked theorem counts as proved."
    if result.ready_to_state or result.ready_to_prove:
        ready = f"{result.ready_to_state} to state, {result.ready_to_prove} to prove"
        yield f"Ready: {ready}. `knoten lean next` ranks them."


COMMAND = blueprint_command(status, _prose)
