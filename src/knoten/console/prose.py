"""Pieces of prose that several commands share."""

from __future__ import annotations

import itertools
import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from knoten.text.markdown import one_line

if TYPE_CHECKING:
    from knoten.daily.affected import AffectedNode
    from knoten.daily.index import IndexRow
    from knoten.daily.query import Hit
    from knoten.daily.summary import Summary
    from knoten.daily.writing.look_alikes import LookAlike
    from knoten.engine.draft import Written
    from knoten.model.violation import Violation

TITLE_WIDTH = 100
CHALLENGED = "! CHALLENGED"

_MARKS = {"ALIVE": "✓ ", "DEAD": "✗ ", "RETRACTED": "⊘ "}
_WIDEST_COLUMN = 40
_VIOLATIONS_SHOWN = 50


def badge(row: Summary | Hit | IndexRow | LookAlike | AffectedNode) -> str:
    """A row's verdict, with whichever warnings that kind of row carries."""
    if getattr(row, "retracted", False) and row.verdict != "RETRACTED":
        return f"⊘ RETRACTED, filed as {row.verdict}"
    warnings = ", ? IN QUESTION" * getattr(row, "in_question", False)
    return _MARKS.get(row.verdict, "") + row.verdict + warnings + f", {CHALLENGED}" * row.challenged


def route(ids: Sequence[str], relations: Sequence[str]) -> str:
    return " → ".join(f"{rel} {node_id}" for rel, node_id in zip(relations, ids[1:], strict=True))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(words: Sequence[str], limit: int | None) -> str:
    more = len(words) - limit if limit else 0
    return ", ".join(words[:limit]) + (f" and {more} more" if more > 0 else "")


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    """Aligned columns. One long cell juts out, and does not widen every row."""
    widths = [
        max((len(cell) for cell in column if len(cell) <= _WIDEST_COLUMN), default=0)
        for column in zip(*rows, strict=True)
    ]
    return [
        indent
        + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]


def fact(label: str, text: str | None, indent: str = "  ") -> list[str]:
    return [f"{indent}{label:<12} : {text}"] if text else []


def fate(summary: Summary, indent: str, width: int | None = None) -> Iterator[str]:
    """What became of a node, and at whose hand."""
    for label, ids in (
        ("killed by", summary.killed_by),
        ("survived", summary.survived_gates),
        ("blocked by", summary.blocked_by),
        ("retracts", summary.retracts),
        ("RETRACTED by", summary.retracted_by),
        ("superseded by", summary.superseded_by),
        ("challenged by", summary.challenged_by),
    ):
        yield from fact(label, some(ids or [], 8), indent)
    yield from (
        fact("in question", summary.rests_on_fallen and f"{summary.rests_on_fallen} fell", indent)
        if width
        else ()
    )
    yield from fact("UNBLOCKED", summary.unblocked, indent)
    yield from fact("cause", summary.cause, indent)
    if width:
        yield from fact("why it died", one_line(summary.why_it_died or "", width), indent)
    yield from fact("reopen if", one_line(summary.what_would_reopen_this or "", width), indent)


def violation_lines(
    violations: Sequence[Violation], *, limit: int | None = _VIOLATIONS_SHOWN, places: bool = True
) -> Iterator[str]:
    """With `places`, each node gets its file and line, and the command that would mend it."""
    for node, group in itertools.groupby(violations[:limit], lambda found: found.node):
        found = list(group)
        place = f"  ({found[0].path}:{found[0].line})" if places and found[0].path else ""
        yield f"  {'!' if found[0].warning else '✗'} {node}{place}"
        yield from (f"      [{each.rule}] {one_line(each.message)}" for each in found)
        if places and (mends := dict.fromkeys(each.mend for each in found if each.mend)):
            yield f"      mend: knoten update {shlex.quote(node)} {' '.join(mends)}"
    if limit and len(violations) > limit:
        how = "`knoten validate --all`" if places else "--json"
        yield f"  … and {len(violations) - limit} more; {how} lists them"


def headed(
    heading: str, violations: Sequence[Violation] | None, limit: int | None = 20
) -> Iterator[str]:
    if violations:
        yield heading
        yield from violation_lines(violations, limit=limit)


def aftermath(written: Written) -> Iterator[str]:
    """What any write has to add to its own first line."""
    if written.diff is not None:
        yield from (line.removesuffix("\r") for line in written.diff.split("\n")[:-1])
        yield "Dry run: nothing was written."
    if written.shaken:
        yield f"Now in question: {some(written.shaken, 20)}"
    if written.unblocked:
        yield f"Now unblocked: {some(written.unblocked, 20)}"
    yield from headed("Because of this, these now need attention:", written.consequences)
    unchecked = [each for each in written.warnings if each.rule == "missing-mount"]
    yield from headed("Still to fill in:", [w for w in written.warnings if w not in unchecked])
    yield from headed("Not checked:", unchecked)
    if total := written.older_violations_total:
        heading = f"{counted(total, 'older violation')}, which did not block this write:"
        yield from headed(heading, written.older_violations[:3])
        if total > 3:
            yield f"  … and {total - 3} more; `knoten validate` lists them"
    yield from written.notes
