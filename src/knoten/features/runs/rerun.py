"""Running an experiment again, to see whether its results hold."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from knoten.console.command import Command, Flag
from knoten.console.flags import PARTITION
from knoten.console.invocation import Invocation
from knoten.console.prose import some, table, write_report_lines
from knoten.console.terminal import warn
from knoten.daily.writing.content import Content, fill
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation, procedure
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, KnotenError, StorageError, suggest
from knoten.features.runs.command.process import Streams
from knoten.features.runs.command.results_file import RESULTS_VARIABLE
from knoten.features.runs.command_line import CAPTURE, streams_for
from knoten.features.runs.comparing import enclosing_names, flattened, masked_names, tolerance_for
from knoten.features.runs.declare import declare
from knoten.features.runs.execution import Execution
from knoten.features.runs.recipe import Recipe, first_files, read_recipe, restoring_steps
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.drift import drifted_files
from knoten.model.names import slug
from knoten.model.node import Node
from knoten.model.numbers import Tolerance, tolerances
from knoten.model.vocabulary import Vocabulary
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, comma_list, is_missing

_GO_AHEAD = "Add --here to run it with the code as it is."
_ID_LENGTH = 150
_VALUE_WIDTH = 40


@dataclass
class Comparison:
    """One result, as the original gave it and as the rerun does."""

    name: str
    was: Value
    now: Value
    agrees: bool


@dataclass
class Replicated(Written):
    node: str
    original: str
    supports: bool
    comparisons: list[Comparison]
    unmeasured: list[str] = field(default_factory=list)
    """The original's results that the command did not give, or that hold a masked secret."""


class NotRerun(KnotenError):
    """The command was not run, or it gave nothing to compare. Nothing was filed."""


@procedure("rerun")
def rerun(
    workspace: Workspace,
    node: str,
    *,
    yes: bool | Callable[[str, str], bool] = False,
    here: bool = False,
    tolerance: float | str | None = None,
    capture: Mapping[str, str] | None = None,
    streams: Streams | None = None,
) -> Replicated:
    """Run a node's `repro.cmd`, and file a replication that supports or challenges the node.

    It runs only if `yes` is true, or is a function that says so when shown the command and its
    folder. `here` accepts code that differs from the record. `tolerance` may be a share, and may
    name results: "2%, seconds=50%".
    """
    allowed = tolerances(tolerance)
    recipe = read_recipe.run(workspace, node)
    original = recipe.node
    _check_tolerance_names(allowed, original)
    execution = _prepare(recipe, workspace.root, here)
    execution.choose_captures(original, capture or {})
    _record.run(workspace, original, execution, allowed, dry_run=True, rehearsal=True)
    is_confirmed = yes(execution.line, execution.folder) if callable(yes) else yes
    if not is_confirmed:
        hint = "Read the command, and if you trust it, answer yes or give --yes."
        raise NotRerun(f"this was not run: {execution.line}", hint=hint)
    execution.take_diff()
    filed = execution.run_and_file(
        streams, lambda: _record_if_measured(workspace, original, execution, allowed)
    )
    if isinstance(filed, NotRerun):
        raise filed
    return filed


def _check_tolerance_names(allowed: Mapping[str, Tolerance], original: Node) -> None:
    known = dict.fromkeys(original.results)
    for name in flattened(original.results):
        known |= dict.fromkeys(enclosing_names(name))
    unknown = [name for name in allowed if name and name not in known]
    if unknown:
        hint = suggest(unknown[0], known)
        raise InvalidInput(f"'{original.id}' has no result '{unknown[0]}'", hint=hint)


def _prepare(recipe: Recipe, graph: str, here: bool) -> Execution:
    """The execution of a node's command, once its code and its variables have been checked."""
    original, repro = recipe.node, recipe.node.mapping("repro")
    top, notes = _find_code(recipe, graph, here)
    folder = os.path.join(top, as_text(repro.get("cwd")))
    execution = Execution(graph, as_text(repro["cmd"]), folder)
    execution.notes += notes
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


def _find_code(recipe: Recipe, graph: str, here: bool) -> tuple[str, list[str]]:
    """The folder that `repro.cwd` starts from, and notes on what could not be checked there.

    That is the top of the code's repository, or the graph if no commit is recorded.
    """
    if not recipe.base:
        return graph, []
    nearby = list(Code.nearby(graph))
    repositories = [found for found in nearby if isinstance(found, Code)]
    for code in repositories:
        if code.existing([recipe.base]):
            return code.top, _check_files(recipe, code, graph, here)
    refusals = [found for found in nearby if isinstance(found, StorageError)]
    if refusals:
        raise refusals[0]
    if not here:
        hint = f"Run it from a clone of the code that has that commit. {_GO_AHEAD}"
        raise NotRerun(f"the code is at commit {recipe.base}, which is not here", hint=hint)
    top = repositories[0].top if repositories else "."
    return top, [f"{recipe.node.id} cites the commit {recipe.base[:12]}, which is not here."]


def _check_files(recipe: Recipe, code: Code, graph: str, here: bool) -> list[str]:
    """Refuses code that differs from the record. Gives a note on files that cannot be compared."""
    drifted = [] if here else drifted_files(code, recipe.base, recipe.diff, recipe.left_out)
    if drifted:
        message = f"the code differs from what was recorded, in {first_files(drifted)}"
        raise NotRerun(message, hint="\n".join([*restoring_steps(recipe, code, graph), _GO_AHEAD]))
    if not recipe.left_out:
        return []
    return [f"Its diff leaves out {first_files(recipe.left_out)}, so those may have changed since."]


