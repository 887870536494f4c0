"""Fitting lists on one screen."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

WIDTH, HEIGHT = 120, 45


@dataclass
class Section:
    """A heading over a list, of which only some items may fit."""

    heading: str
    items: Sequence[Any]
    lines_of: Callable[[Any], list[str]]
    share: int = 1
    """How many more items it gets in each round. With 0, it gets the room that others leave."""
    priority: Sequence[int] | None = None
    """The places of the items in the order in which they get room, if not their own."""
    name_of: Callable[[Any], str] | None = None
    """Names an item that is left out."""
    names_are: str = ""
    """What stands before those names."""
    rest_lines: Callable[[list[Any]], list[str]] | None = None
    """Tells of the items that are left out, in place of one line with their names."""
    shown: int = 1
    _rendered: dict[int, list[str]] = field(default_factory=dict)

    def lines(self) -> list[str]:
        places = self.priority or range(len(self.items))
        lines = [self.heading]
        for place in sorted(places[: self.shown]):
            lines += self._item(place)
        rest = sorted(places[self.shown :])
        if rest and self.rest_lines:
            lines += self.rest_lines([self.items[place] for place in rest])
        elif rest:
            lead = f"  … and {len(rest)} more{self.names_are}"
            names = map(self.name_of, (self.items[i] for i in rest)) if self.name_of else ()
            lines.append(listed(lead, names, "; --all lists them"))
        return lines

    def cost_of_next(self) -> int:
        """The lines that one more item adds. The last one takes the place of "and 1 more"."""
        lines = len(self._item(self.priority[self.shown] if self.priority else self.shown))
        return lines - 1 if self.shown + 1 == len(self.items) else lines

    def _item(self, place: int) -> list[str]:
        if place not in self._rendered:
            self._rendered[place] = self.lines_of(self.items[place])
        return self._rendered[place]


def fitted(sections: list[Section], room: int | None) -> Iterator[str]:
    """The sections that have items, with as many of those as fit in `room` lines. None is all."""
    sections = [section for section in sections if section.items]
    if room is None:
        for section in sections:
            section.shown = len(section.items)
    else:
        room -= sum(len(section.lines()) for section in sections)
        room = _hand_out([section for section in sections for _ in range(section.share)], room)
        _hand_out(list(sections), room)
    for section in sections:
        yield from section.lines()


def _hand_out(turns: list[Section], room: int) -> int:
    """Lets the sections take turns at showing one more item, and gives the room that is left."""
    while turns:
        section = turns.pop(0)
        if section.shown < len(section.items) and section.cost_of_next() <= room:
            room -= section.cost_of_next()
            section.shown += 1
            turns.append(section)
    return room


def listed(lead: str, names: Iterable[str], end: str = "") -> str:
    """One line with as many of the names as fit between its lead and its end."""
    line, separator = lead, ": "
    for name in names:
        if len(f"{line}{separator}{name}, …{end}") > WIDTH:
            return f"{line}{separator}…{end}"
        line, separator = f"{line}{separator}{name}", ", "
    return line + end


def wrapped(lead: str, parts: Iterable[str], indent: str, end: str = "") -> list[str]:
    """The lead and the parts, with spaces between. A line that goes on gets `end`."""
    lines = [lead]
    for part in parts:
        if len(f"{lines[-1]} {part}{end}") > WIDTH:
            lines[-1] += end
            lines.append(indent + part)
        else:
            lines[-1] += f" {part}"
    return lines
