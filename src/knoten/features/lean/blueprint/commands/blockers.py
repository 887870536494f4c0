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
from knoten.errors import NotFound, nearest
from knoten.features.lean.blueprint.commands.common import (
    Project,
    blueprint_command,
    dead_end_lines,
    more_lines,
    open_project,
    problem_lines,
)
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


@dataclass
class Blockers(Report):
    id: str
    status: str
    blockers: list[Blocker]
    total: int
    problems: int


@operation("lean.blockers")
def blockers(
    call: Call, theorem: str, *, limit: int | None = None, as_of: str | None = None
) -> Blockers:
    """The unfinished statements among a theorem and all that it rests on, the ready ones first."""
    check_limit(limit)
    project = open_project(call, as_of)
    blueprint, goal = project.blueprint, _named(project, theorem)
    found = blockers_of(goal, blueprint)
    shown = found[:limit]
    dead_ends = project.dead_ends([row.id for row in shown])
    for row in shown:
        row.dead_ends = dead_ends.get(row.id)
    return Blockers(goal.id, status_of(goal), shown, len(found), len(blueprint.problems))


def blockers_of(goal: Statement, blueprint: Blueprint) -> list[Blocker]:
    """All that holds a statement back, itself included, the ready ones first."""
    known = blueprint.statements | blueprint.others
    below = beneath(goal.id, lambda id: known[id].uses if id in blueprint.statements else ())
    found = [
        Blocker(id, status_of(each), _step(each, blueprint), reason, user, each.file, each.line)
        for id, user in [(goal.id, None), *below]
        if (reason := _reason(each := known[id], goal, blueprint))
    ]
    return sorted(found, key=lambda row: row.step is None)


def _named(project: Project, name: str) -> Statement:
    """The statement with this label or Lean name, or with this name in the graph."""
    blueprint = project.blueprint
    found = blueprint.named(name)
    if not found and project.graph is not None:
        found = blueprint.named(project.graph.resolve(name) or name)
    if not found:
        guess = nearest(name, blueprint.statements)
        hint = f"Did you mean '{guess}'?" if guess else "Give a label or a Lean name."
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
    yield f"{one_line(result.id)} is {result.status}, {held if result.total else 'with no blocker'}"
    cells = [(one_line(row.id), row.reason, _place(row, result.id)) for row in result.blockers]
    for row, line in zip(result.blockers, table(cells, "  "), strict=True):
        yield line
        yield from dead_end_lines(row.dead_ends)
    yield from more_lines(result.total, len(result.blockers))
    yield from problem_lines(result.problems)


def _place(row: Blocker, goal: str) -> str:
    through = "" if row.used_by in (None, goal) else f", through {row.used_by}"
    return one_line(f"{row.file}:{row.line}{through}")


COMMAND = blueprint_command(blockers, _prose, theorem=NODE)