def _record_if_measured(
    workspace: Workspace, original: Node, execution: Execution, allowed: Mapping[str, Tolerance]
) -> Replicated | NotRerun:
    """Files the replication, or gives the reason why not. Raising that would leave a backup.

    A command that fails, perhaps for lack of a library, is no evidence against its results.
    """
    finished = execution.finished
    assert finished
    if finished.failed:
        how = "was interrupted" if finished.interrupted else f"exited with {finished.exit_code}"
        return NotRerun(f"the command {how}, so nothing was filed")
    execution.expect_results(original.results)
    was, now = _both_sides(original, execution)
    shared, masked = was.keys() & now.keys(), masked_names(was, now)
    if not shared:
        hint = f"Have it write JSON to ${RESULTS_VARIABLE}, or give --capture NAME=REGEX."
        message = f"the command gave none of {some(list(was), 10)}, so nothing was filed"
        return NotRerun(message, hint="\n".join([*finished.problems, hint]))
    if shared == set(masked):
        message = "only masked secrets are left to compare, so nothing was filed"
        return NotRerun(message, hint=f"They are in {some(masked, 10)}.")
    return _record.run(workspace, original, execution, allowed)


def _both_sides(original: Node, execution: Execution) -> tuple[dict[str, Value], dict[str, Value]]:
    """The original's results that have a value, and those of the rerun, under dotted names."""
    recorded = flattened(execution.secrets.mask_all(original.results))
    was = {name: value for name, value in recorded.items() if not is_missing(value)}
    return was, flattened(execution.finished.results) if execution.finished else {}


@operation("rerun", writes=True)
def _record(
    call: Call,
    original: Node,
    execution: Execution,
    allowed: Mapping[str, Tolerance],
    dry_run: bool = False,
    rehearsal: bool = False,
) -> Replicated:
    """Files the replication. A `rehearsal` is the dry run before the command has run."""
    draft = Draft(call, dry_run)
    results = execution.finished.results if execution.finished else {}
    was, now = _both_sides(original, execution)
    masked = masked_names(was, now)
    if masked:
        call.notes.append(f"These hold a masked secret, and decide nothing: {some(masked, 10)}")
    comparisons, unmeasured = [], []
    for name in was:
        if name in now and name not in masked:
            tolerance = tolerance_for(name, allowed, draft.config.tolerances)
            agrees = tolerance.allows(was[name], now[name])
            comparisons.append(Comparison(name, was[name], now[name], agrees))
        else:
            unmeasured.append(name)
    supports = all(comparison.agrees for comparison in comparisons)
    node_id = f"rerun-{slug(original.id, _ID_LENGTH)}-{execution.id_suffix}"
    outcome = Replicated(node_id, original.id, supports, comparisons, unmeasured)
    with refusing(node_id):
        declare(draft, draft.words.type.replication)
        editor = draft.create(node_id)
        fill(editor, draft, _replication(outcome, allowed, draft.words))
        execution.write(draft, node_id, editor, results)
        call.notes += execution.remarks()
        return draft.submit(outcome, [node_id], execution.is_premature)


def _replication(
    outcome: Replicated, allowed: Mapping[str, Tolerance], words: Vocabulary
) -> Content:
    """What the replication's node says."""
    content: Content = {"type": words.type.replication, "status": words.status.alive}
    if outcome.supports:
        content["title"] = f"Reproduces {outcome.original}"
        content["links"] = {words.rel.supports: outcome.original}
    else:
        differences = [
            "- " + one_line(f"{row.name} was {as_text(row.was)}, and is {as_text(row.now)}")
            for row in outcome.comparisons
            if not row.agrees
        ]
        content["title"] = f"Does not reproduce {outcome.original}"
        content["links"] = {words.rel.challenges: outcome.original}
        content["sections"] = {"What differs": "\n".join(differences)}
    if allowed:
        parts = [f"{name}={limit.text}" if name else limit.text for name, limit in allowed.items()]
        content["fields"] = {"tolerance": ", ".join(parts)}
    return content


def replicated_lines(result: Replicated) -> Iterator[str]:
    yield from table([_cells(comparison) for comparison in result.comparisons], "  ")
    if result.unmeasured:
        yield f"  not measured again: {some(result.unmeasured, 10)}"
    yield from write_report_lines(result)
    if not result.supports:
        yield f"{result.node} challenges {result.original}"
    elif result.unmeasured:
        yield f"{result.node} supports {result.original}, but for {some(result.unmeasured, 3)}"
    else:
        yield f"{result.node} supports {result.original}"


def _cells(comparison: Comparison) -> list[str]:
    was, now = as_text(comparison.was), as_text(comparison.now)
    if not comparison.agrees and max(len(was), len(now)) > _VALUE_WIDTH:
        was, now = _from_first_difference(was, now)
    return [
        "✓" if comparison.agrees else "✗",
        comparison.name,
        f"was {one_line(was, _VALUE_WIDTH)}",
        f"is {one_line(now, _VALUE_WIDTH)}",
    ]


def _from_first_difference(was: str, now: str) -> tuple[str, str]:
    """Two long texts without the start that they share, if that would fill their columns."""
    alike = 0
    while alike < min(len(was), len(now)) and was[alike] == now[alike]:
        alike += 1
    if alike <= _VALUE_WIDTH // 2:
        return was, now
    start = alike - _VALUE_WIDTH // 4
    return f"…{was[start:]}", f"…{now[start:]}"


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
        "tolerance": Flag(
            "How far a result may be off: 0. For some only: 1%, seconds=50%.", "N|N%", kind=str
        ),
        "capture": CAPTURE,
        "partition": PARTITION,
    },
    omit=("streams",),
    run=_ask_and_rerun,
)
