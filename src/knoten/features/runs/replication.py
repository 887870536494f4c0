"""Judging what a rerun gave against the original, and filing that as a replication."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from knoten.analysis.loops.noise import OTHER_CODE
from knoten.console.prose import some, table, write_report_lines
from knoten.daily.writing.content import Content, fill
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.engine.workspace import Workspace
from knoten.errors import KnotenError
from knoten.features.runs.command.results_file import RESULTS_VARIABLE
from knoten.features.runs.comparing import (
    Comparison,
    FreshSeeds,
    flattened,
    masked_names,
    tolerance_for,
)
from knoten.features.runs.declare import declare
from knoten.features.runs.execution import Execution
from knoten.features.runs.recipe import (
    Recipe,
    results_by_seed,
)
from knoten.model.names import slug
from knoten.model.node import Node
from knoten.model.numbers import Tolerance
from knoten.model.vocabulary import Vocabulary
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, is_missing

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
class RerunRequest:
    """What the user asked of `rerun`."""

    recipe: Recipe
    execution: Execution
    allowed: Mapping[str, Tolerance]
    has_fresh_seeds: bool
    is_other_code: bool

    @property
    def original(self) -> Node:
        return self.recipe.node


def file_if_measured(workspace: Workspace, request: RerunRequest) -> Replicated | NotRerun:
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
    return file_replication.run(workspace, request)


def _both_sides(original: Node, execution: Execution) -> tuple[dict[str, Value], dict[str, Value]]:
    """The original's results that have a value, and those of the rerun, under dotted names."""
    recorded = flattened(execution.secrets.mask_all(original.results))
    was = {name: value for name, value in recorded.items() if not is_missing(value)}
    return was, flattened(execution.finished.results) if execution.finished else {}


def _compare(request: RerunRequest) -> tuple[list[Comparison], list[str]]:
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
def file_replication(
    call: Call, request: RerunRequest, dry_run: bool = False, rehearsal: bool = False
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
