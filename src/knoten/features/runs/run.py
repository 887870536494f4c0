"""Running a command, and keeping what came of it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, Unpack

from knoten.analysis.loops.runs import Run, runs
from knoten.console.command import AfterDashes, Command, Flag
from knoten.console.failure import explain
from knoten.console.flags import NODE, PARTITION, SEMANTIC, Pairs
from knoten.console.invocation import Invocation
from knoten.console.prose import write_report_lines
from knoten.console.run_prose import measured
from knoten.console.terminal import escape_controls
from knoten.daily.writing.content import Content
from knoten.daily.writing.content_flags import ADDITION_FLAGS, FILE_FLAGS
from knoten.daily.writing.look_alikes import LookAlike, repetition_warning
from knoten.daily.writing.prose import look_alike_lines
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation, procedure
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput
from knoten.features.runs.announcing import alike_by_title, earlier_tries
from knoten.features.runs.command.process import Finished, Streams
from knoten.features.runs.command.seeds import Seeds, check_seed_count
from knoten.features.runs.command_line import CAPTURE, streams_for
from knoten.features.runs.execution import Execution, Unrecorded
from knoten.features.runs.filing import RunRequest, file_experiment, file_run
from knoten.features.runs.judging import Judging, Keep, better_measurement
from knoten.features.runs.lessons.reminder import reminder
from knoten.model.snapshot import Snapshot
from knoten.text.markdown import one_line
from knoten.text.settings import literal
from knoten.text.values import Value, as_text


@dataclass
class Ran(Written):
    status: str
    """RECORDED, DRY_RUN, or SKIPPED."""
    node: str
    """If it was skipped, the earlier run that it would have repeated."""
    node_status: str
    exit_code: int
    results: dict[str, Value] = field(default_factory=dict)
    run: Run | None = None
    similar: list[LookAlike] | None = None
    warning: str | None = None
    tried: list[str] | None = None
    """What was said of earlier runs before the command started."""


@procedure("run")
def run(
    workspace: Workspace,
    command: str | Sequence[str],
    id: str | None = None,
    *,
    series: str | None = None,
    metric: str | None = None,
    capture: Mapping[str, str] | None = None,
    params: Mapping[str, Value] | None = None,
    seeds: int | None = None,
    noise: float | None = None,
    keep: Keep = "better",
    sweep: bool = False,
    skip_tried: bool = False,
    folder: str | os.PathLike[str] = ".",
    streams: Streams | None = None,
    dry_run: bool = False,
    **content: Unpack[Content],
) -> Ran:
    """Run a command in `folder`, and file it as a run of a series, or as the experiment `id`.

    One string is a line for the shell. `metric` is `NAME:min` or `NAME:max`, and `capture` maps
    result names to patterns for lines of the output. With `seeds`, it is run so many times, with
    `{seed}` in it replaced, and the means are filed. With `skip_tried`, a repeat of a discarded
    run is not run. The other arguments are those of `commit`. A dry run judges what can be judged
    beforehand, and runs nothing.
    """
    judging = Judging(metric or None, noise, keep, sweep)
    if id and (series or skip_tried or judging != Judging()):
        raise InvalidInput("an experiment has no series or metric", hint="Leave out the ID.")
    execution = Execution(workspace.root, command, os.fspath(folder), params)
    if seeds is not None:
        check_seed_count(seeds)
        execution.seeds = Seeds(range(seeds))
    request = RunRequest(execution, id, series, judging, capture or {}, params or {}, content)
    rehearsed = _record.run(workspace, request, dry_run=True, rehearsal=True)
    if dry_run:
        return rehearsed
    _announce(request.tries.lines, streams[1] if streams else sys.stderr)
    if skip_tried and request.tries.skip_for:
        return _skipped(request.tries.skip_for, request.tries.lines)
    return execution.run_and_file(streams, lambda: _record.run(workspace, request))


@operation("run", writes=True)
def _record(call: Call, request: RunRequest, dry_run: bool = False, rehearsal: bool = False) -> Ran:
    """Files the run. A `rehearsal` is the dry run before the command, when there are no results."""
    draft, execution = Draft(call, dry_run), request.execution
    finished, draft.is_quick = execution.finished or Finished(), rehearsal
    with refusing(request.id or request.series):
        if request.id:
            node = file_experiment(draft, request, request.id, finished)
        else:
            node = file_run(draft, request, finished)
        call.notes += execution.remarks()
        status = "DRY_RUN" if dry_run else "RECORDED"
        outcome = Ran(status, node.id, node.status, finished.exit_code, node.results)
        draft.submit(outcome, [node.id], execution.is_premature)
    after = draft.after()
    if not request.id:
        outcome.run = runs(after)[node.id]
    if rehearsal:
        _prepare(request, outcome.run, draft.before)
    elif outcome.run:
        remarks = better_measurement(outcome.run, after), reminder(after, node.id)
        outcome.notes += filter(None, remarks)
    outcome.tried = request.tries.lines or None
    if node.title != one_line(execution.line):
        outcome.similar = alike_by_title(node, outcome.run, request.tries, draft.before) or None
        outcome.warning = repetition_warning(outcome.similar)
    return outcome


def _prepare(request: RunRequest, planned: Run | None, snapshot: Snapshot) -> None:
    """Takes the code and looks for earlier tries, once the rehearsal has found base and metric."""
    execution = request.execution
    execution.take_diff(request.diff_from)
    if planned is None:
        return
    execution.take_edit(request.base_code, has_base=request.diff_from is not None)
    request.tries = earlier_tries(request, snapshot)
    if execution.seeds:
        execution.seeds.metric = planned.metric


def _announce(lines: list[str], stream: IO[str]) -> None:
    if lines:
        print(*map(escape_controls, lines), sep="\n", file=stream, flush=True)


def _skipped(earlier: Run, lines: list[str]) -> Ran:
    return Ran("SKIPPED", earlier.id, earlier.status, 1, run=earlier, tried=lines)


def ran_lines(result: Ran) -> Iterator[str]:
    if result.status == "SKIPPED":
        yield f"{result.node} skipped {measured(result.run) if result.run else ''}".rstrip()
        return
    if result.diff is not None:
        yield from result.tried or []
    yield from look_alike_lines(result.warning, result.similar)
    yield from write_report_lines(result)
    if result.diff is None:
        yield f"{result.node} {result.node_status} {_summary(result)}".rstrip()


def _summary(result: Ran) -> str:
    """The exit code of a failure, else the metric and its difference, else all results."""
    if result.exit_code:
        return f"exit code {result.exit_code}"
    metric = measured(result.run) if result.run else ""
    return metric or one_line(as_text(result.results)[1:-1], 200)


def _read_params(invocation: Invocation, pairs: Pairs) -> dict[str, Value]:
    return {name: literal(text.strip()) for name, text in pairs}


def _run_and_exit_as_it_did(invocation: Invocation, /, **arguments: Any) -> None:
    try:
        result = run.run(invocation.workspace, streams=streams_for(invocation), **arguments)
    except Unrecorded as error:
        explain(error, invocation)
        invocation.exit_code = error.exit_code or 1
    else:
        invocation.report(result, ran_lines)
        invocation.exit_code = result.exit_code


COMMAND = Command(
    run,
    help="""Run a command, and file it: as a run that is kept, discarded or crashed, or as \
