"""Running an experiment again, to see whether its results hold."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from knoten.daily.writing.content import fill
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation, procedure
from knoten.engine.result import Result
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, KnotenError, StorageError, suggest
from knoten.features.runs.code import Code
from knoten.features.runs.declare import declare
from knoten.features.runs.execution import Execution
from knoten.features.runs.process import Streams
from knoten.features.runs.results_file import RESULTS_VARIABLE
from knoten.model.names import slug
from knoten.model.node import Node
from knoten.model.numbers import Tolerance, tolerances
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, comma_list, is_missing

_GO_AHEAD = "Add --here to run it with the code as it is."
_NAMED = 5
_ID_LENGTH = 150


@dataclass
class Comparison:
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
    """The original's results that the command did not give."""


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
    recipe = _recipe.run(workspace, node)
    original, repro = recipe.node, recipe.node.mapping("repro")
    for name in allowed.keys() - {"", *original.results}:
        hint = suggest(name, original.results)
        raise InvalidInput(f"'{original.id}' has no result '{name}'", hint=hint)
    folder, notes = _folder(recipe, workspace.root, here)
    execution = Execution(workspace.root, as_text(repro["cmd"]), folder)
    execution.notes += notes
    execution.variables = sorted({*execution.variables, *_required_variables(original)})
    execution.expect_results(original.results)
    execution.recall_captures(original, capture or {})
    _file.run(workspace, original, execution, allowed, dry_run=True, rehearsal=True)
    if not (yes(execution.line, execution.folder) if callable(yes) else yes):
        hint = "Read the command, and if you trust it, answer yes or give --yes."
        raise NotRerun(f"this was not run: {execution.line}", hint=hint)
    execution.note_code()
    filed = execution.carry_out(
        streams, lambda: _file_if_measured(workspace, original, execution, allowed)
    )
    if isinstance(filed, NotRerun):
        raise filed
    return filed


def _required_variables(original: Node) -> list[str]:
    """The variables that stand for secrets in its command. Without them it is another command."""
    names = comma_list(original.mapping("repro").get("variables"))
    if unset := [name for name in names if not os.environ.get(name)]:
        hint = "The record keeps no secret. Set each in the environment, and run this again."
        raise NotRerun(f"the command needs a value for {', '.join(unset)}", hint=hint)
    return names


@dataclass
class _Recipe(Result):
    """A node to run again, and what it records of its code."""

    node: Node
    base: str
    """The commit that the diff applies to. It is empty if none is recorded."""
    diff: bytes
    diff_file: str | None
    left_out: list[str]


@operation("recipe")
def _recipe(call: Call, name: str) -> _Recipe:
    snapshot = call.read()
    node = snapshot.require(name)
    repro = node.mapping("repro")
    if is_missing(repro.get("cmd")) or not isinstance(repro["cmd"], str):
        hint = f"Give it one: knoten update {shlex.quote(node.id)} --field repro.cmd=..."
        raise InvalidInput(f"'{node.id}' has no command in `repro.cmd`", hint=hint)
    if is_missing(node.results):
        raise InvalidInput(f"'{node.id}' has no results to compare with")
    base = as_text(repro.get("diff_base") or repro.get("commit"))
    path = snapshot.attachment(node, as_text(repro["diff"])) if repro.get("diff") else None
    if (data := snapshot.read(path) if path else b"") is None:
        raise InvalidInput(f"{path} holds its code, and is missing")
    diff_file = path and os.path.join(call.store.root, path)
    return _Recipe(node, base, data, diff_file, comma_list(repro.get("left_out")))


def _folder(recipe: _Recipe, graph: str, here: bool) -> tuple[str, list[str]]:
    """Where to run the command, and notes on what could not be checked of the code there.

    `cwd` starts from the top of the code's repository, or with no commit, from the graph.
    """
    inner = as_text(recipe.node.mapping("repro").get("cwd"))
    if not recipe.base:
        return os.path.join(graph, inner), []
    nearby = list(Code.nearby(graph))
    codes = [each for each in nearby if isinstance(each, Code)]
    refusals = [each for each in nearby if isinstance(each, StorageError)]
    code = next((each for each in codes if each.existing([recipe.base])), None)
    if code is None and refusals:
        raise refusals[0]
    if code is None and here:
        note = f"{recipe.node.id} cites the commit {recipe.base[:12]}, which is not here."
        return os.path.join(codes[0].top if codes else ".", inner), [note]
    if code is None:
        hint = f"Run it from a clone of the code that has that commit. {_GO_AHEAD}"
        raise NotRerun(f"the code is at commit {recipe.base}, which is not here", hint=hint)
    if not here and (changed := code.differences(recipe.base, recipe.diff, recipe.left_out)):
        hint = "\n".join([*_restoring(recipe, code, graph), _GO_AHEAD])
        raise NotRerun(f"the code differs from what was recorded, in {_some(changed)}", hint=hint)
    unchecked = f"Its diff leaves out {_some(recipe.left_out)}, so those may have changed since."
    return os.path.join(code.top, inner), [unchecked] if recipe.left_out else []


