"""A commit message that says what a change means."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from knoten.daily.record.chronicle import Event
from knoten.text.commits import AMENDS_COMMIT, AMENDS_RECORD, footer_lines
from knoten.text.files import without_controls
from knoten.text.markdown import one_line

_SUBJECT_WIDTH, _LINE_WIDTH = 72, 160
_LISTED = 100
_SKIPS_CI = r"(?i)\[([^][]*(?:skip|no ci)[^][]*)\]|\*\*\*(NO_CI)\*\*\*"
_CLOSES_ISSUE = r"(?i)\b((?:clos|fix|resolv|implement)\w*:? (?:issues? )?)([\w./-]*#\d+)"
_REORDERING = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")
_WEIGHTIEST_FIRST = ("retracted", "retracted by", "killed by", "died", "revived", "renamed from",
                     "merged from", "deleted", "rule changed", "started", "opened", "filed",
                     "marked", "superseded by", "amended", "result recorded")  # fmt: skip


def commit_message(events: Sequence[Event], other_changes: Sequence[str] = ()) -> str:
    """A subject that names the weightiest event, and a list of all events if there are several.

    `other_changes` make the subject if there are no events.
    """
    if not events:
        subject = one_line(inert(", ".join(other_changes)), _SUBJECT_WIDTH)
        return subject or "Update the graph's files"
    if len(events) == 1:
        return _subject(events)
    lines = [f"- {one_line(_describe(event), _LINE_WIDTH)}" for event in events[:_LISTED]]
    if len(events) > _LISTED:
        lines.append(f"- and {len(events) - _LISTED} more")
    return "\n".join([_subject(events), "", *lines])


def with_reason(message: str, reason: str | None, commits: Sequence[str] = ()) -> str:
    """The message, with trailers that say why it, or these earlier commits, amend the record."""
    if reason is None:
        return message
    trailers = [f"{AMENDS_RECORD}: {inert(reason)}"]
    trailers += [f"{AMENDS_COMMIT}: {commit}" for commit in commits]
    gap = "\n" if _ends_with_trailers(message) else "\n\n"
    return message.rstrip() + gap + "\n".join(trailers)


def inert(text: str) -> str:
    """Users' text as one line that commands no terminal, CI service or issue tracker."""
    line = without_controls(one_line(text))
    line = "".join(c for c in line if unicodedata.bidirectional(c) not in _REORDERING)
    line = re.sub(r"[\x80-\x9f]", "", line)
    line = re.sub(_SKIPS_CI, r"(\1\2)", one_line(line))
    return re.sub(_CLOSES_ISSUE, r"\1(\2)", line)


def _subject(events: Sequence[Event]) -> str:
    ranks = {name: rank for rank, name in enumerate(_WEIGHTIEST_FIRST)}
    weightiest = min(events, key=lambda event: ranks.get(event.event, len(ranks)))
    other_nodes = len({event.node for event in events}) - 1
    more = f", and {other_nodes} more" if other_nodes else ""
    return one_line(_describe(weightiest), _SUBJECT_WIDTH - len(more)) + more


def _ends_with_trailers(message: str) -> bool:
    """Whether the last paragraph is one of trailers. To git, any that has a sign-off is."""
    _, *body = re.split(r"\n\s*\n", message.strip())
    if body and re.search(r"(?m)^Signed-off-by: ", body[-1]):
        return True
    return any(is_trailer for _, is_trailer in footer_lines(message.strip()))


def _describe(event: Event) -> str:
    """An event in one line. A colon after the id would make it read as a knowledge commit."""
    return inert(f"{event.node} {event.phrase}")
