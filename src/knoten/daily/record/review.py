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
    judgement: Judgement
    unreadable: list[Unreadable]
    """The files that it made unreadable."""
    offences: list[Violation]
    """What it did to the record."""


def review(parents: Sequence[CachedSnapshot], after: CachedSnapshot) -> Review:
    """With several parents it is a merge, which answers only for what is new against them all."""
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
    known = {offence.identity for offence in found.offences}
    return list({each.identity: each for each in offences if each.identity not in known}.values())


def staged_faults(store: Store) -> list[Violation]:
    """What the graph's features hold against committing git's index."""
    validators = extensions.active(Validator, store.root)
    return [fault for validator in validators for fault in validator.staged_faults(store)]


def _against(before: CachedSnapshot, after: CachedSnapshot) -> Review:
    changed = after.ids_differing_from(before)
    already = {file.path for file in before.unreadable}
    unreadable = [file for file in after.unreadable if file.path not in already]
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
    lost = after.paths_differing_from(before, EVENTS) if keeps_events else ()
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
