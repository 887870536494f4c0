"""What the series of a new branch takes over from the series that last ran the same command."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from knoten.analysis.loops.edits import facts_of
from knoten.analysis.loops.noise import pooled
from knoten.analysis.loops.run_facts import run_facts
from knoten.analysis.loops.runs import Run, runs
from knoten.engine.draft import Draft
from knoten.features.runs.execution import Execution
from knoten.features.runs.judging import Judging
from knoten.features.runs.repository.code import Code
from knoten.features.runs.repository.diffing import patch_since
from knoten.features.runs.repository.editing import StoredCode, edit_since
from knoten.features.runs.repository.patches import Patch
from knoten.features.runs.series import OpenSeries
from knoten.model.node import Node
from knoten.model.numbers import metric_and_goal
from knoten.text.diffs import blocks_of
from knoten.text.settings import of_command
from knoten.text.values import as_text


class Inheritance(NamedTuple):
    """What the first run of a branch's series starts with."""

    judging: Judging
    """The user's own, with the old series' metric, goal and declared noise where it had none."""
    captures_from: Node | None
    base: Run | None
    """The old series' last keep, if the branch starts from its code."""
    note: str | None


def inheritance(draft: Draft, execution: Execution, judging: Judging) -> Inheritance | None:
    """What a new series inherits. None if no run has had this command."""
    last = _last_run_of(execution.line, draft)
    if last is None:
        return None
    old = OpenSeries(draft, last.series)
    old.measure_by(last.metric, None)
    captures_from, inherited, keep = old.last_working_run, judging, None
    metric, goal = metric_and_goal(judging.metric or "")
    if metric in ("", old.metric) and goal in (None, old.goal):
        inherited = _with_settings_of(old, judging, draft)
        keep = None if judging.sweep else old.baseline
    base = keep if keep and _starts_from(keep, execution, draft) else None
    taken = list(_what_is_taken(judging, inherited, captures_from))
    return Inheritance(inherited, captures_from, base, _note(old.name, taken, keep, base))


def _last_run_of(line: str, draft: Draft) -> Run | None:
    """The latest run whose command was this one, but for the values of parameters."""
    command, facts = " ".join(of_command(line)[1]), run_facts(draft.before)
    matching = (run for run in runs(draft.before).values() if facts[run.id].command == command)
    last_of_series = {run.series: run for run in matching if run.series}
    return max(last_of_series.values(), key=lambda run: _filed_at(run, draft), default=None)


def _filed_at(run: Run, draft: Draft) -> tuple[str, int]:
    """When a run was filed. A node holds only its day, so its file's time orders those of one."""
    node = draft.before.require(run.id)
    day = as_text(node.fields.get("created"))
    try:
        return day, os.stat(os.path.join(draft.call.store.root, node.path or "")).st_mtime_ns
    except OSError:  # as for a node of an overlay's parent
        return day, 0


def _with_settings_of(old: OpenSeries, judging: Judging, draft: Draft) -> Judging:
    if old.metric and old.goal:
        judging = judging._replace(metric=f"{old.metric}:{old.goal}")
    noise = pooled(draft.before).noise.get(old.name)
    if judging.noise is None and noise and noise.degrees is None:
        judging = judging._replace(noise=noise.sd)
    return judging


def _starts_from(keep: Run, execution: Execution, draft: Draft) -> bool:
    """Whether the branch starts from a keep's code, comments and untracked files aside."""
    code, stored = execution.code, StoredCode.of(draft.before.require(keep.id), draft.before)
    if not (code and stored and execution.commit):
        return False
    untracked = code.list_paths("ls-files", "-z", "--others", "--exclude-standard")
    for start in _possible_starts(code, execution.commit, execution):
        edit = edit_since(code, stored, start, execution.secrets)
        if edit is not None and untracked.issuperset(facts_of(blocks_of(edit)).paths):
            return True
    return False


def _possible_starts(code: Code, head: str, execution: Execution) -> Iterator[Patch]:
    """Where the keep's code may be, each as a patch that restores it."""
    yield Patch(head, b"", [])
    if parent := code.git.commit_id(f"{head}^"):  # a loop may commit each edit before it runs
        yield Patch(parent, b"", [])
    yield patch_since(code, head, execution.secrets)  # the keep may never have been committed


def _what_is_taken(given: Judging, inherited: Judging, captures_from: Node | None) -> Iterator[str]:
    if inherited.metric and not given.metric:
        yield f"the metric {inherited.metric}"
    if captures_from and captures_from.mapping("repro").get("capture"):
        yield "the captures"
    if inherited.noise != given.noise:
        yield f"the noise {inherited.noise}"


def _note(old: str, taken: list[str], keep: Run | None, base: Run | None) -> str | None:
    sentences = []
    if taken:
        listed = " and ".join(filter(None, [", ".join(taken[:-1]), taken[-1]]))
        sentences.append(f"This branch's series takes {listed} from {old}.")
    if base:
        sentences.append(f"It builds on {base.id}.")
    elif keep:
        sentences.append(f"It starts afresh, since its code is not that of {keep.id}.")
    return " ".join(sentences) or None
