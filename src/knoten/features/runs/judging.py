"""Judging a run, and placing it at the end of its series. `run` and `track` share this."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from knoten.analysis.loops.noise import measurements, pooled
from knoten.analysis.loops.run_facts import NOISE, PARAMS, SWEEP, RunFacts, run_facts
from knoten.analysis.loops.runs import Run, runs
from knoten.daily.commit import start_node
from knoten.daily.writing.content import Content, fill, link_records, set_fields
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.features.runs.series import OpenSeries
from knoten.model.numbers import difference, is_measure, metric_and_goal, score
from knoten.model.snapshot import Snapshot
from knoten.model.violation import Violation
from knoten.rules.demands import ABOUT_RESULTS
from knoten.rules.numbers import KILLED, NOT_PASSED
from knoten.text.editor import NodeEditor
from knoten.text.markdown import one_line
from knoten.text.settings import SEED_PLACE
from knoten.text.values import Value, as_text

Keep = Literal["better", "significant"]


class Judging(NamedTuple):
    """How the user wants a run to be judged."""

    metric: str | None = None
    noise: float | None = None
    keep: Keep = "better"
    sweep: bool = False

    def check(self) -> None:
        """Refuses what no graph could make sense of."""
        if self.keep not in get_args(Keep):
            raise InvalidInput(f"keep is 'better' or 'significant', and not {self.keep!r}")
        if self.noise is not None and not (is_measure(self.noise) and self.noise >= 0):
            raise InvalidInput(f"noise is a number of at least 0, and not {self.noise!r}")


class Advice(NamedTuple):
    """What to tell the user, in the words of the command line or of Python.

    `{name}` stands for the metric, and `{quoted}` for the same as a word for the shell.
    """

    no_metric: str
    no_goal: str
    no_number: str
    how_to_give_result: str
    how_to_learn_noise: str


class NextRun:
    """The run that a draft adds to a series.

    Call `settle_metric`, `outcome` and `start`. Once the node is whole, call `weigh_gain`.
    """

    def __init__(self, draft: Draft, series: OpenSeries, judging: Judging, advice: Advice) -> None:
        judging.check()
        self._draft = draft
        self._series = series
        self._judging = judging
        self._advice = advice
        self._outcomes = draft.words.outcome
        self.is_trial = judging.sweep or series.is_sweep
        self.warnings: list[str] = []
        """Why its status may not be what the user expects. They are among the call's notes too."""

    @property
    def base(self) -> Run | None:
        """The run that it builds on. A trial of a sweep has none."""
        return None if self.is_trial else self._series.baseline

    @property
    def _rival(self) -> Run | None:
        """The run that it must beat to be kept."""
        return self._series.best_keep if self.is_trial else self._series.baseline

    def metric_name(self) -> str:
        """The metric that was asked for, else the series' own. Empty if there is neither."""
        return metric_and_goal(self._judging.metric or "")[0] or self._series.sole_metric() or ""

    def settle_metric(self, results: Mapping[str, Value]) -> None:
        """Settles the series' metric and goal. A sole declared metric among the results will do."""
        series, metric = self._series, self.metric_name()
        declared = [name for name in self._draft.config.metrics if name in results]
        if not metric and len(declared) == 1:
            metric = declared[0]
        series.measure_by(metric, metric_and_goal(self._judging.metric or "")[1])
        if series.metric and not series.goal:
            hint = _naming(series.metric, self._advice.no_goal)
            raise InvalidInput(f"it is not known which way {series.metric} should go", hint=hint)
        if not self.is_trial:
            self._draft.call.notes += series.remarks()

    def outcome(self, results: Mapping[str, Value], *, failed: bool) -> str:
        """Whether the run is kept, discarded or crashed, if any gain counts."""
        metric, goal, rival = self._series.metric, self._series.goal, self._rival
        if failed:
            return self._outcomes.crashed
        if not (metric and goal):
            self._explain_unjudged(results)
            return self._outcomes.kept
        value = results.get(metric)
        if not is_measure(value):
            self._explain_no_number(metric, value)
            return self._outcomes.crashed
        if rival is None or rival.value is None or score(value - rival.value, goal) > 0:
            return self._outcomes.kept
        return self._outcomes.discarded

    def start(
        self, id_suffix: str, status: str, content: Content, params: dict[str, Value], title: str
    ) -> tuple[str, NodeEditor]:
        """Creates the node, without its results. `title` is for content that has none."""
        draft, words = self._draft, self._draft.words
        node_id, series_fields = self._series.next_run(id_suffix)
        editor = start_node(draft, node_id, content)
        set_fields(editor, {"type": words.type.run, "status": status})
        set_fields(editor, {"created": draft.today, **series_fields})
        title = content.get("title") or editor.document().title or title
        links = link_records(content.get("links", ()))
        if base := self.base:
            links.append({"rel": words.rel.built_on, "to": base.id})
        rest: Content = {**content, "status": None, "results": None, "links": links, "title": title}
        fill(editor, draft, rest)
        if params:
            editor.frontmatter.set(PARAMS, params)
        if self._judging.noise is not None:
            editor.frontmatter.set(NOISE, self._judging.noise)
        if self.is_trial:
            editor.frontmatter.set(SWEEP, True)
        return node_id, editor

    def weigh_gain(self, node_id: str) -> None:
        """Discards a keep whose gain is within noise, if only significant gains are wanted.

        It reads the graph as it will be with this run, whose own seeds then count as evidence.
        """
        draft, series, rival = self._draft, self._series, self._rival
        node = draft.require(node_id)
        is_judged_keep = series.metric and node.status == self._outcomes.kept
        if self._judging.keep != "significant" or not is_judged_keep:
            return
        after = draft.after()
        if series.name not in pooled(after).noise:
            self._warn(
                f"The noise of {series.name} is unknown, so any gain is kept, significant or not. "
                + self._advice.how_to_learn_noise
            )
        elif rival and _is_within_noise(runs(after)[node_id], rival, after):
            set_fields(draft.edit(node), {"status": self._outcomes.discarded})

    def _explain_unjudged(self, results: Mapping[str, Value]) -> None:
        declared = next(iter(self._draft.config.metrics), None)
        if declared and not results:
            self._warn(
                f"It gave no result, so it is kept unjudged, though the graph declares {declared}. "
                + _naming(declared, self._advice.how_to_give_result)
            )
        else:
            self._draft.call.notes.append(self._advice.no_metric)

    def _explain_no_number(self, metric: str, value: Value) -> None:
        detail = f"It gave {one_line(as_text(value), 80)}."
        if value is None:
            detail = _naming(metric, self._advice.how_to_give_result)
        self._warn(f"{_naming(metric, self._advice.no_number)} {detail}")

    def _warn(self, warning: str) -> None:
        self.warnings.append(warning)
        self._draft.call.notes.append(warning)