def _some(files: list[str]) -> str:
    return ", ".join(files[:_NAMED]) + (" and more" if len(files) > _NAMED else "")


def _restoring(recipe: _Recipe, code: Code, graph: str) -> list[str]:
    copy = f"{code.top}-{recipe.node.id}"
    commands = [["git", "-C", code.top, "worktree", "add", "--detach", copy, recipe.base]]
    for path, commit in code.checkouts(recipe.base):
        submodule = f"{code.top}/{path}"
        commands.append(
            ["git", "-C", submodule, "worktree", "add", "--detach", f"{copy}/{path}", commit]
        )
    commands.append(["cd", copy])
    if recipe.diff_file:
        commands.append(["git", "apply", recipe.diff_file])
    commands.append(["knoten", "-C", graph, "rerun", recipe.node.id])
    heading = "These restore it beside your files"
    if recipe.left_out:
        heading += f", but for {_some(recipe.left_out)}, which the diff leaves out"
    return [f"{heading}:", *map(shlex.join, commands)]


def _file_if_measured(
    workspace: Workspace, original: Node, execution: Execution, allowed: Mapping[str, Tolerance]
) -> Replicated | NotRerun:
    """A command that fails, perhaps for lack of a library, is no evidence against its results."""
    finished = execution.finished
    assert finished
    if finished.failed:
        how = "was interrupted" if finished.interrupted else f"exited with {finished.exit_code}"
        return NotRerun(f"the command {how}, so nothing was filed")
    execution.expect_results(original.results)
    if finished.results.keys().isdisjoint(_measured(original)):
        hint = f"Have it write JSON to ${RESULTS_VARIABLE}, or give --capture NAME=REGEX."
        message = f"the command gave none of {', '.join(original.results)}, so nothing was filed"
        return NotRerun(message, hint="\n".join([*finished.problems, hint]))
    return _file.run(workspace, original, execution, allowed)


def _measured(node: Node) -> dict[str, Value]:
    return {name: value for name, value in node.results.items() if not is_missing(value)}


@operation("rerun", writes=True)
def _file(
    call: Call,
    original: Node,
    execution: Execution,
    allowed: Mapping[str, Tolerance],
    dry_run: bool = False,
    rehearsal: bool = False,
) -> Replicated:
    """Files the replication. A `rehearsal` is the dry run before the command has run."""
    draft = Draft(call, dry_run)
    words, results = draft.words, execution.finished.results if execution.finished else {}
    comparisons = []
    for name, was in execution.secrets.mask_all(_measured(original)).items():
        if name in results:
            given = allowed.get(name) or allowed.get("")
            tolerance = given or draft.config.tolerances.get(name) or Tolerance()
            comparisons.append(
                Comparison(name, was, results[name], tolerance.allows(was, results[name]))
            )
    supports = all(comparison.agrees for comparison in comparisons)
    node_id = f"rerun-{slug(original.id, _ID_LENGTH)}-{execution.token}"
    differing = [
        f"- {one_line(f'{each.name} was {as_text(each.was)}, and is {as_text(each.now)}')}"
        for each in comparisons
        if not each.agrees
    ]
    told = [f"{name}={each.text}".removeprefix("=") for name, each in allowed.items()]
    with refusing(node_id):
        declare(draft, words.type.replication)
        editor = draft.create(node_id)
        fill(
            editor,
            draft,
            {
                "type": words.type.replication,
                "status": words.status.alive,
                "title": f"{'Reproduces' if supports else 'Does not reproduce'} {original.id}",
                "links": {words.rel.supports if supports else words.rel.challenges: original.id},
                "fields": {"tolerance": ", ".join(told)} if allowed else {},
                "sections": {} if supports else {"What differs": "\n".join(differing)},
            },
        )
        execution.write(draft, node_id, editor, results)
        call.notes += execution.remarks()
        unmeasured = [name for name in _measured(original) if name not in results]
        outcome = Replicated(node_id, original.id, supports, comparisons, unmeasured)
        return draft.submit(outcome, [node_id], execution.awaits)
