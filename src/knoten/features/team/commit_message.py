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


def commit_message(events: Sequence[Event], deeds: Sequence[str] = ()) -> str:
    """`deeds` are what is left to tell where no node has changed."""
    if not events:
        return one_line(inert(", ".join(deeds)), _SUBJECT_WIDTH) or "Update the graph's files"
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
    gap = "\n" if _ends_with_trailers(message) else "\n\n"
    return message.rstrip() + gap + "\n".join([f"{AMENDS_RECORD}: {inert(reason)}", *named])


def inert(text: str) -> str:
    """Users' text as one line that commands no terminal, CI service or issue tracker."""
    line = without_controls(one_line(text))
    line = "".join(c for c in line if unicodedata.bidirectional(c) not in _REORDERING)
    line = re.sub(r"[\x80-\x9f]", "", line)
    line = re.sub(_SKIPS_CI, r"(\1\2)", one_line(line))
    return re.sub(_CLOSES_ISSUE, r"\1(\2)", line)


def _ends_with_trailers(message: str) -> bool:
    """Git reads trailers in the last paragraph only, and takes any with a sign-off for one."""
    last = re.split(r"\n\s*\n", message.strip())[1:][-1:]
    is_signed_off = any(re.search(r"(?m)^Signed-off-by: ", paragraph) for paragraph in last)
    return is_signed_off or any(seen for _, seen in footer_lines(message.strip()))


def _told(event: Event) -> str:
    """With no colon after the id, which would make it read as a knowledge commit."""
    return inert(f"{event.node} {event.phrase}")
