"""What changed in what we know?"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from knoten.analysis.doubt import in_question
from knoten.analysis.events import rule_changes, setting_changes
from knoten.analysis.evidence import experiments
from knoten.analysis.loops.runs import Run, by_series, runs
from knoten.analysis.loops.series_summaries import all_series
from knoten.analysis.successors import with_verified_renames
from knoten.analysis.versions import Versions, merges, renames, versions_between
from knoten.console.command import Command, Flag
from knoten.console.flags import show_all
from knoten.console.invocation import Invocation
from knoten.daily.summary import Summary, summarise
from knoten.engine.arguments import Words
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.features.past import diff_prose
from knoten.features.past.diff_states import States
from knoten.model.amendments import amendments_missing_from, replaced_results
from knoten.model.node import CHECK, KILL_IF
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.validity import ValidAt
from knoten.model.vocabulary import Vocabulary
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.text.values import Value, as_text, is_missing, same

_ROWS = 50


@dataclass
class RuleChange:
    id: str
    change: str
    """added, removed or edited."""


@dataclass
class ResultChange:
    id: str
    name: str
    value: Value
    was: Value = None
    """What was on record before, if this replaces it."""
    reason: str | None = None
    """That of its amendment."""


@dataclass
class SeriesChange:
    name: str
    kept: int
    discarded: int
    crashed: int
    """These count the runs that are new, or were given another status."""
    in_question: int
    cleared: int
    keeps: list[Run]
    keeps_in_question: list[str]
    best: Run | None = None
    """Of the whole series."""


@dataclass
class Diff(Report):
    """A node is in every list that applies to it, so one that was filed dead is new and died."""

    since: str | None
    """The commit that it starts from, or None for before the first."""
    until: str | None
    """None for the work tree."""
    new: list[Summary]
    died: list[Summary]
    """Retractions are among them."""
    confirmed: list[Summary]
    revived: list[Summary]
    superseded: list[Summary]
    in_question: list[Summary]
    cleared: list[Summary]
    """No longer in question, and not because they fell."""
    unblocked: list[Summary]
    challenged: list[Summary]
    removed: list[Summary]
    runs: list[SeriesChange]
    """Runs are told here, and in the lists above only if they were retracted or removed."""
    renamed: dict[str, str] = field(default_factory=dict)
    merged: dict[str, str] = field(default_factory=dict)
    results: list[ResultChange] = field(default_factory=list)
    """On nodes that are not new. A death's cause and post-mortem count, if they were replaced."""
    rules_changed: list[RuleChange] = field(default_factory=list)
    settings_changed: list[str] = field(default_factory=list)
    evidence: dict[str, list[Summary]] = field(default_factory=dict)
    """For each claim that died, was confirmed or was revived: the experiments that speak for it."""
    finished: list[str] = field(default_factory=list)
    """The experiments among `confirmed`. One that is alive was run, whatever it showed."""


@operation("diff")
def diff(
    call: Call,
    a: str,
    b: str | None = None,
    *,
    valid_at: str | None = None,
    within: Words = (),
    floor: Mapping[str, str] | None = None,
) -> Diff:
    """What is new, died, revived or newly in question, and which rules changed.

    `a` and `b` are revisions or dates. Without `b` it compares with the files as they are.
    """
    if b is None and ".." in a:
        a, _, b = a.partition("..")
    since, until = call.store.moment(a), call.store.moment(b) if b else None
    earlier = call.store.at(since, "base", mounts_too=True)
    later = call.store.at(until, mounts_too=True) if until else call.store.work_tree()
    after = call.narrowed(later, {"valid_at": valid_at, "within": within, "floor": floor})
    selection, call.missing_mounts = call.selection, later.missing_mounts
    before = selection.in_other_state(earlier) if selection else earlier
    before = ValidAt(before, valid_at) if valid_at else before
    only_before = [file for file in before.unreadable if file not in after.unreadable]
    call.unreadable = [*after.unreadable, *only_before]
    changed = changed_ids(earlier, later, selection.mounts if selection else ())
    return _compare(before, after, changed, since.commit, until.commit if until else None)


def changed_ids(
    earlier: CachedSnapshot, later: CachedSnapshot, mounts: Collection[str]
) -> list[str]:
    """The ids of the nodes that differ, in the graph itself and in these mounts."""
    changed = later.ids_differing_from(earlier)
    if not mounts:
        return changed
    old_members, new_members = earlier.members(), later.members()
    for mount in mounts:
        prefix = f"{mount}:"
        if prefix not in new_members:
            continue
        if prefix in old_members:
            ids = new_members[prefix].ids_differing_from(old_members[prefix])
        else:
            ids = new_members[prefix].ids()
        changed += [prefix + key for key in ids]
    return changed


def _compare(
    before: Snapshot, after: Snapshot, changed: list[str], since: str | None, until: str | None
) -> Diff:
    pairs = with_verified_renames(versions_between(before, after, changed), after.config.words)
    renamed, merged = renames(pairs), merges(pairs)
    was, now = States.of(before).with_ids(renamed), States.of(after)
    was_down = was.fallen | was.superseded
    doubted = now.in_question - was.in_question
    cleared = was.in_question - now.in_question - now.fallen
    added = {new.id for old, new in pairs if new and not old}
    removed = {old.id for old, new in pairs if old and not new}
    old_settings, new_settings = before.config.settings, after.config.settings
    result = Diff(
        since,
        until,
        new=_summaries(added.difference(runs(after)), after),
        died=_summaries((now.fallen - was.fallen) | (now.retracted - was.retracted), after),
        confirmed=_summaries(now.alive - was.alive - was_down - now.fallen, after),
        revived=_summaries(was_down - now.fallen - now.superseded, after),
        superseded=_summaries(now.superseded - was.superseded, after),
        in_question=_summaries(doubted.difference(runs(after)), after),
        cleared=_summaries(cleared.difference(runs(after)), after),
        challenged=_summaries(now.challenged - was.challenged, after),
        runs=list(_series_changes(after, _with_new_status(pairs), doubted, cleared)),
        unblocked=_summaries(now.unblocked - was.unblocked, after),
        removed=_summaries(removed, before),
        renamed={old: new for old, new in renamed.items() if old not in merged},
        merged=merged,
        results=[
            change
            for pair in pairs
            for change in (*_result_changes(pair), *_death_changes(pair, after.config.words))
        ],
        rules_changed=list(_rule_changes(old_settings, new_settings, pairs)),
        settings_changed=setting_changes(old_settings, new_settings),
    )
    kinds = after.config.words.type
    tests = (kinds.experiment, kinds.replication)
    result.finished = [node.id for node in result.confirmed if node.type in tests]
    result.evidence = _evidence([*result.died, *result.confirmed, *result.revived], after)
    return result


