"""Keeps each value of a markdown table under its own header.

GitHub's rule splits a row at every bar, even inside `$P(a|b)$`, and drops the cells that are over.
"""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

from knoten.features.page.prose.formulas import verbatim_spans

_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s>|:-]+")
_BAR = re.compile(r"(?<!\\)\|")
_HIDDEN_BAR = "\0"  # markdown-it has replaced every NUL of the source by then


def table_rows_plugin(parser: MarkdownIt) -> None:
    """Hides the bars that divide no cells for as long as the parser looks for blocks."""
    parser.core.ruler.before("block", "hide_bars", _hide_bars)
    parser.core.ruler.after("block", "restore_bars", _restore_bars)


def _hide_bars(state: StateCore) -> None:
    if "|" not in state.src:
        return
    lines, columns = state.src.split("\n"), 0
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if not line.strip(" \t>"):
            columns = 0
        elif columns:
            lines[number] = _hide_surplus(_hide_in_spans(line, columns), columns)
        elif _TABLE_RULE.fullmatch(below):
            columns = len(_dividers(below)) + 1
            lines[number] = _hide_in_spans(line, columns)
    state.src = "\n".join(lines)


def _dividers(row: str) -> list[int]:
    """The offsets of the bars that stand between two cells."""
    start, end = len(row) - len(row.lstrip(" \t>")), len(row.rstrip())
    return [bar.start() for bar in _BAR.finditer(row, start + 1, end - 1)]


def _hide_in_spans(row: str, columns: int) -> str:
    r"""Hides the bars in formulas and code, unless the row has the right number of cells with them.

    `\|` is a norm in a formula, so it is always hidden there. In code it is an escaped bar.
    """
    fits = len(_dividers(row)) + 1 == columns
    for span in verbatim_spans(row):
        text = span[0] if fits else _BAR.sub(_HIDDEN_BAR, span[0])
        if span.lastgroup != "code":
            text = text.replace(r"\|", f"\\{_HIDDEN_BAR}")
        row = row[: span.start()] + text + row[span.end() :]
    return row


def _hide_surplus(row: str, columns: int) -> str:
    """Joins the cells that have no header to the last that has one."""
    characters = list(row)
    for offset in _dividers(row)[columns - 1 :]:
        characters[offset] = _HIDDEN_BAR
    return "".join(characters)


def _restore_bars(state: StateCore) -> None:
    for token in state.tokens:
        token.content = token.content.replace(_HIDDEN_BAR, "|")
        token.info = token.info.replace(_HIDDEN_BAR, "|")
