"""Sharing a budget of tokens among the sections of a primer."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.features.agents.priming.tokens import tokens

_LEFT_OUT = "LEFT OUT"
_MOST_MISFITS = 5
"""A section ends once so many of its items were too long for what is left."""


class Item(NamedTuple):
    """One line of a section."""

    ids: Collection[str]
    """What it accounts for, of the section's total."""
    short: str
    more: str = ""
    """What is added to it, if tokens remain when every section has had its lines."""


class Section(NamedTuple):
    """A heading with its items, the most important first. They are made only as they are needed."""

    key: str
    heading: str
    items: Iterable[Item]
    total: int
    command: str
    """Lists all of them."""
    share: int
    """Its part of the budget, against the other sections that have more to say."""


@dataclass
class LeftOut:
    """What a section of the primer had no room for."""

    count: int
    command: str
    """Lists them, with those that were shown."""


class _Filling:
    """A section, with the lines that it has been given so far."""

    def __init__(self, section: Section) -> None:
        self.section = section
        self.waiting = iter(section.items)
        self.items: list[Item] = []
        self.ids: set[str] = set()
        self.spent = 0
        self.misfits = 0

    @property
    def left_out(self) -> int:
        return self.section.total - len(self.ids)

    def note(self, count: int) -> list[str]:
        """The line that says that so many were left out, if any were."""
        section = self.section
        return (
            [f"- {section.key.replace('_', ' ')}: {count}, in `{section.command}`"] if count else []
        )

    def add_next(self, room: int) -> int:
        """Takes the next item if it fits. Gives its cost, less what that saves on the note."""
        item = next(self.waiting, None)
        if item is None:
            self.misfits = _MOST_MISFITS
            return 0
        lines = [f"- {item.short}"] if self.items else [self.section.heading, f"- {item.short}"]
        rest = self.left_out - len(set(item.ids) - self.ids)
        cost = _cost([*lines, *self.note(rest)]) - _cost(self.note(self.left_out))
        if cost > room:
            self.misfits += 1
            return 0
        self.items.append(item)
        self.ids.update(item.ids)
        self.spent += _cost(lines)
        return cost

    def lengthen(self, place: int, room: int) -> int:
        """Gives an item its long form if that fits. Gives the cost."""
        item = self.items[place]
        cost = tokens(f"- {item.short}{item.more}") - tokens(f"- {item.short}")
        if cost > room:
            return 0
        self.items[place] = Item(item.ids, item.short + item.more)
        return cost

    def lines(self) -> Iterator[str]:
        if self.items:
            yield self.section.heading
            yield from (f"- {item.short}" for item in self.items)


def fitted(
    head: Sequence[str], sections: Iterable[Section], foot: Sequence[str], budget: int
) -> tuple[str, dict[str, LeftOut]]:
    """The text that fits the budget, and what each section left out.

    The head, the foot and the notes on what is left out are the frame, which is always there.
    """
    parts = [_Filling(section) for section in sections if section.total]
    least = _cost([*head, _LEFT_OUT, *_notes(parts), *foot])
    if budget < least:
        message = f"a budget of {budget} tokens is too small: the least for this graph is {least}"
        raise InvalidInput(message)
    _lengthen(parts, _fill(parts, budget - least))
    body = [line for part in parts for line in part.lines()]
    if notes := _notes(parts):
        body += [_LEFT_OUT, *notes]
    left_out = {
        part.section.key: LeftOut(part.left_out, part.section.command)
        for part in parts
        if part.left_out
    }
    return "".join(f"{line}\n" for line in (*head, *body, *foot)), left_out


def _fill(parts: list[_Filling], room: int) -> int:
    """Gives each line to the section that has had least of its share. Gives the room left."""
    while hungry := [part for part in parts if part.misfits < _MOST_MISFITS]:
        part = min(hungry, key=lambda each: (each.spent / each.section.share, -each.section.share))
        room -= part.add_next(room)
    return room


def _lengthen(parts: list[_Filling], room: int) -> None:
    """Spends what is left on long forms, first in the sections with the largest shares."""
    for part in sorted(parts, key=lambda each: -each.section.share):
        for place in range(len(part.items)):
            room -= part.lengthen(place, room)


def _notes(parts: list[_Filling]) -> list[str]:
    return [line for part in parts for line in part.note(part.left_out)]


def _cost(lines: Iterable[str]) -> int:
    return sum(map(tokens, lines))
