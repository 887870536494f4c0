"""A commit message that says what a change means."""

from __future__ import annotations

from collections.abc import Sequence

from knoten.ops.chronicle import Event
from knoten.text.commits import AMENDS_COMMIT, AMENDS_RECORD
from knoten.text.markdown import one_line

_SUBJECT_WIDTH, _LINE_WIDTH = 72, 160
_LISTED = 100
_WEIGHTIEST_FIRST = ("retracted", "retracted by", "killed by", "died", "revived", "renamed from",
                     "merged from", "deleted", "rule changed", "started", "opened", "filed",
                     "marked", "superseded by", "amended", "result recorded")  # fmt: skip


def commit_message(events: Sequence[Event], deeds: Sequence[str] = ()) -> str:
    """`deeds` are what is left to tell where no node has changed."""
    if not events:
        return one_line(", ".join(deeds), _SUBJECT_WIDTH) or "Update the graph's files"
    weight = {name: rank for rank, name in enumerate(_WEIGHTIEST_FIRST)}
    first = min(events, key=lambda event: weight.get(event.event, len(weight)))
    others = len({event.node for event in events}) - 1
    more = f", and {others} more" * bool(others)
    subject = one_line(_told(first), _SUBJECT_WIDTH - len(more)) + more
    lines = [f"- {one_line(_told(event), _LINE_WIDTH)}" for event in events[:_LISTED]]
    lines += [f"- and {len(events) - _LISTED} more"] * (len(events) > _LISTED)
    return subject if len(events) == 1 else "\n".join([subject, "", *lines])


def with_reason(message: str, reason: str | None, commits: Sequence[str] = ()) -> str:
    if reason is None:
        return message
    named = [f"{AMENDS_COMMIT}: {commit}" for commit in commits]
    return "\n".join([message.rstrip(), "", f"{AMENDS_RECORD}: {one_line(reason)}", *named])


def _told(event: Event) -> str:
    """With no colon after the id, which would make it read as a knowledge commit."""
    return f"{event.node} {event.phrase}".replace("\0", "")
