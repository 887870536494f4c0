"""Running a command, and keeping what came of it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Unpack

from knoten.analysis.runs import Run, runs
from knoten.daily.commit import start_node
from knoten.daily.update import fill_title, release_hold
from knoten.daily.writing.content import Content, fill, link_pairs, set_fields
from knoten.daily.writing.look_alikes import LookAlike, look_alikes, repetition_warning
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation, procedure
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput
from knoten.features.runs.declare import declare
from knoten.features.runs.execution import Execution
from knoten.features.runs.process import Finished, Streams
from knoten.features.runs.results_file import RESULTS_VARIABLE
from knoten.features.runs.series import OpenSeries
from knoten.model.config import CONFIG_FILE
from knoten.model.node import Node
from knoten.model.numbers import is_measure, metric_and_goal, score
from knoten.rules.record import check_edit
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, same

_IN_ONE_REPOSITORY = (
    "The graph is tracked with this code, so `git reset --hard` or `git clean` can erase runs. "
    "`knoten init` makes one that they spare."
)


@dataclass
class Ran(Written):
    status: str
    """RECORDED, or DRY_RUN."""
    node: str
    node_status: str
    exit_code: int
    results: dict[str, Value] = field(default_factory=dict)
    run: Run | None = None
    similar: list[LookAlike] | None = None
    warning: str | None = None


@procedure("run")
def run(
    workspace: Workspace,
    command: str | Sequence[str],
    id: str | None = None,
    *,
    series: str | None = None,
    metric: str | None = None,
    capture: Mapping[str, str] | None = None,
    folder: str | os.PathLike[str] = ".",
    streams: Streams | None = None,
    dry_run: bool = False,
    **content: Unpack[Content],
) -> Ran:
    """Run a command in `folder`, and file it as a run of a series, or as the experiment `id`.

    One string is a line for the shell. `metric` is `NAME:min` or `NAME:max`, and `capture` maps
    result names to patterns for lines of the output. The other arguments are those of `commit`.
    A dry run judges what can be judged beforehand, and runs nothing.
    """
    if id and (series or metric):
        raise InvalidInput("an experiment has no series or metric", hint="Leave out the ID.")
    execution = Execution(workspace.root, command, os.fspath(folder))
    request = _Request(execution, id, series, metric, capture or {}, content)
    foreseen = _record.run(workspace, request, dry_run=True, rehearsal=True)
    if dry_run:
        return foreseen
    execution.note_code(request.diff_from)
    return execution.carry_out(streams, lambda: _record.run(workspace, request))


class _Request:
    """What the user asked for. Judging it beforehand fills in what the graph remembers."""

    def __init__(
        self,
        execution: Execution,
        node_id: str | None,
        series: str | None,
        metric: str | None,
        capture: Mapping[str, str],
        content: Content,
    ) -> None:
        code = execution.code
        self.execution = execution
        self.id = node_id
        self.series = execution.secrets.mask(
            series
            or (code and code.branch)
            or os.path.basename(code.top if code else execution.folder)
        )
        self.metric = metric
        self.capture = capture
        self.content: Content = execution.secrets.mask_all(content)
        subject = code.subject() if code and execution.commit and not node_id else None
        self.subject = subject and execution.secrets.mask(subject)
        self.diff_from: Run | None = None
        """The kept run from whose commit the diff is taken."""


@operation("run", writes=True)
def _record(call: Call, request: _Request, dry_run: bool = False, rehearsal: bool = False) -> Ran:
    """Files the run. A `rehearsal` is the dry run before the command, when there are no results."""
    draft, execution = Draft(call, dry_run), request.execution
    finished = execution.finished or Finished()
    with refusing(request.id or request.series):
        if request.id:
            node = _file_experiment(draft, request, request.id, finished)
        else:
            node = _file_run(call, draft, request, finished)
        call.notes += execution.remarks()
        done = "DRY_RUN" if dry_run else "RECORDED"
        outcome = Ran(done, node.id, node.status, finished.exit_code, node.results)
        draft.submit(outcome, [node.id], execution.awaits)
    outcome.run = None if request.id else runs(draft.after())[node.id]
    if node.title != one_line(execution.line):
        outcome.similar = look_alikes(node, draft.before) or None
        outcome.warning = repetition_warning(outcome.similar)
    return outcome


def _file_run(call: Call, draft: Draft, request: _Request, finished: Finished) -> Node:
    execution, words, content = request.execution, draft.words, request.content
    series = OpenSeries(draft, request.series)
    results = _measure(series, draft, request, finished)
    if content.get("type") not in (None, words.type.run):
        raise InvalidInput("without an ID it files a run", hint="Give an ID, or leave out --type.")
    execution.recall_captures(series.last_sound, request.capture)
    base = series.baseline
    keeps = [run for run in series.runs if run.status == words.outcome.kept]
    request.diff_from = base or (keeps[-1] if keeps else None)
    call.notes += series.remarks()
    status = _verdict(call, series, base, results, finished) if execution.finished else None
    if not series.runs and execution.code and execution.code.top != call.store.root:
        call.notes += [_IN_ONE_REPOSITORY] * execution.code.tracks(
            f"{call.store.root}/{CONFIG_FILE}"
        )
    node_id, place = series.next_run(execution.token)
    editor = start_node(draft, node_id, content)
    chosen = None if finished.failed else content.get("status")
    set_fields(editor, {"type": words.type.run, "status": chosen or status or words.outcome.kept})
    set_fields(editor, {"created": draft.today, **place})
    is_news = series.runs and all(run.commit != execution.commit for run in series.runs)
    title = content.get("title") or editor.document().title or (is_news and request.subject)
    links = [
        *link_pairs(content.get("links", ())),
        *[(words.rel.built_on, r.id) for r in [base] if r],
    ]
    fill(
        editor,
        draft,
        {
            **content,
            "status": None,
            "results": None,
            "links": links,
            "title": title or one_line(execution.line),
        },
    )
    execution.write(draft, node_id, editor, results)
    return draft.require(node_id)


def _measure(
    series: OpenSeries, draft: Draft, request: _Request, finished: Finished
) -> dict[str, Value]:
    """Settle the series' metric and goal, and give the results of the run."""
    named, goal = metric_and_goal(request.metric or "")
    named = named or series.sole_metric() or ""
    request.metric = request.metric or named  # a sync may bring in another while the command runs
    request.execution.expect_results(
        [named, *draft.config.metrics] if named else draft.config.metrics
    )
    results = _with_typed(finished, request.content)
    declared = [name for name in draft.config.metrics if name in results]
    if not named and len(declared) == 1:
        named = declared[0]
    series.measure_by(named, goal)
    if series.metric and not series.goal:
        hint = (
            f"Give --metric {shlex.quote(series.metric)}:min "
            f"or --metric {shlex.quote(series.metric)}:max."
        )
        raise InvalidInput(f"it is not known which way {series.metric} should go", hint=hint)
    return results


