"""What the commands on a blueprint share: finding it, and the lines of their lists."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from knoten.console.command import Command, Spec
from knoten.console.flags import BLUEPRINT, capped
from knoten.console.invocation import Invocation
from knoten.console.prose import counted, some
from knoten.engine.call import Call
from knoten.engine.operation import Operation
from knoten.errors import NotFound
from knoten.features.lean.blueprint.dead_ends import dead_ends
from knoten.features.lean.blueprint.doubts import NO_DOUBT, Doubt, doubts
from knoten.features.lean.blueprint.locating import lean_workspace
from knoten.features.lean.blueprint.model import Blueprint
from knoten.features.lean.blueprint.source import blueprint_version
from knoten.model.snapshot import Snapshot
from knoten.text.markdown import one_line

_ROWS = 10
_DEAD_ENDS_NAMED = 3


@dataclass
class Project:
    """A blueprint, and the graph beside it, if there is one."""

    blueprint: Blueprint
    graph: Snapshot | None

    def dead_ends(self, ids: Collection[str]) -> dict[str, list[str]]:
        """The ids of the dead ends of those of these statements that have any."""
        found = {} if self.graph is None else dead_ends(self.graph, ids)
        return {id: [node.id for node in nodes] for id, nodes in found.items()}

    def doubt(self, id: str) -> Doubt:
        return self._doubts.get(id, NO_DOUBT)

    @functools.cached_property
    def _doubts(self) -> dict[str, Doubt]:
        return {} if self.graph is None else doubts(self.graph)


def open_project(call: Call, as_of: str | None = None) -> Project:
    """The project that a command is about. A blueprint with no statement is an error."""
    store = call.store
    call.moment = None if as_of is None else store.moment(as_of)
    graph = None
    read = functools.partial(store.at, call.moment) if call.moment else store.work_tree
    if store.place.has_files:
        graph = read()
        call.unreadable = graph.unreadable
    config = None if graph is None else graph.config
    blueprint = blueprint_version(store, config, call.moment).blueprint
    if not blueprint.statements:
        when = f" as of {as_of}" if as_of else ""
        hint = one_line(str(blueprint.problems[0])) if blueprint.problems else None
        raise NotFound(f"{blueprint.root} has no statement with a label{when}", hint=hint)
    if graph is None and store.place.blueprint:
        graph = read()  # without a graph.yaml, the commits may still refute a statement
    return Project(blueprint, graph)


def blueprint_command(
    target: Operation[..., Any], prose: Callable[[Any], Iterable[str]], **arguments: Spec
) -> Command:
    def run(invocation: Invocation, **given: Any) -> None:
        workspace = lean_workspace(invocation)
        invocation.place = workspace.place
        invocation.report(target.run(workspace, **given), prose)

    limit = capped(_ROWS, "Every row, and not ten.")
    return Command(target, flags={**arguments, "blueprint": BLUEPRINT, "limit": limit}, run=run)


def warning_lines(doubt: str | None, dead_ends: Sequence[str] | None) -> Iterator[str]:
    """What to know of a statement before working on it."""
    if doubt:
        yield f"    {one_line(doubt)}"
    if dead_ends:
        yield f"    {counted(len(dead_ends), 'dead end')}: {some(dead_ends, _DEAD_ENDS_NAMED)}"


def more_lines(total: int, shown: int, indent: str = "  ") -> Iterator[str]:
    if total > shown:
        yield f"{indent}… and {total - shown} more; --all lists them"


def problem_lines(problems: int) -> Iterator[str]:
    """A warning that the answer rests on a blueprint with faults."""
    if problems:
        yield f"The blueprint has {counted(problems, 'problem')}: see `knoten lean status`."
