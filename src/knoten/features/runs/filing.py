"""Making a node of what `run` ran: the next run of a series, or an experiment."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from typing import Literal, NamedTuple

from knoten.analysis.run_facts import NOISE, PARAMS
from knoten.analysis.runs import Run
from knoten.daily.commit import start_node
from knoten.daily.update import fill_title, release_hold
from knoten.daily.writing.content import Content, fill, link_pairs, set_fields
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.runs.command.process import Finished
from knoten.features.runs.command.results_file import RESULTS_VARIABLE
from knoten.features.runs.declare import declare
from knoten.features.runs.execution import Execution
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.editing import StoredCode, store_edit
from knoten.features.runs.series import OpenSeries
from knoten.model.config import CONFIG_FILE
from knoten.model.node import Node
from knoten.model.numbers import is_measure, metric_and_goal, score
from knoten.rules.record import check_edit
from knoten.text.editor import NodeEditor
from knoten.text.markdown import one_line
from knoten.text.values import Value, as_text, same

_IN_ONE_REPOSITORY = (
    "The graph is tracked with this code, so `git reset --hard` or `git clean` can erase runs. "
    "`knoten init` makes one that they spare."
)


Keep = Literal["better", "significant"]


class Judging(NamedTuple):
    """How the user wants a run to be judged."""

    metric: str | None = None
    noise: float | None = None
    keep: Keep = "better"
    sweep: bool = False


class RunRequest:
    """What the user asked of `run`. The rehearsal fills in what the graph remembers."""

    def __init__(
        self,
        execution: Execution,
        node_id: str | None,
        series: str | None,
        judging: Judging,
        capture: Mapping[str, str],
        params: Mapping[str, Value],
        content: Content,
    ) -> None:
        code, secrets = execution.code, execution.secrets
        self.execution = execution
        self.id = node_id
        self.series = secrets.mask(series or _default_series(execution))
        self.judging = judging
        self.metric = judging.metric
        self.params: dict[str, Value] = secrets.mask_all(dict(params))
        self.capture = capture
        self.content: Content = secrets.mask_all(content)
        self.commit_subject = ""
        if code and execution.commit and not node_id:
            self.commit_subject = secrets.mask(code.subject() or "")
        self.diff_from: Run | None = None
        """The kept run from whose commit the diff is taken."""
        self.base_code: StoredCode | None = None
        """That run's code, from which the edit is taken."""


def _default_series(execution: Execution) -> str:
    if execution.code is None:
        return os.path.basename(execution.folder)
    return execution.code.branch or os.path.basename(execution.code.top)


def file_run(draft: Draft, request: RunRequest, finished: Finished) -> Node:
    """Adds the next run of a series to a draft."""
    execution, words, content = request.execution, draft.words, request.content
    series = OpenSeries(draft, request.series)
    results = _settle_metric(series, draft, request, finished)
    if content.get("type") not in (None, words.type.run):
        raise InvalidInput("without an ID it files a run", hint="Give an ID, or leave out --type.")
    execution.choose_captures(series.last_working_run, request.capture)
    baseline = series.baseline
    request.diff_from = baseline or series.last_keep
    if request.diff_from and not execution.finished:
        request.base_code = StoredCode.of(draft.before.require(request.diff_from.id), draft.before)
    draft.call.notes += series.remarks()

    status = words.outcome.kept
    if execution.finished:
        status = _outcome(draft, series, baseline, results, finished)
    if not finished.failed:
        status = content.get("status") or status
    if not series.runs and _tracks_graph(execution.code, draft.call.store.root):
        draft.call.notes.append(_IN_ONE_REPOSITORY)

    node_id, series_fields = series.next_run(execution.id_suffix)
    editor = start_node(draft, node_id, content)
    set_fields(editor, {"type": words.type.run, "status": status})
    set_fields(editor, {"created": draft.today, **series_fields})
    title = content.get("title") or editor.document().title or _default_title(series, request)
    links = link_pairs(content.get("links", ()))
    if baseline:
        links.append((words.rel.built_on, baseline.id))
    rest: Content = {**content, "status": None, "results": None, "links": links, "title": title}
    fill(editor, draft, rest)
    if request.params:
        editor.frontmatter.set(PARAMS, request.params)
    if request.judging.noise is not None:
        editor.frontmatter.set(NOISE, request.judging.noise)
    if execution.patch:
        store_edit(draft, node_id, editor, execution.edit)
    execution.write(draft, node_id, editor, results)
    return draft.require(node_id)


def _tracks_graph(code: Code | None, graph: str) -> bool:
    """Whether the graph's files are tracked in a repository that is more than the graph."""
    return code is not None and code.top != graph and code.git.tracks(f"{graph}/{CONFIG_FILE}")


def _default_title(series: OpenSeries, request: RunRequest) -> str:
    """The subject of a commit that is new to the series, else the command."""
    execution = request.execution
    is_new_commit = all(run.commit != execution.commit for run in series.runs)
    if series.runs and is_new_commit and request.commit_subject:
        return request.commit_subject
    return one_line(execution.line)