def better_measurement(run: Run, snapshot: Snapshot) -> str | None:
    """What to say of a discard that measured the code of its base with more seeds."""
    facts, outcome = run_facts(snapshot), snapshot.config.words.outcome
    if run.status != outcome.discarded or not run.built_on:
        return None
    own, base = facts[run.id], facts[run.built_on]
    if measurements(own) <= measurements(base) or not _differs_only_in_seeds(own, base):
        return None
    return (
        f"This run measured the code of {run.built_on} with more seeds, so it is the better "
        "measurement. To make it the base: "
        + shlex.join(["knoten", "update", run.id, "--status", outcome.kept])
    )


def _differs_only_in_seeds(run: RunFacts, base: RunFacts) -> bool:
    """As for one setup, but the command may also have gained a `{seed}`."""

    def arguments(facts: RunFacts) -> str:
        return facts.arguments.replace(f" {SEED_PLACE}", "")

    is_same_code = run.code_change == "" and run.left_out == base.left_out
    return is_same_code and arguments(run) == arguments(base)


def depends_on_results(violation: Violation) -> bool:
    """Whether a violation may go away once the run has its results."""
    return (
        violation.demand in ABOUT_RESULTS
        or violation.rule in (NOT_PASSED, KILLED)
        or violation.subject.partition(".")[0] in ("results", "repro", "attachments")
    )


def _naming(metric: str, advice: str) -> str:
    return advice.format(name=metric, quoted=shlex.quote(metric))


def _is_within_noise(run: Run, rival: Run, snapshot: Snapshot) -> bool:
    """The run's own mark. A trial has none, and gets the same test against the best so far."""
    if run.built_on == rival.id or run.value is None or rival.value is None:
        return bool(run.within_noise)
    noise = pooled(snapshot).noise[run.series]
    facts = run_facts(snapshot)
    error = noise.error(measurements(facts[run.id]), measurements(facts[rival.id]))
    return noise.covers(difference(run.value, rival.value), error)
