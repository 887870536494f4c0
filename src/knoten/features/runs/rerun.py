"""Running an experiment again, to see whether its results hold."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from knoten.console.command import Command, Flag
from knoten.console.flags import PARTITION
from knoten.console.invocation import Invocation
from knoten.console.terminal import warn
from knoten.engine.operation import procedure
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, StorageError, suggest
from knoten.features.runs.command.process import Streams
from knoten.features.runs.command.seeds import Seeds, check_seed_count
from knoten.features.runs.command_line import CAPTURE, streams_for
from knoten.features.runs.comparing import (
    enclosing_names,
    flattened,
)
from knoten.features.runs.execution import Execution
from knoten.features.runs.recipe import (
    Recipe,
    first_files,
    read_recipe,
    restoring_steps,
    results_by_seed,
)
from knoten.features.runs.replication import (
    NotRerun,
    Replicated,
    RerunRequest,
    file_if_measured,
    file_replication,
    replicated_lines,
)
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.drift import drifted_files
from knoten.model.node import Node
from knoten.model.numbers import Tolerance, tolerances
from knoten.text.values import as_text, comma_list

_GO_AHEAD = "Add --here to run it with the code as it is."


class _Place(NamedTuple):
    """Where a node's command is run again."""

    top: str
    """The folder that `repro.cwd` starts from."""
    notes: list[str]
    """What could not be checked there."""
    is_other_code: bool = False
    """Whether the code differs from the record, or its commit is not there to tell."""


@procedure("rerun")
def rerun(
    workspace: Workspace,
    node: str,
    *,
    yes: bool | Callable[[str, str], bool] = False,
    here: bool = False,
    seeds: int | None = None,
    tolerance: float | str | None = None,
    capture: Mapping[str, str] | None = None,
    streams: Streams | None = None,
) -> Replicated:
    """Run a node's `repro.cmd`, and file a replication that supports or challenges the node.

    It runs only if `yes` is true, or is a function that says so when shown the command and its
    folder. `here` accepts code that differs from the record. `seeds` runs it with so many fresh
    seeds, in place of the node's own. `tolerance` may be a share, and may name results:
    "2%, seconds=50%".
    """
    allowed = tolerances(tolerance)
    recipe = read_recipe.run(workspace, node)
    _check_tolerance_names(allowed, recipe.node)
    chosen = _choose_seeds(recipe, seeds, has_tolerance=bool(allowed or recipe.tolerances))
    place = _find_code(recipe, workspace.root, here, seeds)
    execution = _prepare(recipe, workspace.root, place)
    execution.seeds = chosen
    execution.choose_captures(recipe.node, capture or {})
    request = RerunRequest(recipe, execution, allowed, seeds is not None, place.is_other_code)
    file_replication.run(workspace, request, dry_run=True, rehearsal=True)
    is_confirmed = yes(execution.line, execution.folder) if callable(yes) else yes
    if not is_confirmed:
        hint = "Read the command, and if you trust it, answer yes or give --yes."
        raise NotRerun(f"this was not run: {execution.line}", hint=hint)
    execution.take_diff()
    filed = execution.run_and_file(streams, lambda: file_if_measured(workspace, request))
    if isinstance(filed, NotRerun):
        raise filed
    return filed


def _choose_seeds(recipe: Recipe, count: int | None, *, has_tolerance: bool) -> Seeds | None:
    """So many fresh seeds, or with no count the node's own, if it has any."""
    own = list(results_by_seed(recipe.node))
    if count is None:
        return Seeds(own, recipe.metric) if own else None
    check_seed_count(count)
    if count == 1 and len(own) <= 1 and not (recipe.noise or has_tolerance):
        raise InvalidInput(
            "one seed against one cannot show whether they differ by more than luck",
            hint="Give --seeds 2 or more, or --tolerance.",
        )
    return Seeds(recipe.fresh_seeds(count), recipe.metric)


def _check_tolerance_names(allowed: Mapping[str, Tolerance], original: Node) -> None:
    known = dict.fromkeys(original.results)
    for name in flattened(original.results):
        known |= dict.fromkeys(enclosing_names(name))
    unknown = [name for name in allowed if name and name not in known]
    if unknown:
        hint = suggest(unknown[0], known)
        raise InvalidInput(f"'{original.id}' has no result '{unknown[0]}'", hint=hint)


