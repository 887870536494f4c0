"""Judging what happened between two states in git, the record's protection included."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from knoten import extensions
from knoten.analysis.versions import versions_between
from knoten.daily.record.blame import Blame, blame
from knoten.daily.record.past import Past
from knoten.daily.record.steps import pending_step
from knoten.errors import InvalidInput
from knoten.extensions import Validator
from knoten.model.names import EVENTS
from knoten.model.snapshot import Unreadable
from knoten.model.violation import Violation
from knoten.rules import record
from knoten.rules.judge import Judgement, judge
from knoten.rules.rule import declared_rules
from knoten.rules.weakening import weakened_rules
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.store import Store

__all__ = ["Blame", "Review", "blame", "hidden_offences", "review", "staged_faults"]


class Review(NamedTuple):
    """What a change did to the graph: to its rules, to its files and to its record."""

    judgement: Judgement
    unreadable: list[Unreadable]
    """The files that the change made unreadable."""
    offences: list[Violation]
    """What the change took from the record."""


def review(parents: Sequence[CachedSnapshot], after: CachedSnapshot) -> Review:
    """Judge the change from `parents` to `after`.

    With several parents it is a merge, which answers only for what is new against them all.
    """
    return functools.reduce(_common, (_against(parent, after) for parent in parents))


def hidden_offences(store: Store, after: CachedSnapshot, found: Review) -> list[Violation]:
    """What the next commit does to the record, though only history shows it and `found` lacks it.

    That is a change behind an unreadable version, a death that was revived and is now deleted, and
    what a merge drops of one side.
    """
    past = Past(store, after.config.words)
    step = pending_step(past, after)
    offences = [offence for _, offence in step.offences]
    for parent in step.pairs:
        if not past.sound_config(parent) and (config := past.config(parent)):
            offences += weakened_rules(config, after)
    unique = {offence.identity: offence for offence in offences}
    known = {offence.identity for offence in found.offences}
    return [offence for identity, offence in unique.items() if identity not in known]


def staged_faults(store: Store) -> list[Violation]:
    """What the graph's features hold against committing git's index."""
    validators = extensions.active(Validator, store.root)
    return [fault for validator in validators for fault in validator.staged_faults(store)]


def _against(before: CachedSnapshot, after: CachedSnapshot) -> Review:
    """The review against one parent."""
    changed = after.ids_differing_from(before)
    unreadable_before = {file.path for file in before.unreadable}
    unreadable = [file for file in after.unreadable if file.path not in unreadable_before]
    pairs = versions_between(before, after, changed)
    try:
        declared_rules(before)
    except InvalidInput:  # a commit that mends graph.yaml must not fail on the one that it replaces
        judgement, offences = judge(None, after, changed), record.check_nodes(before, after, pairs)
        keeps_events = after.config.keeps_events
    else:
        judgement = judge(before, after, changed)
        offences = record.check_record(before, after, pairs)
        keeps_events = before.config.keeps_events
    changed_events = after.paths_differing_from(before, EVENTS) if keeps_events else ()
    return Review(judgement, unreadable, [*offences, *record.changed_events(changed_events)])


def _common(one: Review, other: Review) -> Review:
    """What two reviews agree on. A violation that only `one` finds new counts as an older one."""
    in_other = {found.identity for found in (*other.judgement.added, *other.offences)}
    added, consequences, older, warnings = one.judgement
    new_to_both = [found for found in added if found.identity in in_other]
    inherited = [found for found in added if found.identity not in in_other]
    return Review(
        Judgement(new_to_both, consequences, older + inherited, warnings),
        [file for file in one.unreadable if file in other.unreadable],
        [found for found in one.offences if found.identity in in_other],
    )