def _with_typed(finished: Finished, content: Content) -> dict[str, Value]:
    """What was measured wins over what was typed."""
    typed = dict(content.get("results") or {})
    for name, value in finished.results.items():
        if not same(typed.get(name, value), value):
            finished.remark(f"{name} was given as {as_text(typed[name])}, and measured otherwise.")
    return typed | finished.results


def _verdict(
    call: Call, series: OpenSeries, base: Run | None, results: dict[str, Value], finished: Finished
) -> str:
    outcome = series.words.outcome
    if finished.failed:
        return outcome.crashed
    if not (series.metric and series.goal):
        call.notes.append("Without --metric NAME:min|max, every run that succeeds is kept.")
        return outcome.kept
    if not is_measure(value := results.get(series.metric)):
        advice = (
            f"Have it write JSON to ${RESULTS_VARIABLE}, "
            f"or give --capture {shlex.quote(series.metric)}=REGEX."
        )
        advice = advice if value is None else f"It gave {one_line(as_text(value), 80)}."
        call.notes.append(f"The command gave no number for {series.metric}. {advice}")
        return outcome.crashed
    if base is None or base.value is None or score(value - base.value, series.goal) > 0:
        return outcome.kept
    return outcome.discarded


def _file_experiment(draft: Draft, request: _Request, name: str, finished: Finished) -> Node:
    execution, words, content = request.execution, draft.words, request.content
    status = words.status.open if finished.failed else content.get("status") or words.status.alive
    planned = draft.before.require(name) if draft.before.resolve(name) else None
    execution.expect_results(draft.config.metrics)
    has_captures = request.capture or (planned and planned.mapping("repro").get("capture"))
    earlier = planned if has_captures else OpenSeries(draft, request.series).last_sound
    execution.recall_captures(earlier, request.capture)
    if planned:
        _check_planned(planned, draft, content)
        editor, node_id = draft.edit(planned), planned.id
        fill_title(editor, planned, content.get("title"))
        fill(editor, draft, {**content, "status": status, "title": None})
        release_hold(editor, planned, status)
        editor.frontmatter.set(("updated",), draft.today)
    else:
        editor, node_id = start_node(draft, name, content), name
        kind = content.get("type") or as_text(editor.fields().get("type"))
        if not kind:
            declare(draft, kind := words.type.experiment)
        title = content.get("title") or editor.document().title or one_line(execution.line)
        fill(editor, draft, {**content, "type": kind, "status": status, "title": title})
    results = _with_typed(finished, content)
    if finished.failed and finished.results:  # on record, they would block the next attempt
        finished.remark(f"It had got as far as {as_text(finished.results)}")
    elif execution.finished and not (finished.failed or results):
        finished.remark(f"It gave no results: write JSON to ${RESULTS_VARIABLE}, or use --capture.")
    execution.write(draft, node_id, editor, {} if finished.failed else results)
    node = draft.require(node_id)
    draft.objections += check_edit(planned, node, draft.before, draft.after()) if planned else ()
    return node


def _check_planned(node: Node, draft: Draft, content: Content) -> None:
    if node.status != draft.words.status.open:
        raise InvalidInput(
            f"'{node.id}' is {node.status or 'without a status'}, and only an open one is planned",
            hint=f"Repeat it with `knoten rerun {shlex.quote(node.id)}`, or choose another id.",
        )
    if any(content.get(key) for key in ("text", "frontmatter", "body")):
        raise InvalidInput(f"'{node.id}' has its file already", hint="Add to it with --section.")