def _evidence(claims: list[Summary], snapshot: Snapshot) -> dict[str, list[Summary]]:
    """Each claim's experiments. Runs count only if it has no numbers of its own."""
    nodes = list(snapshot.nodes(Filter(ids={claim.id for claim in claims if not claim.run})))
    found: dict[str, list[Summary]] = {}
    for node in nodes:
        for test in experiments(node, snapshot):
            if not (node.results and test.id in runs(snapshot)):
                found.setdefault(node.id, []).append(summarise(test, snapshot))
    return found


def _summaries(ids: set[str], snapshot: Snapshot) -> list[Summary]:
    return [summarise(node, snapshot) for node in snapshot.nodes(Filter(ids=ids))]


def _with_new_status(pairs: list[Versions]) -> set[str]:
    """The ids of the nodes that are new, or were given another status."""
    return {new.id for old, new in pairs if new and (not old or old.status != new.status)}


def _series_changes(
    after: Snapshot, with_new_status: set[str], doubted: set[str], cleared: set[str]
) -> Iterator[SeriesChange]:
    outcome = after.config.words.outcome
    best = {series.name: series.best for series in all_series(after)}
    for name, members in by_series(runs(after).values()).items():
        settled = [run for run in members if run.id in with_new_status]
        statuses = [run.status for run in settled]
        keeps = [run for run in settled if run.status == outcome.kept]
        change = SeriesChange(
            name,
            kept=len(keeps),
            discarded=statuses.count(outcome.discarded),
            crashed=statuses.count(outcome.crashed),
            in_question=sum(run.id in doubted for run in members),
            cleared=sum(run.id in cleared for run in members),
            keeps=keeps,
            keeps_in_question=[run.id for run in keeps if run.id in in_question(after)],
            best=best[name],
        )
        if any((change.kept, change.discarded, change.crashed, change.in_question, change.cleared)):
            yield change


def _rule_changes(
    old_settings: Value, new_settings: Value, pairs: list[Versions]
) -> Iterator[RuleChange]:
    """The changes to the rules of graph.yaml, and then to the checks and criteria of nodes."""
    for rule_id, change in rule_changes(old_settings, new_settings).items():
        yield RuleChange(rule_id, change)
    for old, new in pairs:
        if not (old and new):
            continue
        for key in (CHECK, KILL_IF):
            was, now = old.fields.get(key), new.fields.get(key)
            if not same(was, now):
                yield RuleChange(f"{new.id}.{key}", _kind_of_change(was, now))


def _kind_of_change(was: Value, now: Value) -> str:
    if was is None:
        return "added"
    return "removed" if now is None else "edited"


def _result_changes(pair: Versions) -> list[ResultChange]:
    old, new = pair
    if not (old and new):
        return []
    replaced = replaced_results(old, new)
    reasons = {
        as_text(amendment.get("result")): as_text(amendment.get("reason"))
        for amendment in amendments_missing_from(new, old)
    }
    return [
        ResultChange(
            new.id,
            name,
            new.results.get(name),
            old.results[name] if name in replaced else None,
            reasons.get(name),
        )
        for name in old.results | new.results
        if not same(old.results.get(name), new.results.get(name))
    ]


def _death_changes(pair: Versions, words: Vocabulary) -> Iterator[ResultChange]:
    """The cause and the post-mortem of a node that was and is fallen, if they were replaced."""
    old, new = pair
    if not (old and new):
        return
    if old.status not in words.fallen or new.status not in words.fallen:
        return
    old_cause, new_cause = old.fields.get("cause"), new.fields.get("cause")
    if not is_missing(old_cause) and not same(old_cause, new_cause):
        yield ResultChange(new.id, "cause", new_cause, old_cause)
    heading = words.heading.death
    old_text, new_text = old.says(heading), new.says(heading)
    if old_text and old_text not in (new_text or ""):
        amended = (
            entry for entry in amendments_missing_from(new, old) if entry.get("section") == heading
        )
        reason = next((as_text(entry.get("reason")) for entry in amended), None)
        yield ResultChange(new.id, heading, new_text, old_text, reason)


def _run(invocation: Invocation, /, style: str, everything: bool, **arguments: Any) -> None:
    result = diff.run(invocation.workspace, **arguments)
    limit = None if everything else _ROWS
    invocation.report(result, lambda shown: diff_prose.render(shown, style, limit))


COMMAND = Command(
    diff,
    help="What changed in what we know, from A to B or to now. Each is a revision or a date.",
    flags={
        "style": Flag(
            "Markdown adds results, causes and what would reopen each death.",
            spelling="--format",
            choices=("text", "markdown"),
            default="text",
        ),
        "everything": show_all(f"List more than {_ROWS} of each kind."),
    },
    run=_run,
)
