"""Judging what happened between two states in git, the record's protection included."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from knoten.analysis import events
from knoten.analysis.versions import versions_between
from knoten.errors import InvalidInput
from knoten.model.config import CHARTER_FILE
from knoten.model.names import EVENTS
from knoten.model.snapshot import Unreadable
from knoten.model.violation import Violation
from knoten.ops.chronicle import TOLD, Chronicle, Event, reason_in, uncommitted_events
from knoten.rules import record
from knoten.rules.gate import Judgement, judge
from knoten.rules.rule import declared_rules
from knoten.store.cached import CachedSnapshot
from knoten.store.locate import is_governed
from knoten.store.revisions import read_revisions
from knoten.store.store import Store
from knoten.text.commits import AMENDS_COMMIT, AMENDS_RECORD

_DONE_BY = {
    record.REWRITTEN: (events.REWRITTEN, events.CHECK_CHANGED),
    record.DELETED: (events.DELETED,),
    record.WEAKENED: (events.RULE_CHANGED, events.CHECK_CHANGED),
}


class Review(NamedTuple):
    judgement: Judgement
    unreadable: list[Unreadable]
    """The files that it made unreadable."""
    offences: list[Violation]
    """What it did to the record."""


def review(parents: Sequence[CachedSnapshot], after: CachedSnapshot) -> Review:
    """With several parents it is a merge, which answers only for what is new against them all."""
    return functools.reduce(_common, (_against(parent, after) for parent in parents))


def unsealed_in_index(store: Store) -> list[Violation]:
    """What keeps the next commit of a governed graph from being a sealed state."""
    was_governed = (
        store.folder().size(CHARTER_FILE) or store.last_commit().size(CHARTER_FILE)
    ) is not None
    if not was_governed and not is_governed(store.root):
        return []
    from knoten.ops.govern.in_git import index_faults

    return list(index_faults(store))


def _against(before: CachedSnapshot, after: CachedSnapshot) -> Review:
    changed = after.ids_differing_from(before)
    already = {file.path for file in before.unreadable}
    unreadable = [file for file in after.unreadable if file.path not in already]
    try:
        declared_rules(before)
    except InvalidInput:  # a commit that mends graph.yaml must not fail on the one that it replaces
        return Review(judge(None, after, changed), unreadable, [])
    offences = record.check_record(before, after, versions_between(before, after, changed))
    lost = after.paths_differing_from(before, EVENTS) if before.config.keeps_events else ()
    judgement = judge(before, after, changed)
    return Review(judgement, unreadable, [*offences, *record.changed_events(lost)])


def _common(one: Review, other: Review) -> Review:
    new = {found.identity for found in (*other.judgement.added, *other.offences)}
    added, consequences, older, warnings = one.judgement
    inherited = [found for found in added if found.identity not in new]
    return Review(
        Judgement(
            [f for f in added if f.identity in new], consequences, older + inherited, warnings
        ),
        [file for file in one.unreadable if file in other.unreadable],
        [found for found in one.offences if found.identity in new],
    )


class Blame(NamedTuple):
    amended: list[Violation]
    """Offences whose every commit gives its reason."""
    unexplained: list[Violation]
    commits: list[str]
    """Those that give none."""

    def advice(self) -> str | None:
        if not self.unexplained:
            return None
        named = "".join(f" -m '{AMENDS_COMMIT}: {commit[:12]}'" for commit in self.commits)
        how = "git commit --allow-empty -m 'Amend the record'" if named else "git commit -m MESSAGE"
        return (
            "If this is an honest correction, say why: `knoten sync --amend REASON`, or\n"
            f"{how} -m '{AMENDS_RECORD}: REASON'{named}"
        )


def blame(
    store: Store,
    offences: list[Violation],
    since: str | None,
    tip: str | None,
    after: CachedSnapshot,
) -> Blame:
    """Trace each offence to the commits that did it. With no `tip`, `after` lies on top of HEAD."""
    outcome = Blame([], [], [])
    if not offences:
        return outcome
    span = [tip or "HEAD", *[f"^{since}"] * bool(since)]
    revisions = read_revisions(store.root, span, TOLD, "--full-history")
    told = Chronicle(store, after.config.words).tell(revisions, span)
    if tip is None:
        head = store.last_commit()
        told += uncommitted_events(head, after, after.ids_differing_from(head))
    for offence in offences:
        about = [e for e in told if e.subject == offence.subject and _is_about(e, offence, after)]
        if deeds := [event for event in about if event.event in _DONE_BY.get(offence.rule, ())]:
            silent = [event.commit for event in deeds if not event.reason]
            excused = not silent
            outcome.commits.extend(filter(None, silent))
        else:  # a merge chose one side: between two measurements, or by dropping the other's
            excused = any(event.event == events.RECORDED for event in about) or any(
                reason_in(revision.message) for revision in read_revisions(store.root, span, [])
            )
        (outcome.amended if excused else outcome.unexplained).append(offence)
    return outcome._replace(commits=list(dict.fromkeys(outcome.commits)))


def _is_about(event: Event, offence: Violation, after: CachedSnapshot) -> bool:
    return offence.node in (event.node, after.resolve(event.node))
