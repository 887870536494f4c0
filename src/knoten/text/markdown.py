"""The outline of a markdown body: its title, its sections and its code fences."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from knoten.text.values import is_missing

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


class Section(NamedTuple):
    """A heading and what stands under it, as offsets into the body."""

    heading: str
    level: int
    start: int
    content: int
    end: int

    def text(self, body: str) -> str:
        return trim(body[self.content : self.end])


class Outline(NamedTuple):
    title: Section | None
    sections: list[Section]
    fences: list[range]


def outline(body: str) -> Outline:
    offsets = [0, *(ending.end() for ending in re.finditer(r"\r\n?|\n", body)), len(body)]
    tokens = _parser().parse(body)
    headings: list[Section] = []
    unfinished: list[int] = []
    fences = []
    for position, token in enumerate(tokens):
        if token.map is None:
            continue
        start, stop = offsets[token.map[0]], offsets[token.map[1]]
        if token.type == "fence":
            fences.append(range(start, stop))
        elif token.type == "heading_open" and token.level == 0:
            level = int(token.tag[1])
            while unfinished and headings[unfinished[-1]].level >= level:
                ended = unfinished.pop()
                headings[ended] = headings[ended]._replace(end=start)
            unfinished.append(len(headings))
            text = tokens[position + 1].content.replace("\n", " ")
            headings.append(Section(text, level, start, stop, len(body)))
    title = next((found for found in headings if found.level == 1 and found.heading), None)
    return Outline(title, [found for found in headings if found is not title], fences)


def find_section(sections: Sequence[Section], body: str, name: str) -> Section | None:
    """The section that `name` means, ignoring case: that heading, else one that contains it."""
    wanted = fold_heading(name)
    containing = [found for found in sections if wanted in fold_heading(found.heading)]
    candidates = [found for found in containing if fold_heading(found.heading) == wanted]
    candidates = candidates or containing
    filled = (found for found in candidates if not is_missing(found.text(body)))
    return next(filled, candidates[0] if candidates else None)


def fold_heading(heading: str) -> str:
    return " ".join(heading.casefold().split())


def heading_line(level: int, text: str) -> str:
    # Markdown drops one closing run of hashes, so text that ends in its own gets a spare.
    spare = " #" if re.search(r"(?:^|[ \t])#+$", text) else ""
    return f"{'#' * level} {text}{spare}"


def trim(text: str) -> str:
    """Without the blank lines around it. The first line keeps its indent, which may be code."""
    return re.sub(r"\A(?:[ \t]*(?:\r\n?|\n))+", "", text.rstrip())


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


@functools.cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join"])
