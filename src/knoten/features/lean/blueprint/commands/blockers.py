"""What keeps this theorem from being fully proved?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from knoten.console.flags import NODE
from knoten.console.prose import counted, table
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import NotFound, did_you_mean
from knoten.features.lean.blueprint.commands.common import (
    Project,
    blueprint_command,
    more_lines,
    open_project,
    problem_lines,
    warning_lines,
)
from knoten.features.lean.blueprint.doubts import FALLEN
from knoten.features.lean.blueprint.model import Blueprint, Statement
from knoten.features.lean.blueprint.nodes import status_of
from knoten.features.lean.blueprint.work import beneath, ready_step
from knoten.text.markdown import one_line


@dataclass
class Blocker:
    id: str
    status: str
    step: str | None
    """`state` or `prove`, if that can be done now."""
    reason: str
    used_by: str | None
    """The statement that uses it on a shortest way to the theorem. None for the theorem itself."""
    file: str
    line: int
    dead_ends: list[str] | None = None
    doubt: str | None = None
    """Why the graph has it as retracted, refuted or in question."""


@dataclass
class Blockers(Report):
    id: str
    status: str
    blockers: list[Blocker]
    """Those that it rests on. The theorem is not among them."""
    total: int
    problems: int
    itself: Blocker | None = None
    """What is left to do on the theorem, or what the graph holds against it."""


@operation("lean.blockers")
def blockers(
    call: Call, theorem: str, *, limit: int | None = None, as_of: str | None = None
) -> Blockers:
    """The unfinished or fallen statements that a theorem rests on, the ready ones first."""
    check_limit(limit)
    project = open_project(call, as_of)
    blueprint, goal = project.blueprint, _named(project, theorem)
    itself, found = _blocker(goal, None, goal, project), blockers_of(goal, project)
    shown = found[:limit]
    rows = [*shown, itself] if itself else shown
    dead_ends = project.dead_ends([row.id for row in rows])
    for row in rows:
        row.dead_ends = dead_ends.get(row.id)
    return Blockers(goal.id, status_of(goal), shown, len(found), len(blueprint.problems), itself)


def blockers_of(goal: Statement, project: Project) -> list[Blocker]:
    """The other statements that hold one back, the ready ones first."""
    statements = project.blueprint.statements
    known = statements | project.blueprint.others
    below = beneath(goal.id, lambda id: known[id].uses if id in statements else ())
    found = [row for id, user in below if (row := _blocker(known[id], user, goal, project))]
    return sorted(found, key=lambda row: row.step is None)


def _blocker(
    each: Statement, user: str | None, goal: Statement, project: Project
) -> Blocker | None:
    """The row for a statement, unless it is finished and has not fallen."""
    doubt = project.doubt(each.id)
    reason = _reason(each, goal, project.blueprint)
    if not reason and doubt.weight < FALLEN:
        return None
    step, reason = _step(each, project.blueprint), reason or "ticked, and fallen"
    return Blocker(
        each.id, status_of(each), step, reason, user, each.file, each.line, doubt=doubt.reason
    )


def _named(project: Project, name: str) -> Statement:
    """The statement with this label or Lean name, or with this name in the graph."""
    blueprint = project.blueprint
    found = blueprint.named(name)
    if not found and project.graph is not None:
        found = blueprint.named(project.graph.resolve(name) or name)
    if not found:
        statements = blueprint.statements.values()
        hint = (
            did_you_mean(name, [label for each in statements for label in each.labels])
            or did_you_mean(name, [lean for each in statements for lean in each.lean])
            or "Give a label or a Lean name."
        )
        raise NotFound(f"no statement '{name}' in {blueprint.root}", hint=hint)
    return found[0]


def _step(statement: Statement, blueprint: Blueprint) -> str | None:
    return ready_step(statement) if statement.id in blueprint.statements else None


def _reason(statement: Statement, goal: Statement, blueprint: Blueprint) -> str | None:
    """Why a statement holds back the goal. None if it does not."""
    if statement.id not in blueprint.statements:
        return f"no node of the graph ({statement.kind})"
    if statement.is_done and not statement.stated and not goal.is_done:
        return "proved, with no tick on its statement"
    if statement.is_done:
        lacks_proof = not (statement.proved or statement.is_definition)
        return "in Mathlib, with no ticked proof" if lacks_proof else None
    if step := ready_step(statement):
        return f"ready to {step}"
    if statement.stated:
        return "its proof uses something unstated" if statement.has_proof else "has no proof"
    return "marked as not ready" if statement.notready else "uses something unstated"


def _prose(result: Blockers) -> Iterator[str]:
    held = f"held back by {counted(result.total, 'statement')}"
    if not result.total:
        held = "with no blocker beneath it" if result.itself else "with no blocker"
    yield f"{one_line(result.id)} is {result.status}, {held}"
    cells = [(one_line(row.id), row.reason, _place(row, result.id)) for row in result.blockers]
    for row, line in zip(result.blockers, table(cells, "  "), strict=True):
        yield line
        yield from warning_lines(row.doubt, row.dead_ends)
    yield from more_lines(result.total, len(result.blockers))
    if own := result.itself:
        yield f"The statement itself: {own.reason} ({_place(own, result.id)})"
        yield from warning_lines(own.doubt, own.dead_ends)
    yield from problem_lines(result.problems)


def _place(row: Blocker, goal: str) -> str:
    through = "" if row.used_by in (None, goal) else f", through {row.used_by}"
    return one_line(f"{row.file}:{row.line}{through}")


COMMAND = blueprint_command(blockers, _prose, theorem=NODE)
