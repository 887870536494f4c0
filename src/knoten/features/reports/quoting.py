"""Users' markdown, quoted so that it keeps its meaning and cannot break the document around it."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping

from markdown_it import MarkdownIt
from markdown_it.token import Token

from knoten.text.markdown import one_line

_NO_BLANK_LINE = r"(?:(?!\n[ \t]*\n).)"
_PIECE = re.compile(
    rf"""(?P<code>(?<!`)(?P<ticks>`+)(?!`)(?P<coded>{_NO_BLANK_LINE}+?)(?<!`)(?P=ticks)(?!`))
    |(?P<math>\$\$.+?\$\$|\$(?=\S)[^$\n]*(?<=\S)\$(?!\d)|\\\(.+?\\\))
    |(?P<kept>\\.|<https?://[^\s<>]*>|https?://[^\s<>`]+|\]\([^\s()<>`]*\))
    |\[\[(?P<page>[^\[\]|\n]+)(?:\|(?P<label>[^\[\]<>`\n]+))?\]\]
    |(?P<word>(?<![\w/.-])\w+(?:-\w+)+(?![\w/-]|\.\w))
    |(?P<mark><(?=[A-Za-z/!?])|`|\$\$)""",
    re.VERBOSE | re.DOTALL,
)
_TAG = re.compile(r"<(?=[A-Za-z/!?][^<]*>|!--)")
_OPENS_A_BLOCK = re.compile(r"^(?:[#>]|[-+*](?= |$)|~~~|[-_*](?=[-_* ]*$)|\[(?=[^\]]*\]:))")


class Quoter:
    """Quotes titles and sections. Where they name a node by its id, it puts that node's title."""

    def __init__(self, titles: Mapping[str, str]) -> None:
        self._titles = titles

    def text(self, text: str) -> str:
        """Running text with its HTML escaped. Code, mathematics and links stay as they are."""
        return _PIECE.sub(self._piece, text)

    def line(self, text: str) -> str:
        """Text for one line, which opens no heading, list or quotation wherever it stands."""
        line = _OPENS_A_BLOCK.sub(r"\\\g<0>", self.text(one_line(text)))
        return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", line)

    def cell(self, text: str) -> str:
        """Text for a cell of a table, whose parser takes one backslash off each bar."""
        return self.line(text).replace("|", r"\|")

    def block(self, text: str, label: str | None = None) -> str:
        """A section, after a label in bold. Its headings turn bold, and its fences are closed."""
        lines = re.split(r"\r\n?|\n", text)
        tokens = _parser().parse(text)
        pieces, done = [], 0
        for position, token in enumerate(tokens):
            if token.map and token.type in ("fence", "code_block", "heading_open"):
                start, end = token.map
                pieces += self._prose(lines[done:start])
                if token.type == "heading_open":
                    pieces.append(self._heading(tokens[position + 1].content))
                else:
                    pieces += _closed(token, lines[start:end])
                done = end
        quoted = "\n".join([*pieces, *self._prose(lines[done:])]).strip("\n")
        if not label:
            return quoted
        runs_in = tokens and tokens[0].type == "paragraph_open" and not _starts_a_display(lines)
        return f"**{label}**" + (" " if runs_in else "\n\n") + quoted

    def _prose(self, lines: list[str]) -> list[str]:
        return [self.text("\n".join(lines))] if lines else []

    def _heading(self, content: str) -> str:
        return f"\n**{self.line(content)}**\n" if content else ""

    def _piece(self, match: re.Match[str]) -> str:
        if match["math"]:
            return _TAG.sub("< ", match[0])
        if match["mark"]:
            return "".join(f"\\{character}" for character in match[0])
        if match["label"]:
            return match["label"]
        name = match["word"] or match["coded"] or match["page"]
        if name in self._titles:
            return f"“{PLAIN.text(one_line(self._titles[name]))}”"
        return PLAIN.text(name) if match["page"] else match[0]


PLAIN = Quoter({})
"""It leaves ids as they are."""


def _closed(token: Token, lines: list[str]) -> list[str]:
    """The lines of a code block, with the closing fence that its author forgot."""
    if token.type != "fence" or token.level:
        return lines
    closing = rf" {{0,3}}{token.markup}{token.markup[0]}*\s*"
    is_closed = len(lines) > 1 and re.fullmatch(closing, lines[-1])
    return lines if is_closed else [*lines, token.markup]


def _starts_a_display(lines: list[str]) -> bool:
    """Whether text opens with a formula or a link's definition, which need a line of their own."""
    return bool(re.match(r"\s*(?:\$\$|\[[^\]]*\]:)", lines[0]))


@functools.cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