experiment ID.

    Results are the JSON object that it writes to the file $KNOTEN_RESULTS, and what --capture
    finds. A series remembers --metric and --capture. The exit code is the command's.
    """,
    examples=["--series trial --metric loss:min --capture 'loss=loss: (.+)' -- echo loss: 0.9"],
    flags={
        "command": AfterDashes("-- CMD...", "Put the command after two dashes: knoten run -- CMD"),
        "id": NODE,
        "series": Flag("The series of runs. The default is the name of the code's branch.", "NAME"),
        "metric": Flag("The result that decides whether a run is kept.", "NAME:min|max"),
        "capture": CAPTURE,
        "params": Flag("A parameter to record.", "NAME=VALUE", "--param", convert=_read_params),
        "seeds": Flag(
            "Run it N times, with {seed} and $KNOTEN_SEED as 0, 1, ..., and file the means.",
            "N",
            at_least=1,
        ),
        "noise": Flag("The metric's standard deviation between seeds.", "SD", at_least=0),
        "keep": Flag("With significant, a gain within noise is discarded."),
        "sweep": Flag("It is an independent trial, and builds on no other run."),
        "skip_tried": Flag(
            "Exit with 1 and run nothing, if this was discarded since the last keep."
        ),
        "type": Flag("The type of node ID. The default is experiment."),
        **ADDITION_FLAGS,
        **FILE_FLAGS,
        "partition": PARTITION,
        "semantic": SEMANTIC,
    },
    omit=("folder", "streams"),
    run=_run_and_exit_as_it_did,
)
