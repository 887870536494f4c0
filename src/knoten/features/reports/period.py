"""What `--since` selects: the nodes that changed, by git's history or else by their own dates."""

from __future__ import annotations

import re
from datetime import date, datetime
from typing import NamedTuple

from knoten.analysis.successors import with_verified_renames
from knoten.analysis.versions import versions_between
from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.features.past.diff import changed_ids
from knoten.features.past.diff_states import States
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.git.moments import day_of_span
from knoten.store.git.repository import Repository

_DAY = r"\d{4}-\d\d-\d\d"


class Period(NamedTuple):
    """What happened after some moment."""

    start: str
    """The day of that moment."""
    changed: set[str]
    """The nodes that are new, were edited, or came into another state."""
    new: set[str]
    removed: list[Node]


def period_since(call: Call, when: str, home: CachedSnapshot, snapshot: Snapshot) -> Period:
    """The period from a revision, the end of a day or a span ago, up to `snapshot`."""
    when = day_of_span(when, call.workspace.clock()) or when
    store = call.store
    if store.parent or store.place.fixture or not Repository.around(store.root):
        return _by_dates(when, snapshot)
    moment = store.moment(when)
    if moment.commit is None:
        return _by_dates(when, snapshot)
    earlier = store.at(moment, "base", mounts_too=True)
    if re.match(_DAY, when) and not earlier.heads(limit=1):
        return _by_dates(when, snapshot)
    selection = call.selection
    before = selection.in_other_state(earlier) if selection else earlier
    differing = changed_ids(earlier, home, selection.mounts if selection else ())
    start = datetime.fromtimestamp(moment.time or 0).astimezone().date().isoformat()
    return _by_history(start, before, snapshot, differing)


def _by_history(start: str, before: Snapshot, after: Snapshot, differing: list[str]) -> Period:
    pairs = versions_between(before, after, differing)
    pairs = with_verified_renames(pairs, after.config.words)
    changed = set(differing)
    for was, now in zip(States.of(before), States.of(after), strict=True):
        changed |= was ^ now
    return Period(
        start,
        changed,
        new={new.id for old, new in pairs if new and not old},
        removed=[old for old, new in pairs if old and not new],
    )


def _by_dates(when: str, snapshot: Snapshot) -> Period:
    """A node that has no date may be new, so it counts as changed."""
    try:
        day = date.fromisoformat(when[: len("YYYY-MM-DD")]).isoformat()
    except ValueError:
        hint = "This graph has no history in git. Give a date as YYYY-MM-DD, or a span such as 7d."
        raise InvalidInput(f"'{when}' is not a date", hint=hint) from None
    heads = snapshot.heads()
    return Period(
        day,
        changed={head.id for head in heads if not head.moved or head.moved[: len(day)] > day},
        new={head.id for head in heads if head.created[: len(day)] > day},
        removed=[],
    )
