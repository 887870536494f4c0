"""What can be stated or proved now?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from knoten.console.prose import counted, table
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.features.lean.blueprint import work
from knoten.features.lean.blueprint.commands.common import (
    blueprint_command,
    more_lines,
    open_project,
    problem_lines,
    warning_lines,
)
from knoten.features.lean.blueprint.nodes import title_of
from knoten.text.markdown import one_line


@dataclass
class NextStep:
    id: str
    step: str
    """`state` or `prove`."""
    title: str
    file: str
    line: int
    waiting: int
    """How many statements rest on it, at any distance."""
    at_once: int
    """How many of those the step makes ready to work on, or for a proof, leaves with no hole."""
    dead_ends: list[str] | None = None
    doubt: str | None = None
    """Why the graph has it as retracted, refuted or in question."""


@dataclass
class NextSteps(Report):
    steps: list[NextStep]
    total: int
    unfinished: int
    """The statements on which work is left, whether or not it can start."""
    problems: int


@operation("lean.next")
def next(call: Call, *, limit: int | None = None, as_of: str | None = None) -> NextSteps:
    """What can be stated or proved now. That on which most rests comes first, unless in doubt."""
    check_limit(limit)
    project = open_project(call, as_of)
    blueprint = project.blueprint
    steps = sorted(
        work.ranked_work(blueprint), key=lambda ready: project.doubt(ready.statement.id).weight
    )
    shown = [
        NextStep(each.id, step, title_of(each), each.file, each.line, waiting, at_once)
        for each, step, waiting, at_once in steps[:limit]
    ]
    dead_ends = project.dead_ends([row.id for row in shown])
    for row in shown:
        row.dead_ends, row.doubt = dead_ends.get(row.id), project.doubt(row.id).reason
    unfinished = sum(not each.is_done for each in blueprint.statements.values())
    return NextSteps(shown, len(steps), unfinished, len(blueprint.problems))


def _prose(result: NextSteps) -> Iterator[str]:
    if not result.unfinished:
        yield "Every statement is done."
    elif not result.total:
        left = counted(result.unfinished, "statement")
        yield f"Nothing is ready, with {left} left. `knoten lean blockers THEOREM` says why."
    cells = [
        (row.step, one_line(row.id), _gain(row), one_line(f"{row.file}:{row.line}"))
        for row in result.steps
    ]
    for row, line in zip(result.steps, table(cells), strict=True):
        yield line
        yield from warning_lines(row.doubt, row.dead_ends)
    yield from more_lines(result.total, len(result.steps))
    yield from problem_lines(result.problems)


def _gain(row: NextStep) -> str:
    needed = f"needed by {row.waiting}"
    if not row.at_once:
        return needed
    return f"{needed}, {'opens' if row.step == work.STATE else 'completes'} {row.at_once}"


COMMAND = blueprint_command(next, _prose)
