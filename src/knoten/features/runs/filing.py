"""Making a node of what `run` ran: the next run of a series, or an experiment."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping

from knoten.analysis.loops.run_facts import PARAMS
from knoten.analysis.loops.runs import Run
from knoten.daily.commit import start_node
from knoten.daily.update import fill_title, release_hold
from knoten.daily.writing.content import Content, fill
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.runs.command.process import Finished
from knoten.features.runs.command.results_file import RESULTS_VARIABLE
from knoten.features.runs.declare import declare
from knoten.features.runs.execution import Execution
from knoten.features.runs.inheritance import Inheritance, inheritance
from knoten.features.runs.judging import Advice, Judging, NextRun
from knoten.features.runs.repeats.before_run import Precedent
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.editing import StoredCode, store_edit
from knoten.features.runs.series import OpenSeries
from knoten.model.config import CONFIG_FILE
from knoten.model.node import Node
from knoten.rules.record import check_edit
from knoten.text.editor import NodeEditor
from knoten.text.markdown import one_line
from knoten.text.python_values import as_value
from knoten.text.values import Value, as_text, same

_IN_ONE_REPOSITORY = (
    "The graph is tracked with this code, so `git reset --hard` or `git clean` can erase runs. "
    "`knoten init` makes one that they spare."
)
_ADVICE = Advice(
    no_metric="Without --metric NAME:min|max, every run that succeeds is kept.",
    no_goal="Give --metric {quoted}:min or --metric {quoted}:max.",
    no_number="The command gave no number for {name}.",
    how_to_give_result=f"Have it write JSON to ${RESULTS_VARIABLE}, "
    "or give --capture {quoted}=REGEX.",
    how_to_learn_noise="Learn it with --seeds 5, or declare it with --noise SD.",
)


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
        branch = code.branch if code and not series else None
        self.series = secrets.mask(series or branch or _folder_name(execution))
        self.is_named_after_branch = bool(branch)
        self.inherited: Inheritance | None = None
        """What the series takes over from another, if this is the first run on its branch."""
        self.judging = judging
        self.params: dict[str, Value] = secrets.mask_all(as_value(params, "params"))
        self.capture = capture
        self.content: Content = secrets.mask_all(content)
        self.commit_subject = ""
        if code and execution.commit and not node_id:
            self.commit_subject = secrets.mask(code.subject() or "")
        self.diff_from: Run | None = None
        """The kept run from whose commit the diff is taken."""
        self.base_code: StoredCode | None = None
        """That run's code, from which the edit is taken."""
        self.tries = Precedent([], None)
        """What earlier runs say of this one."""


def _folder_name(execution: Execution) -> str:
    return os.path.basename(execution.code.top if execution.code else execution.folder)


def file_run(draft: Draft, request: RunRequest, finished: Finished) -> Node:
    """Adds the next run of a series to a draft."""
    execution, content = request.execution, request.content
    if content.get("type") not in (None, draft.words.type.run):
        raise InvalidInput("without an ID it files a run", hint="Give an ID, or leave out --type.")
    series = _open_series(draft, request)
    run = NextRun(draft, series, request.judging, _ADVICE)
    results = _settle_metric(run, draft, request, finished)
    if execution.finished:
        status = _outcome(run, results, finished, content.get("status"))
    else:
        status = content.get("status") or draft.words.outcome.kept
        _prepare_command(run, series, draft, request)
    if not series.runs and _tracks_graph(execution.code, draft.call.store.root):
        draft.call.notes.append(_IN_ONE_REPOSITORY)

    title = _default_title(series, request)
    node_id, editor = run.start(execution.id_suffix, status, content, request.params, title)
    if execution.patch:
        store_edit(draft, node_id, editor, execution.edit)
    execution.write(draft, node_id, editor, results)
    if execution.finished and not content.get("status"):
        run.weigh_gain(node_id)
        execution.restate(draft.require(node_id).status)
    return draft.require(node_id)


def _open_series(draft: Draft, request: RunRequest) -> OpenSeries:
    """The run's series. What that of a new branch inherits is decided before the command runs."""
    series = OpenSeries(draft, request.series)
    if series.runs or not request.is_named_after_branch:
        return series
    if not (request.execution.finished or request.inherited):
        request.inherited = inheritance(draft, request.execution, request.judging)
    if inherited := request.inherited:
        request.judging, series.origin = inherited.judging, inherited.base
        if inherited.note:
            draft.call.notes.append(inherited.note)
    return series


