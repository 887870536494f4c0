"""Frames as one HTML document. It shows the last one, and its script goes to the others."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from html import escape
from string import Template
from typing import NamedTuple

from knoten.features.claims.standing import Standing
from knoten.features.lean.timeline.frames import Frame
from knoten.features.lean.timeline.layout import Cell, grid
from knoten.model.node import Link
from knoten.model.vocabulary import Vocabulary
from knoten.resources import resource

_WIDTH, _HEIGHT = 210, 44
_COLUMN, _ROW, _MARGIN = 260, 64, 14
_LONGEST_LABEL = 27
_COLOUR_OF_RANK = ("conjectured", "proved", "open", "axiomatised", "machine-checked")
"""The style sheet's class for each step of a ladder. Science takes the colours of proofs."""


class _Look(NamedTuple):
    """How a claim is drawn in one frame."""

    classes: str
    words: str


_ABSENT = _Look("absent", "")


class Drawing:
    """The claims and links of the last frame, each with its place."""

    def __init__(self, frames: list[Frame], words: Vocabulary) -> None:
        self._frames, self._words = frames, words
        self._ids, self._links = list(frames[-1].claims), frames[-1].links
        self._rests = words.relations_that("rests")
        self._cells = grid(self._ids, map(self._arrow, self._links))

    def document(self, title: str, hint: str, statements: Mapping[str, str]) -> str:
        """The whole page. `statements` says what each claim is about."""
        columns, rows = (max(numbers) for numbers in zip(*self._cells.values(), strict=True))
        right, bottom = _corner(Cell(columns, rows))
        return Template(_asset("page.html")).substitute(
            title=escape(title),
            hint=escape(hint),
            style=_asset("style.css"),
            script=_asset("player.js"),
            width=right + _WIDTH + _MARGIN,
            height=bottom + _HEIGHT + _MARGIN,
            last=len(self._frames) - 1,
            frames=escape(json.dumps(self._script_data(), separators=(",", ":"))),
            links="\n".join(self._link_elements()),
            claims="\n".join(
                self._claim_element(key, statements.get(key, "")) for key in self._ids
            ),
            legend="\n".join(self._legend_items()),
            log="\n".join(map(_log_item, self._frames)),
        )

    def _arrow(self, link: Link) -> tuple[str, str]:
        """Arrows lead from a ground to what rests on it, and from a proof to its goal."""
        return (link.to, link.source) if link.rel in self._rests else (link.source, link.to)

    def _look(self, claim: Standing | None) -> _Look:
        if claim is None:
            return _ABSENT
        classes, words = self._colour(claim.status), _short(claim.status)
        if claim.in_question:
            return _Look(f"{classes} weakened", f"{words}, in question")
        if claim.weakest_dep:
            return _Look(f"{classes} weakened", f"{words} → {_short(claim.effective_status)}")
        return _Look(classes, words)

    def _colour(self, status: str | None) -> str:
        if status is None:
            return "unset"
        if status in self._words.fallen:
            return "refuted"
        rank = int(self._words.ranks.get(status, 0))
        return _COLOUR_OF_RANK[min(rank, len(_COLOUR_OF_RANK) - 1)]

    def _script_data(self) -> dict[str, object]:
        """The looks, and for each frame the number of each claim's look and the claims it names."""
        numbers: dict[_Look, int] = {}
        frames = []
        for frame in self._frames:
            looks = (self._look(frame.claims.get(key)) for key in self._ids)
            shown = [numbers.setdefault(look, len(numbers)) for look in looks]
            frames.append({"shown": shown, "named": [*frame.step.subjects, *frame.step.broken]})
        return {"looks": [look._asdict() for look in numbers], "frames": frames}

    def _claim_element(self, key: str, statement: str) -> str:
        x, y = _corner(self._cells[key])
        look = self._look(self._frames[-1].claims[key])
        label = key if len(key) <= _LONGEST_LABEL else f"…{key[1 - _LONGEST_LABEL :]}"
        tip = f"{key}: {statement}" if statement else key
        return (
            f'<g class="{look.classes}" data-id="{escape(key)}" transform="translate({x} {y})">'
            f'<title>{escape(tip)}</title><rect width="{_WIDTH}" height="{_HEIGHT}" rx="6"/>'
            f'<text x="8" y="18">{escape(label)}</text>'
            f'<text class="status" x="8" y="35">{escape(look.words)}</text></g>'
        )

    def _link_elements(self) -> Iterator[str]:
        first_frames: dict[Link, int] = {}
        for number, frame in reversed(list(enumerate(self._frames))):
            first_frames |= dict.fromkeys(frame.links, number)
        for link in self._links:
            tail, head = self._arrow(link)
            kind = "rests" if link.rel in self._rests else "settles"
            yield (
                f'<path class="{kind}" data-since="{first_frames[link]}" '
                f'd="{_curve(self._cells[tail], self._cells[head])}">'
                f"<title>{escape(' '.join(link))}</title></path>"
            )

    def _legend_items(self) -> Iterator[str]:
        """The statuses that occur in any frame, weakest first."""
        statuses = {claim.status for frame in self._frames for claim in frame.claims.values()}
        ranks = self._words.ranks
        for status in sorted(statuses, key=lambda each: (ranks.get(each or "", -1), each or "")):
            yield f'<li class="{self._colour(status)}">{escape(_short(status))}</li>'


def _asset(name: str) -> str:
    return resource(f"features/lean/timeline/assets/{name}")


def _short(status: str | None) -> str:
    """A status without its profile: `open` for `math.open`."""
    return (status or "unset").rpartition(".")[2]


def _corner(cell: Cell) -> tuple[int, int]:
    return _MARGIN + cell.column * _COLUMN, _MARGIN + cell.row * _ROW


def _curve(tail: Cell, head: Cell) -> str:
    """A path from the right of one box to the left of another.

    One that skips columns runs between two rows, where it cannot seem to touch a third box.
    """
    (x1, y1), (x2, y2) = _corner(tail), _corner(head)
    start, end = (x1 + _WIDTH, y1 + _HEIGHT // 2), (x2, y2 + _HEIGHT // 2)
    if head.column == tail.column + 1:
        return f"M{start[0]} {start[1]}{_bend(start, end)}"
    gap = _COLUMN - _WIDTH
    lane = y1 + (_HEIGHT + _ROW) // 2 - (_ROW if head.row < tail.row else 0)
    entry, leaving = (start[0] + gap, lane), (end[0] - gap, lane)
    return f"M{start[0]} {start[1]}{_bend(start, entry)}H{leaving[0]}{_bend(leaving, end)}"


def _bend(start: tuple[int, int], end: tuple[int, int]) -> str:
    middle = (start[0] + end[0]) // 2
    return f"C{middle} {start[1]} {middle} {end[1]} {end[0]} {end[1]}"


def _log_item(frame: Frame) -> str:
    commit = frame.step.commit
    remarks = [(commit.hash or "")[:7], (commit.date or "")[:10]]
    if frame.skipped:
        remarks.append(f"(after {frame.skipped} not shown)")
    subject, about = frame.step.statement.message.subject, " ".join(filter(None, remarks))
    return f'<li><button type="button">{escape(subject)} <small>{about}</small></button></li>'
