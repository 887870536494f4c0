"""Users' markdown, quoted so that it keeps its meaning and cannot break the document around it."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from knoten.text.markdown import one_line

NOT_INCLUDED = "(not included: "

_NO_BLANK_LINE = r"(?:(?!\n[ \t]*\n).)"
_NOT_ON_THE_WEB = r"(?!<?(?i:(?!file:)[a-z][a-z0-9+.-]+:|//))"
_LOCAL_LINK = rf"""(?P<image>!?)\[(?P<shown>(?:(?![\[\]]){_NO_BLANK_LINE}|\[[^\[\]\n]*\])*)\]
    \([ ]*+{_NOT_ON_THE_WEB}(?P<address><[^<>\n]*>|(?:[^()\s]|\([^()\s]*\))+)
    (?:[ ]+(?:"[^"\n]*"|'[^'\n]*'))?[ ]*\)"""
_LOCAL_DEFINITION = rf"(?m:^[ ]{{0,3}}\[(?=[^\[\]^\n]+\]:[ \t]*+{_NOT_ON_THE_WEB}\S))"
_PIECE = re.compile(
    rf"""(?P<code>(?<!`)(?P<ticks>`+)(?!`)(?P<coded>{_NO_BLANK_LINE}+?)(?<!`)(?P=ticks)(?!`))
    |(?P<math>\$\$.+?\$\$|\$(?=\S)[^$\n]*(?<=\S)\$(?!\d)|\\\(.+?\\\))
    |(?P<link>{_LOCAL_LINK})
    |(?P<definition>{_LOCAL_DEFINITION})
    |(?P<kept>\\.|<https?://[^\s<>]*>|https?://[^\s<>`]+|\]\([^\s()<>`]*\))
    |\[\[(?P<page>[^\[\]|\n]+)(?:\|(?P<label>[^\[\]<>`\n]+))?\]\]
    |(?P<word>(?<![\w/.-])\w+(?:-\w+)+(?![\w/-]|\.\w))
    |(?P<mark><(?=[A-Za-z/!?\[]|\Z)|`|\$\$)""",
    re.VERBOSE | re.DOTALL,
)
_TAG = re.compile(r"<(?=[A-Za-z/!?][^<]*>|!--)")
_OPENS_A_BLOCK = re.compile(r"^(?:[#>]|[-+*](?= |$)|~~~|[-_*](?=[-_* ]*$)|\[(?=[^\]]*\]:))")


class Quoter:
    """Quotes titles and sections. Where they name a node by its id, it puts that node's title."""

    def __init__(self, titles: Mapping[str, str]) -> None:
        self._titles = titles

    def text(self, text: str) -> str:
        """Running text with its HTML escaped. Code, mathematics and web links stay as they are."""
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
        if match["mark"] or match["definition"]:
            return re.sub(r"\S", r"\\\g<0>", match[0])
        if match["link"]:
            return self._unlinked(match["shown"], match["address"], is_image=bool(match["image"]))
        if match["label"]:
            return match["label"]
        name = match["word"] or match["coded"] or match["page"]
        if name in self._titles:
            return f"“{PLAIN.text(one_line(self._titles[name]))}”"
        return PLAIN.text(name) if match["page"] else match[0]

    def _unlinked(self, shown: str, address: str, *, is_image: bool) -> str:
        """A link to a local file as text, since the file does not travel with the report."""
        path = unquote(address.strip("<>").partition("#")[0])
        name = re.split(r"[/\\]", path.rstrip("/"))[-1]
        if not name or name.endswith(".md"):  # a heading, or another node
            return self.line(shown or name.removesuffix(".md"))
        caption = "" if shown == name else self.line(shown)
        if is_image:
            caption = f"Figure: {caption}" if caption else "Figure"
        return f"{caption or 'a file'} {NOT_INCLUDED}{PLAIN.line(name)})"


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