def _prepare(recipe: Recipe, graph: str, place: _Place) -> Execution:
    """The execution of a node's command, once its variables have been checked."""
    original, repro = recipe.node, recipe.node.mapping("repro")
    folder = os.path.join(place.top, as_text(repro.get("cwd")))
    execution = Execution(graph, as_text(repro["cmd"]), folder)
    execution.notes += place.notes
    execution.variables = sorted({*execution.variables, *_required_variables(original)})
    execution.expect_results(original.results)
    return execution


def _required_variables(original: Node) -> list[str]:
    """The variables that stand for secrets in a node's command. All must be set."""
    names = comma_list(original.mapping("repro").get("variables"))
    unset = [name for name in names if not os.environ.get(name)]
    if unset:
        hint = "The record keeps no secret. Set each in the environment, and run this again."
        raise NotRerun(f"the command needs a value for {', '.join(unset)}", hint=hint)
    return names


def _find_code(recipe: Recipe, graph: str, here: bool, seeds: int | None) -> _Place:
    """The top of the code's repository, or the graph if no commit is recorded."""
    if not recipe.base:
        return _Place(graph, [])
    nearby = list(Code.nearby(graph))
    repositories = [found for found in nearby if isinstance(found, Code)]
    for code in repositories:
        if code.existing([recipe.base]):
            if not here:
                _refuse_other_code(recipe, code, graph, seeds)
            return _Place(code.top, _unchecked_files(recipe), here and _differs(recipe, code))
    refusals = [found for found in nearby if isinstance(found, StorageError)]
    if refusals:
        raise refusals[0]
    if not here:
        hint = f"Run it from a clone of the code that has that commit. {_GO_AHEAD}"
        raise NotRerun(f"the code is at commit {recipe.base}, which is not here", hint=hint)
    top = repositories[0].top if repositories else "."
    note = f"{recipe.node.id} cites the commit {recipe.base[:12]}, which is not here."
    return _Place(top, [note], is_other_code=True)


def _refuse_other_code(recipe: Recipe, code: Code, graph: str, seeds: int | None) -> None:
    drifted = drifted_files(code, recipe.base, recipe.diff, recipe.left_out)
    if drifted:
        message = f"the code differs from what was recorded, in {first_files(drifted)}"
        steps = restoring_steps(recipe, code, graph, seeds)
        raise NotRerun(message, hint="\n".join([*steps, _GO_AHEAD]))


def _differs(recipe: Recipe, code: Code) -> bool:
    try:
        return bool(drifted_files(code, recipe.base, recipe.diff, recipe.left_out))
    except StorageError:  # its diff does not apply, and --here asks to go ahead all the same
        return True


def _unchecked_files(recipe: Recipe) -> list[str]:
    if not recipe.left_out:
        return []
    return [f"Its diff leaves out {first_files(recipe.left_out)}, so those may have changed since."]


def _ask_and_rerun(invocation: Invocation, /, yes: bool, **arguments: Any) -> None:
    def confirm(line: str, folder: str) -> bool:
        warn(f"in {folder}", details=[f"  $ {line}"])
        if yes:
            return True
        print("Run it? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    streams = streams_for(invocation)
    result = rerun.run(invocation.workspace, yes=confirm, streams=streams, **arguments)
    invocation.report(result, replicated_lines, ok=result.supports)


COMMAND = Command(
    rerun,
    help="Run a node's repro.cmd again, and file whether its results hold. If not, exit with 1.",
    flags={
        "yes": Flag("Run the command without asking.", spelling="--yes -y", kind=bool),
        "here": Flag("Go ahead although the code differs from the record."),
        "seeds": Flag("Run it with N fresh seeds, and compare the means.", "N", at_least=1),
        "tolerance": Flag(
            "How far a result may be off, such as 0.01 or '1%, seconds=50%'. The default is 0.",
            "N|N%",
            kind=str,
        ),
        "capture": CAPTURE,
        "partition": PARTITION,
    },
    omit=("streams",),
    run=_ask_and_rerun,
)
