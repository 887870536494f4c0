"""Running an experiment again, to see whether its results hold."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from knoten.analysis.noise import OTHER_CODE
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
from knoten.features.runs.command.seeds import Seeds, check_seed_count
from knoten.features.runs.command_line import CAPTURE, streams_for
from knoten.features.runs.comparing import (
    Comparison,
    FreshSeeds,
    enclosing_names,
    flattened,
    masked_names,
    tolerance_for,
)
from knoten.features.runs.declare import declare
from knoten.features.runs.execution import Execution
from knoten.features.runs.recipe import (
    Recipe,
    first_files,
    read_recipe,
    restoring_steps,
    results_by_seed,
)
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.drift import drifted_files
from knoten.model.names import slug
from knoten.model.node import Node
from knoten.model.numbers import Tolerance, tolerances
from knoten.model.vocabulary import Vocabulary
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, comma_list, is_missing

_GO_AHEAD = "Add --here to run it with the code as it is."
_GIVE_RESULTS = f"Have it write JSON to ${RESULTS_VARIABLE}, or give --capture NAME=REGEX."
_ID_LENGTH = 150
_VALUE_WIDTH = 40


@dataclass
class Replicated(Written):
    node: str
    original: str
    supports: bool
    comparisons: list[Comparison]
    unmeasured: list[str] = field(default_factory=list)
    """The original's results that the command did not give, or that hold a masked secret."""
    seeds: list[int] | None = None
    """The seeds that it was run with. Its results are then their means."""


class NotRerun(KnotenError):
    """The command was not run, or it gave nothing to compare. Nothing was filed."""


@dataclass
class _Request:
    """What the user asked of `rerun`."""

    recipe: Recipe
    execution: Execution
    allowed: Mapping[str, Tolerance]
    has_fresh_seeds: bool
    is_other_code: bool

    @property
    def original(self) -> Node:
        return self.recipe.node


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
    request = _Request(recipe, execution, allowed, seeds is not None, place.is_other_code)
    _record.run(workspace, request, dry_run=True, rehearsal=True)
    is_confirmed = yes(execution.line, execution.folder) if callable(yes) else yes
    if not is_confirmed:
        hint = "Read the command, and if you trust it, answer yes or give --yes."
        raise NotRerun(f"this was not run: {execution.line}", hint=hint)
    execution.take_diff()
    filed = execution.run_and_file(streams, lambda: _record_if_measured(workspace, request))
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


def _record_if_measured(workspace: Workspace, request: _Request) -> Replicated | NotRerun:
    """Files the replication, or gives the reason why not. Raising that would leave a backup.

    A command that fails, perhaps for lack of a library, is no evidence against its results.
    """
    execution, finished = request.execution, request.execution.finished
    assert finished
    if finished.failed:
        how = "was interrupted" if finished.interrupted else f"exited with {finished.exit_code}"
        hint = "\n".join(execution.seeds.remarks()) if execution.seeds else None
        return NotRerun(f"the command {how}, so nothing was filed", hint=hint)
    execution.expect_results(request.original.results)
    was, now = _both_sides(request.original, execution)
    shared, masked = was.keys() & now.keys(), masked_names(was, now)
    hint = "\n".join([*finished.problems, *execution.remarks_on_seeds(), _GIVE_RESULTS])
    if execution.seeds and not execution.seeds.are_complete:
        return NotRerun("not every seed gave the metric, so nothing was filed", hint=hint)
    if not shared:
        message = f"the command gave none of {some(list(was), 10)}, so nothing was filed"
        return NotRerun(message, hint=hint)
    if shared == set(masked):
        message = "only masked secrets are left to compare, so nothing was filed"
        return NotRerun(message, hint=f"They are in {some(masked, 10)}.")
    if all(row.decides is False for row in _compare(request)[0]):
        message = "no result can be judged across fresh seeds, so nothing was filed"
        return NotRerun(message, hint="That takes a number from every seed, or --tolerance.")
    return _record.run(workspace, request)


def _both_sides(original: Node, execution: Execution) -> tuple[dict[str, Value], dict[str, Value]]:
    """The original's results that have a value, and those of the rerun, under dotted names."""
    recorded = flattened(execution.secrets.mask_all(original.results))
    was = {name: value for name, value in recorded.items() if not is_missing(value)}
    return was, flattened(execution.finished.results) if execution.finished else {}


def _compare(request: _Request) -> tuple[list[Comparison], list[str]]:
    """The original's results beside those of the rerun, and the names of those that cannot be."""
    recipe, seeds = request.recipe, request.execution.seeds
    was, now = _both_sides(request.original, request.execution)
    comparable = now.keys() - masked_names(was, now)
    fresh = None
    if seeds and request.has_fresh_seeds:
        earlier = results_by_seed(request.original).values()
        fresh = FreshSeeds(earlier, seeds.results.values(), recipe.metric, recipe.noise)

    def compare(name: str) -> Comparison:
        tolerance = tolerance_for(name, request.allowed, recipe.tolerances)
        if fresh:
            return fresh.compare(name, was[name], now[name], tolerance)
        agrees = (tolerance or Tolerance()).allows(was[name], now[name])
        return Comparison(name, was[name], now[name], agrees)

    unmeasured = [name for name in was if name not in comparable]
    return [compare(name) for name in was if name in comparable], unmeasured


@operation("rerun", writes=True)
def _record(
    call: Call, request: _Request, dry_run: bool = False, rehearsal: bool = False
) -> Replicated:
    """Files the replication. A `rehearsal` is the dry run before the command has run."""
    draft, original, execution = Draft(call, dry_run), request.original, request.execution
    results = execution.finished.results if execution.finished else {}
    if masked := masked_names(*_both_sides(original, execution)):
        call.notes.append(f"These hold a masked secret, and decide nothing: {some(masked, 10)}")
    comparisons, unmeasured = _compare(request)
    supports = not any(comparison.challenges for comparison in comparisons)
    node_id = f"rerun-{slug(original.id, _ID_LENGTH)}-{execution.id_suffix}"
    seeds = execution.seeds.planned if execution.seeds else None
    outcome = Replicated(node_id, original.id, supports, comparisons, unmeasured, seeds)
    with refusing(node_id):
        declare(draft, draft.words.type.replication)
        editor = draft.create(node_id)
        fill(editor, draft, _replication(outcome, request.allowed, draft.words))
        if request.is_other_code:
            editor.frontmatter.set(OTHER_CODE, True)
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
            if row.challenges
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
    if result.seeds:
        yield f"  seeds: {some([str(seed) for seed in result.seeds], 10)}"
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
    mark = "✓" if comparison.agrees else "✗"
    return [
        "·" if comparison.decides is False else mark,
        comparison.name,
        f"was {one_line(was, _VALUE_WIDTH)}",
        f"is {one_line(now, _VALUE_WIDTH)}",
        "" if comparison.error is None else f"standard error {comparison.error:g}",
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
