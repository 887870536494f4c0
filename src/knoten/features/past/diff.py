"""What changed in what we know?"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.analysis.events import rule_changes, setting_changes
from knoten.analysis.runs import Run, all_series, by_series, runs
from knoten.analysis.successors import with_verified_renames
from knoten.analysis.unblocked import unblocked
from knoten.analysis.versions import Versions, merges, renames, versions_between
from knoten.daily.summary import Summary, summarise
from knoten.engine.arguments import Words
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.model.node import CHECK, KILL_IF
from knoten.model.records import entries_beyond, replaced_results
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.validity import ValidAt
from knoten.text.values import Value, as_text, same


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
    """On nodes that are not new."""
    rules_changed: list[RuleChange] = field(default_factory=list)
    settings_changed: list[str] = field(default_factory=list)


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
    call.unreadable = [
        *after.unreadable,
        *(f for f in before.unreadable if f not in after.unreadable),
    ]
    changed = later.ids_differing_from(earlier)
    if selection and selection.mounts:
        then, now_ = earlier.members(), later.members()
        for prefix in (f"{name}:" for name in selection.mounts if f"{name}:" in now_):
            own = (
                now_[prefix].ids_differing_from(then[prefix])
                if prefix in then
                else now_[prefix].ids()
            )
            changed += [prefix + key for key in own]
    pairs = with_verified_renames(versions_between(before, after, changed), after.config.words)
    renamed, merged = renames(pairs), merges(pairs)
    was = {state: {renamed.get(key, key) for key in ids} for state, ids in _states(before).items()}
    now = _states(after)

    def summaries(ids: set[str], snapshot: Snapshot = after) -> list[Summary]:
        return [summarise(node, snapshot) for node in snapshot.nodes(Filter(ids=ids))]

    def claims(ids: set[str]) -> list[Summary]:
        return summaries(ids.difference(runs(after)))

    def entered(state: str) -> set[str]:
        return now[state] - was[state]

    down = was["fallen"] | was["superseded"]
    revived = down - now["fallen"] - now["superseded"]
    cleared = was["in question"] - now["in question"] - now["fallen"]
    settled = {new.id for old, new in pairs if new and (not old or old.status != new.status)}
    settings = before.config.settings, after.config.settings
    return Diff(
        since.commit,
        until.commit if until else None,
        new=claims({new.id for old, new in pairs if new and not old}),
        died=summaries(entered("fallen") | entered("retracted")),
        confirmed=summaries(entered("alive") - down - now["fallen"]),
        revived=summaries(revived),
        superseded=summaries(entered("superseded")),
        in_question=claims(entered("in question")),
        cleared=claims(cleared),
        challenged=summaries(entered("challenged")),
        runs=list(_series_changes(after, settled, entered("in question"), cleared)),
        unblocked=summaries(entered("unblocked")),
        removed=summaries({old.id for old, new in pairs if old and not new}, before),
        renamed={old: new for old, new in renamed.items() if old not in merged},
        merged=merged,
        results=[change for pair in pairs for change in _result_changes(pair)],
        rules_changed=[RuleChange(*change) for change in rule_changes(*settings).items()]
        + [change for pair in pairs for change in _check_changes(pair)],
        settings_changed=setting_changes(*settings),
    )


def _states(snapshot: Snapshot) -> dict[str, set[str]]:
    words, withdrawn = snapshot.config.words, retracted(snapshot)
    return {
        "retracted": withdrawn,
        "fallen": withdrawn.union(snapshot.ids(Filter(statuses=words.fallen))),
        "alive": set(snapshot.ids(Filter(statuses=words.statuses_meaning(words.status.alive)))),
        "superseded": {
            *snapshot.ids(Filter(statuses=[words.status.superseded])),
            *(link.to for link in snapshot.links(words.relations_that("replaces"))),
        },
        "in question": set(in_question(snapshot)),
        "unblocked": set(unblocked(snapshot)),
        "challenged": set(challengers(snapshot)),
    }


def _series_changes(
    after: Snapshot, settled: set[str], doubted: set[str], cleared: set[str]
) -> Iterator[SeriesChange]:
    outcome, best = after.config.words.outcome, {each.name: each.best for each in all_series(after)}
    for name, members in by_series(runs(after).values()).items():
        statuses = [run.status for run in members if run.id in settled]
        keeps = [run for run in members if run.id in settled and run.status == outcome.kept]
        counts = len(keeps), statuses.count(outcome.discarded), statuses.count(outcome.crashed)
        shaken, freed = (sum(run.id in ids for run in members) for ids in (doubted, cleared))
        if any(counts) or shaken or freed:
            unsure = [run.id for run in keeps if run.id in in_question(after)]
            yield SeriesChange(name, *counts, shaken, freed, keeps, unsure, best[name])


def _check_changes(pair: Versions) -> Iterator[RuleChange]:
    if pair.old and pair.new:
        for key in (CHECK, KILL_IF):
            was, now = pair.old.fields.get(key), pair.new.fields.get(key)
            if not same(was, now):
                change = "added" if was is None else "removed" if now is None else "edited"
                yield RuleChange(f"{pair.new.id}.{key}", change)


def _result_changes(pair: Versions) -> list[ResultChange]:
    old, new = pair
    if not (old and new):
        return []
    replaced = replaced_results(old, new)
    reasons = {as_text(e.get("result")): as_text(e.get("reason")) for e in entries_beyond(new, old)}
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
