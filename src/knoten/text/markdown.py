"""The outline of a markdown body: its title, its sections and its code fences."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from knoten.text.values import is_missing

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


# Without a fence, an HTML block, an underline or an indented hash, the headings are just the lines
# that open with hashes. Most bodies are so, and loading the parser would add a fifth to a write.
_NEEDS_PARSER = r"(?m)```|~~~|^ {0,3}(?:<|[-=]+[ \t]*$)|^ {1,3}#"
# In displayed mathematics, a line with only `=` underlines no heading.
_FORMULA = r"""(?mx)
      ^\$\$[ ]*\n [^$`#]+ \n\$\$
    | \$\$ (?:[^$`\n]|\n(?!\s*\n))*+ \$\$
    | \\\[ (?:(?!\\[][])[^`\n]|\n(?!\s*\n))*+ \\\]
    | \\begin\{([a-zA-Z*]+)\} (?:(?!\\(?:begin|end)\{\1\})[^`\n]|\n(?!\s*\n))*+ \\end\{\1\}
"""

# A line of code, of a table, of a list or of displayed mathematics.
_LAID_OUT = r"(?m)^[ \t]*(?:```|~~~|\||\$\$|(?:[-*+]|\d+[.)])[ \t])|(?:\A|\n[ \t]*\n)(?: {4}|\t)"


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
    """A body's title, its other headings, and the offsets that its code fences span."""

    title: Section | None
    sections: list[Section]
    fences: list[range]


def outline(body: str) -> Outline:
    if "\r" in body or "\0" in body or re.search(_NEEDS_PARSER, body):
        headings, fences = _parsed_blocks(body)
    else:
        headings, fences = list(_plain_headings(body)), []
    _end_sections(headings)
    title = next((found for found in headings if found.level == 1 and found.heading), None)
    return Outline(title, [found for found in headings if found is not title], fences)


def _end_sections(headings: list[Section]) -> None:
    """End each section at the next heading that is not below it."""
    unfinished: list[int] = []
    for position, heading in enumerate(headings):
        while unfinished and headings[unfinished[-1]].level >= heading.level:
            ended = unfinished.pop()
            headings[ended] = headings[ended]._replace(end=heading.start)
        unfinished.append(position)


def _parsed_blocks(body: str) -> tuple[list[Section], list[range]]:
    """The headings outside lists and quotes, each running to the end, and the code fences."""
    offsets = [0, *(ending.end() for ending in re.finditer(r"\r\n?|\n", body)), len(body)]
    tokens = _parser().parse(body)
    headings, fences = [], []
    formulas = [range(*found.span()) for found in re.finditer(_FORMULA, body)]
    for position, token in enumerate(tokens):
        if token.map is None:
            continue
        start, stop = offsets[token.map[0]], offsets[token.map[1]]
        if token.type == "fence":
            fences.append(range(start, stop))
        elif token.type == "heading_open" and token.level == 0:
            text = tokens[position + 1].content.replace("\n", " ").strip()
            is_underlined = token.markup in ("=", "-")
            if not (is_underlined and any(stop in formula for formula in formulas)):
                headings.append(Section(text, int(token.tag[1]), start, stop, len(body)))
    return headings, fences


def _plain_headings(body: str) -> Iterator[Section]:
    for line in re.finditer(r"(?m)^(#{1,6})((?:[ \t].*)?)(?:\n|\Z)", body):
        text = line[2].rstrip(" \t")
        unclosed = text.rstrip("#")
        if unclosed.endswith((" ", "\t")):
            text = unclosed
        yield Section(text.strip(), len(line[1]), *line.span(), len(body))


def find_section(sections: Sequence[Section], body: str, name: str) -> Section | None:
    """The section that `name` means, ignoring case: that heading, else one that contains it."""
    wanted = fold_heading(name)
    containing = [found for found in sections if wanted in fold_heading(found.heading)]
    exact = [found for found in containing if fold_heading(found.heading) == wanted]
    candidates = exact or containing
    filled = (found for found in candidates if not is_missing(found.text(body)))
    return next(filled, candidates[0] if candidates else None)


def fold_heading(heading: str) -> str:
    """A heading as it is compared: without regard to case or spacing."""
    return " ".join(heading.casefold().split())


def heading_line(level: int, text: str) -> str:
    # Markdown drops one closing run of hashes, so text that ends in its own gets a spare.
    spare = " #" if re.search(r"(?:^|[ \t])#+$", text) else ""
    return f"{'#' * level} {text}{spare}"


def trim(text: str) -> str:
    """The text without blank lines around it. Its first line keeps its indent, as code must."""
    return re.sub(r"\A(?:[ \t]*(?:\r\n?|\n))+", "", text.rstrip())


def one_line(text: str, limit: int | None = None) -> str:
    """The text with single spaces, cut short with an ellipsis if it is longer than `limit`."""
    line = " ".join(text.split())
    if limit is None or len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…"


def unwrapped(text: str) -> str:
    """Plain prose on one line. Text with code, a table, a list or a formula stays as it is."""
    return text if re.search(_LAID_OUT, text) else one_line(text)


def first_paragraph(text: str) -> str:
    """The lines up to the first blank one, without those that open or close a code fence."""
    without_fences = re.sub(r"(?m)^[ \t]*(?:```|~~~).*$", "", text)
    return re.split(r"\n[ \t]*\n", without_fences.strip(), maxsplit=1)[0]


@functools.cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "text_join"])


def fenced(text: str, language: str) -> str:
    """A code block that no backticks in the text can close."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text}\n{fence}"
