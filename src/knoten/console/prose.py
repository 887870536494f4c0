"""Pieces of prose that several commands share."""

from __future__ import annotations

import itertools
import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from knoten.text.markdown import one_line

if TYPE_CHECKING:
    from knoten.engine.draft import Written
    from knoten.model.violation import Violation

TITLE_WIDTH = 100
CHALLENGED = "! CHALLENGED"

_MARKS = {"ALIVE": "✓ ", "DEAD": "✗ ", "RETRACTED": "⊘ "}
_WIDEST_COLUMN = 40
_VIOLATIONS_SHOWN = 50
_NODES_SHOWN = 20
_OLDER_VIOLATIONS_SHOWN = 3


class _Row(Protocol):
    """A node in any answer. Some kinds of row also have `retracted` and `in_question`."""

    verdict: str
    challenged: bool


def badge(row: _Row) -> str:
    """A row's verdict, with whichever warnings that kind of row carries."""
    if getattr(row, "retracted", False) and row.verdict != "RETRACTED":
        return f"⊘ RETRACTED, filed as {row.verdict}"
    text = _MARKS.get(row.verdict, "") + row.verdict
    if getattr(row, "in_question", False):
        text += ", ? IN QUESTION"
    if row.challenged:
        text += f", {CHALLENGED}"
    return text


def route(ids: Sequence[str], relations: Sequence[str]) -> str:
    """A chain of links, without the node that it starts from."""
    return " → ".join(f"{rel} {node_id}" for rel, node_id in zip(relations, ids[1:], strict=True))


def counted(number: int, noun: str) -> str:
    """A number with its noun: `1 node`, `2 nodes`."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(words: Sequence[str], limit: int | None) -> str:
    """The first words and a count of the rest: `a, b and 3 more`."""
    shown = ", ".join(words[:limit])
    if limit and len(words) > limit:
        return f"{shown} and {len(words) - limit} more"
    return shown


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
    """The line `label : text`, or no line if there is no text."""
    return [f"{indent}{label:<12} : {text}"] if text else []


def long_fact(label: str, text: str | None, indent: str = "  ") -> list[str]:
    """A `fact` whose text may have several lines, which are set under its first."""
    first, *others = (text or "").split("\n")
    margin = " " * len(f"{indent}{label:<12} : ")
    return [*fact(label, first, indent), *(f"{margin}{line}".rstrip() for line in others)]


def violation_lines(
    violations: Sequence[Violation], *, limit: int | None = _VIOLATIONS_SHOWN, places: bool = True
) -> Iterator[str]:
    """Violations, grouped by node.

    With `places`, each node gets its file and line, and the command that would mend it.
    """
    for node, group in itertools.groupby(violations[:limit], lambda violation: violation.node):
        yield from _violations_of_node(node, list(group), places)
    if limit and len(violations) > limit:
        how = "`knoten validate --all`" if places else "--json"
        yield f"  … and {len(violations) - limit} more; {how} lists them"


def _violations_of_node(node: str, violations: list[Violation], places: bool) -> Iterator[str]:
    first = violations[0]
    mark = "!" if first.warning else "✗"
    place = f"  ({first.path}:{first.line})" if places and first.path else ""
    yield f"  {mark} {node}{place}"
    for violation in violations:
        yield f"      [{violation.rule}] {one_line(violation.message)}"
    mends = dict.fromkeys(violation.mend for violation in violations if violation.mend)
    if places and mends:
        yield f"      mend: knoten update {shlex.quote(node)} {' '.join(mends)}"
    if places:
        ways = (line for violation in violations for line in (violation.advice or "").splitlines())
        yield from (f"      {line}" for line in dict.fromkeys(ways))


def violations_under(
    heading: str, violations: Sequence[Violation] | None, limit: int | None = 20
) -> Iterator[str]:
    """Violations under a heading, or nothing if there are none."""
    if violations:
        yield heading
        yield from violation_lines(violations, limit=limit)


def write_report_lines(written: Written) -> Iterator[str]:
    """What every write prints after its own first line: its diff, its effects and its notes."""
    if written.diff is not None:
        yield from (line.removesuffix("\r") for line in written.diff.split("\n")[:-1])
        yield "Dry run: nothing was written."
    if written.shaken:
        yield f"Now in question: {some(written.shaken, _NODES_SHOWN)}"
    if written.cleared:
        yield f"No longer in question: {some(written.cleared, _NODES_SHOWN)}"
    if written.unblocked:
        yield f"Now unblocked: {some(written.unblocked, _NODES_SHOWN)}"
    yield from violations_under("Because of this, these now need attention:", written.consequences)
    yield from _warning_lines(written.warnings)
    yield from _older_violation_lines(written.older_violations, written.older_violations_total)
    yield from written.notes


def _warning_lines(warnings: list[Violation]) -> Iterator[str]:
    unchecked = [warning for warning in warnings if warning.rule == "missing-mount"]
    unfilled = [warning for warning in warnings if warning not in unchecked]
    yield from violations_under("Still to fill in:", unfilled)
    yield from violations_under("Not checked:", unchecked)


def _older_violation_lines(violations: list[Violation], total: int) -> Iterator[str]:
    if not total:
        return
    heading = f"{counted(total, 'older violation')}, which did not block this write:"
    yield from violations_under(heading, violations[:_OLDER_VIOLATIONS_SHOWN])
    if total > _OLDER_VIOLATIONS_SHOWN:
        yield f"  … and {total - _OLDER_VIOLATIONS_SHOWN} more; `knoten validate` lists them"
