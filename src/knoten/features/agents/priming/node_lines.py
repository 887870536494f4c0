"""The line that each kind of node gets in a primer."""

from __future__ import annotations

from collections.abc import Sequence

from knoten.analysis.doubt import challengers, in_question
from knoten.analysis.effective import limits_of
from knoten.analysis.unsupported import unsupported
from knoten.console.prose import some
from knoten.daily.summary import Summary, summarise
from knoten.features.agents.priming.budget import Item
from knoten.features.agents.priming.focus import Focus
from knoten.features.agents.priming.quoting import name, quoted
from knoten.features.runs.lessons.values import result_text, value_text
from knoten.model.node import KILL_IF, Head

TITLE = 100
_QUESTION, _REOPEN, _REASON = 240, 110, 160
_NAMES = 3


def question(focus: Focus, head: Head) -> Item:
    return Item([head.id], f"{name(head.id)} {quoted(head.title, _QUESTION)}")


def standing(focus: Focus, head: Head) -> Item:
    summary = _summary(focus, head)
    short = _titled(focus, head)
    if limit := limits_of(focus.snapshot).get(head.id):
        short += f" but in effect {name(limit[0]) if limit[0] else 'unproven'}"
    if summary.challenged_by:
        short += f" CHALLENGED by {_names(summary.challenged_by)}"
    if withdrawn := unsupported(focus.snapshot).get(head.id):
        short += f" UNSUPPORTED, retracted tests: {_names(withdrawn)}"
    return Item([head.id], short, _results(summary))


def dead_end(focus: Focus, head: Head) -> Item:
    """Its cause and what would reopen it. Why it died is added, or stands in for a cause."""
    summary = _summary(focus, head)
    short = _titled(focus, head)
    if summary.retracted_by and head.status != focus.words.status.retracted:
        short += f" retracted by {_names(summary.retracted_by)};"
    why = f"; why {quoted(summary.why_it_died, _REASON)}" if summary.why_it_died else ""
    if summary.cause:
        short += f" cause {name(summary.cause)}"
    elif summary.why_it_died:
        short, why = f"{short} why {quoted(summary.why_it_died, TITLE)}", ""
    elif summary.killed_by:
        short += f" killed by {_names(summary.killed_by)}"
    if summary.what_would_reopen_this:
        short += f"; reopen if {quoted(summary.what_would_reopen_this, _REOPEN)}"
    if summary.unblocked:
        short += f"; UNBLOCKED: {quoted(summary.unblocked, _REASON)}"
    return Item([head.id], short.removesuffix(";"), why)


def doubted(focus: Focus, head: Head) -> Item:
    fallen = in_question(focus.snapshot)[head.id]
    return Item([head.id], f"{_titled(focus, head)} rests on {name(fallen)}")


def waiting(focus: Focus, head: Head) -> Item:
    """Open work, with its hold and whatever speaks against going on with it."""
    snapshot, notes = focus.snapshot, []
    if hold := focus.holds.get(head.id):
        notes.append(f"held by {name(hold.by)} until {name(hold.until)}")
    if _is_killed(focus, head):
        notes.append("its kill criterion is met")
    if head.id in in_question(snapshot):
        notes.append("IN QUESTION")
    if head.id in challengers(snapshot):
        notes.append("CHALLENGED")
    return Item([head.id], f"{_titled(focus, head)} {'; '.join(notes)}".rstrip())


def reading(focus: Focus, head: Head) -> Item:
    return Item([head.id], f"{name(head.id)} {quoted(head.title, TITLE)}")


def _is_killed(focus: Focus, head: Head) -> bool:
    node = focus.snapshot.require(head.id)
    if KILL_IF not in node.fields:
        return False
    from knoten.analysis.evidence import killing_trial

    return bool(killing_trial(node, focus.snapshot))


def _summary(focus: Focus, head: Head) -> Summary:
    return summarise(focus.snapshot.require(head.id), focus.snapshot)


def _titled(focus: Focus, head: Head) -> str:
    """A node's id and title, and its status unless a heading says that."""
    status = focus.words.status
    text = f"{name(head.id)} {quoted(head.title, TITLE)}" if head.title else name(head.id)
    is_plain = head.status in (status.open, status.alive, status.dead, "")
    return text if is_plain else f"{text} ({name(head.status)})"


def _names(ids: Sequence[str]) -> str:
    return some([name(node_id) for node_id in ids], _NAMES)


def _results(summary: Summary) -> str:
    shown = [
        f"{key}={result_text(value) if isinstance(value, float) else value_text(value)}"
        for key, value in (summary.results or {}).items()
    ]
    return f" results {quoted(some(shown, _NAMES + 1), _REASON)}" if shown else ""