def _settle_metric(
    series: OpenSeries, draft: Draft, request: RunRequest, finished: Finished
) -> dict[str, Value]:
    """Settles the series' metric and goal, and gives the results of the run."""
    metric, goal = metric_and_goal(request.metric or "")
    metric = metric or series.sole_metric() or ""
    request.metric = request.metric or metric  # a sync may bring in another while the command runs
    if metric:
        request.execution.expect_results([metric])
    request.execution.expect_results(draft.config.metrics)
    results = _all_results(finished, request.content)
    declared = [name for name in draft.config.metrics if name in results]
    if not metric and len(declared) == 1:
        metric = declared[0]
    series.measure_by(metric, goal)
    if series.metric and not series.goal:
        quoted = shlex.quote(series.metric)
        hint = f"Give --metric {quoted}:min or --metric {quoted}:max."
        raise InvalidInput(f"it is not known which way {series.metric} should go", hint=hint)
    return results


def _all_results(finished: Finished, content: Content) -> dict[str, Value]:
    """The results that were typed and those that were measured. The measured ones win."""
    typed = dict(content.get("results") or {})
    for name, value in finished.results.items():
        if name in typed and not same(typed[name], value):
            finished.remark(f"{name} was given as {as_text(typed[name])}, and measured otherwise.")
    return typed | finished.results


def _outcome(
    draft: Draft,
    series: OpenSeries,
    baseline: Run | None,
    results: dict[str, Value],
    finished: Finished,
) -> str:
    """Whether the run is kept, discarded or crashed."""
    outcome, notes = draft.words.outcome, draft.call.notes
    if finished.failed:
        return outcome.crashed
    if not (series.metric and series.goal):
        notes.append("Without --metric NAME:min|max, every run that succeeds is kept.")
        return outcome.kept
    value = results.get(series.metric)
    if not is_measure(value):
        notes.append(_no_number_note(series.metric, value))
        return outcome.crashed
    if baseline is None or baseline.value is None:
        return outcome.kept
    is_better = score(value - baseline.value, series.goal) > 0
    return outcome.kept if is_better else outcome.discarded


def _no_number_note(metric: str, value: Value) -> str:
    if value is None:
        advice = (
            f"Have it write JSON to ${RESULTS_VARIABLE}, "
            f"or give --capture {shlex.quote(metric)}=REGEX."
        )
    else:
        advice = f"It gave {one_line(as_text(value), 80)}."
    return f"The command gave no number for {metric}. {advice}"


def file_experiment(draft: Draft, request: RunRequest, name: str, finished: Finished) -> Node:
    """Adds an experiment to a draft, or completes the open one of that name."""
    execution, words, content = request.execution, draft.words, request.content
    status = content.get("status") or words.status.alive
    if finished.failed:
        status = words.status.open
    planned = draft.before.require(name) if draft.before.resolve(name) else None
    execution.expect_results(draft.config.metrics)
    execution.choose_captures(_source_of_captures(draft, request, planned), request.capture)
    if planned:
        node_id, editor = planned.id, _complete_planned(draft, planned, content, status)
    else:
        node_id, editor = name, _start_experiment(draft, name, request, status)
    execution.write(draft, node_id, editor, _experiment_results(request, finished))
    node = draft.require(node_id)
    if planned:
        draft.objections += check_edit(planned, node, draft.before, draft.after())
    return node


def _source_of_captures(draft: Draft, request: RunRequest, planned: Node | None) -> Node | None:
    """The node whose patterns an experiment takes over. With none of its own, it is a run."""
    if request.capture or (planned and planned.mapping("repro").get("capture")):
        return planned
    return OpenSeries(draft, request.series).last_working_run


def _complete_planned(draft: Draft, node: Node, content: Content, status: str) -> NodeEditor:
    if node.status != draft.words.status.open:
        raise InvalidInput(
            f"'{node.id}' is {node.status or 'without a status'}, and only an open one is planned",
            hint=f"Repeat it with `knoten rerun {shlex.quote(node.id)}`, or choose another id.",
        )
    if any(content.get(key) for key in ("text", "frontmatter", "body")):
        raise InvalidInput(f"'{node.id}' has its file already", hint="Add to it with --section.")
    editor = draft.edit(node)
    fill_title(editor, node, content.get("title"))
    fill(editor, draft, {**content, "status": status, "title": None})
    release_hold(editor, node, status)
    editor.frontmatter.set(("updated",), draft.today)
    return editor


def _start_experiment(draft: Draft, node_id: str, request: RunRequest, status: str) -> NodeEditor:
    content = request.content
    editor = start_node(draft, node_id, content)
    node_type = content.get("type") or as_text(editor.fields().get("type"))
    if not node_type:
        node_type = draft.words.type.experiment
        declare(draft, node_type)
    title = content.get("title") or editor.document().title or one_line(request.execution.line)
    fill(editor, draft, {**content, "type": node_type, "status": status, "title": title})
    return editor


def _experiment_results(request: RunRequest, finished: Finished) -> dict[str, Value]:
    """The results to file. A failure files none, since they would block the next attempt."""
    results = _all_results(finished, request.content)
    if finished.failed:
        if finished.results:
            finished.remark(f"It had got as far as {as_text(finished.results)}")
        return {}
    if request.execution.finished and not results:
        finished.remark(f"It gave no results: write JSON to ${RESULTS_VARIABLE}, or use --capture.")
    return results
