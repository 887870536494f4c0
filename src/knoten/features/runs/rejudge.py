"""Mending the statuses of runs that were judged by the wrong goal."""

from __future__ import annotations

import functools
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from knoten.analysis.loops.misjudged import Misjudged, misjudged_series, opposite
from knoten.analysis.loops.runs import Run, best_of, runs, series_tips
from knoten.console.command import Command, Flag
from knoten.console.flags import show_all
from knoten.console.prose import some, write_report_lines
from knoten.daily.writing.amend import amend_status
from knoten.engine.call import Call
from knoten.engine.draft import Draft, Written, refusing
from knoten.engine.operation import operation
from knoten.errors import NotFound, suggest
from knoten.model.numbers import Goal
from knoten.model.snapshot import Filter, Snapshot

if TYPE_CHECKING:
    from knoten.console.invocation import Invocation

_IDS = 5


@dataclass
class RejudgedSeries:
    name: str
    kept: list[str]
    discarded: list[str]
    """The runs that have this status now, and had the other."""
    baseline: Run | None
    """The keep that the next run is judged against."""
    former_baseline: str | None


@dataclass
class Rejudged(Written):
    status: str
    """REJUDGED, or DRY_RUN."""
    metric: str
    goal: Goal
    series: list[RejudgedSeries]


@operation("rejudge", writes=True)
def rejudge(
    call: Call, metric: str, *, reason: str | None = None, dry_run: bool = False
) -> Rejudged:
    """Work out again which runs are kept, after you corrected a metric's goal.

    Each run keeps its old status and the reason. Its link stays too, since it names the code
    that the run really started from.
    """
    draft = Draft(call, dry_run)
    with refusing(metric):
        goal = _declared_goal(metric, draft.before)
        if reason is None:
            reason = f"the goal for {metric} is {goal}, and not {opposite(goal)}"
        found = [each for each in misjudged_series(draft.before) if each.metric == metric]
        statuses = {key: status for each in found for key, status in each.statuses.items()}
        for run_id, status in statuses.items():
            amend_status(draft, draft.before.require(run_id), status, reason)
        after = draft.after()
        series = [_outcome(each, draft.before, after) for each in found]
        call.notes += _gain_notes(found, draft.before)
        draft.refusal_hint = "Nothing was written. Mend the above, and run it again."
        outcome = Rejudged("DRY_RUN" if dry_run else "REJUDGED", metric, goal, series)
        return draft.submit(outcome, list(statuses) or [metric])


def _declared_goal(metric: str, snapshot: Snapshot) -> Goal:
    declared = snapshot.config.metrics
    if metric not in declared:
        hint = "Its goal is the one under `metrics` in graph.yaml, so give the name alone."
        if metric.rpartition(":")[0] not in declared:
            hint = suggest(metric, declared) if declared else "graph.yaml declares none."
        raise NotFound(f"no metric '{metric}'", hint=hint)
    return declared[metric]


def _outcome(found: Misjudged, before: Snapshot, after: Snapshot) -> RejudgedSeries:
    kept = before.config.words.outcome.kept
    former = _baseline(found, before)
    return RejudgedSeries(
        found.series,
        kept=[key for key, status in found.statuses.items() if status == kept],
        discarded=[key for key, status in found.statuses.items() if status != kept],
        baseline=_baseline(found, after),
        former_baseline=former.id if former else None,
    )


def _baseline(found: Misjudged, snapshot: Snapshot) -> Run | None:
    members = [
        run
        for run in runs(snapshot).values()
        if run.series == found.series and run.metric in (None, found.metric)
    ]
    return best_of(series_tips(members, snapshot), found.goal)


def _gain_notes(found: list[Misjudged], snapshot: Snapshot) -> list[str]:
    """A caution about claims whose `gain` was taken from these series, perhaps by the old goal."""
    names = {each.series for each in found}
    members = [run.id for run in runs(snapshot).values() if run.series in names]
    links = snapshot.links([snapshot.config.words.rel.derived], targets=members)
    citers = snapshot.nodes(Filter(ids={link.source for link in links}))
    claims = [node.id for node in citers if "gain" in node.results]
    if not claims:
        return []
    return [
        f"The gain of {some(claims, _IDS)} may have the wrong sign. Take it again: "
        f"knoten update {shlex.quote(claims[0])} --from-runs A B --amend REASON"
    ]


def _prose(result: Rejudged, limit: int | None) -> Iterator[str]:
    if not result.series:
        yield (
            f"Nothing changed: no series was judged as if the goal for {result.metric} were "
            f"{opposite(result.goal)}. graph.yaml says {result.goal}."
        )
    for series in result.series:
        yield f"~ {series.name}, judged by {result.metric} ({result.goal})"
        for label, ids in (("now kept", series.kept), ("now discarded", series.discarded)):
            if ids:
                yield f"  {label}: {some(ids, limit)}"
        yield from _baseline_lines(series)
    yield from write_report_lines(result)


def _baseline_lines(series: RejudgedSeries) -> Iterator[str]:
    run = series.baseline
    if run is None:
        yield "  No keep stands, so it has no baseline."
    elif run.id == series.former_baseline:
        yield f"  The baseline is still {run.id} ({run.metric} {run.value})."
    else:
        yield f"  The baseline is now {run.id} ({run.metric} {run.value})."
        yield (
            "  Your work tree may not hold its code. Restore it from the commit and the diff that "
            f"this names: knoten show {shlex.quote(run.id)}"
        )


def _run(invocation: Invocation, everything: bool, **arguments: Any) -> None:
    result = rejudge.run(invocation.workspace, **arguments)
    invocation.report(result, functools.partial(_prose, limit=None if everything else _IDS))


COMMAND = Command(
    rejudge,
    flags={
        "reason": Flag("The reason to record in each run that changes.", "TEXT"),
        "everything": show_all(f"Name more than {_IDS} runs of each kind."),
    },
    run=_run,
)