def _prepare_command(run: NextRun, series: OpenSeries, draft: Draft, request: RunRequest) -> None:
    """Chooses the command's captures, and the run whose code its own is compared with."""
    earlier = request.inherited.captures_from if request.inherited else series.last_working_run
    request.execution.choose_captures(earlier, request.capture)
    request.diff_from = None if run.is_trial else run.base or series.last_keep
    if request.diff_from:
        request.base_code = StoredCode.of(draft.before.require(request.diff_from.id), draft.before)


def _outcome(
    run: NextRun, results: dict[str, Value], finished: Finished, chosen: str | None
) -> str:
    """The status that the run earns, or the one that the user chose for it unless it failed."""
    earned = run.outcome(results, failed=finished.failed)
    return earned if finished.failed else chosen or earned


def _tracks_graph(code: Code | None, graph: str) -> bool:
    """Whether the graph's files are tracked in a repository that is more than the graph."""
    return code is not None and code.top != graph and code.git.tracks(f"{graph}/{CONFIG_FILE}")


def _default_title(series: OpenSeries, request: RunRequest) -> str:
    """The subject of a commit that is new to the series, else the command."""
    execution = request.execution
    is_new_commit = all(run.commit != execution.commit for run in series.runs.facts)
    if series.runs and is_new_commit and request.commit_subject:
        return request.commit_subject
    return one_line(execution.line)


def _settle_metric(
    run: NextRun, draft: Draft, request: RunRequest, finished: Finished
) -> dict[str, Value]:
    """Settles the series' metric and goal, and gives the results of the run."""
    metric = run.metric_name()
    if metric:
        request.execution.expect_results([metric])
    if metric and not request.judging.metric:  # a sync may bring in another while the command runs
        request.judging = request.judging._replace(metric=metric)
    request.execution.expect_results(draft.config.metrics)
    results = _all_results(finished, request.content)
    run.settle_metric(results)
    return results


def _all_results(finished: Finished, content: Content) -> dict[str, Value]:
    """The results that were typed and those that were measured. The measured ones win."""
    typed = {name: as_value(value, name) for name, value in (content.get("results") or {}).items()}
    for name, value in finished.results.items():
        if name in typed and not same(typed[name], value):
            finished.remark(f"{name} was given as {as_text(typed[name])}, and measured otherwise.")
    return typed | finished.results


def file_experiment(draft: Draft, request: RunRequest, name: str, finished: Finished) -> Node:
    """Adds an experiment to a draft, or completes the open one of that name."""
    execution, words, content = request.execution, draft.words, request.content
    status = content.get("status") or words.status.alive
    if finished.failed:
        status = words.status.open
    elif _missed_every_capture(request, finished) and not content.get("status"):
        status = words.status.open
        finished.remark(
            "It measured nothing, so it stays open. Correct --capture, and run it again."
        )
    planned = draft.before.require(name) if draft.before.resolve(name) else None
    execution.expect_results(draft.config.metrics)
    execution.choose_captures(_source_of_captures(draft, request, planned), request.capture)
    if planned:
        node_id, editor = planned.id, _complete_planned(draft, planned, content, status)
    else:
        node_id, editor = name, _start_experiment(draft, name, request, status)
    if request.params:
        editor.frontmatter.set(PARAMS, request.params)
    execution.write(draft, node_id, editor, _experiment_results(request, finished))
    node = draft.require(node_id)
    if planned:
        draft.objections += check_edit(planned, node, draft.before, draft.after())
    return node


def _missed_every_capture(request: RunRequest, finished: Finished) -> bool:
    has_run = bool(request.execution.finished)
    return has_run and bool(request.capture) and not _all_results(finished, request.content)


def _source_of_captures(draft: Draft, request: RunRequest, planned: Node | None) -> Node | None:
    """The node whose patterns an experiment takes over. With none of its own, it is a run."""
    if request.capture or (planned and planned.mapping("repro").get("capture")):
        return planned
    return OpenSeries(draft, request.series).last_working_run


def _complete_planned(draft: Draft, node: Node, content: Content, status: str) -> NodeEditor:
    if node.status != draft.words.status.open:
        raise InvalidInput(
            f"'{node.id}' exists and is {node.status or 'without a status'}. "
            "`run` can only complete an experiment that is still open",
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
    if request.execution.finished and not (results or request.capture):
        finished.remark(f"It gave no results: write JSON to ${RESULTS_VARIABLE}, or use --capture.")
    return results
