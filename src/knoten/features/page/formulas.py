r"""Finds TeX in markdown, before markdown can take its `_`, `*`, `\` and `|` for its own.

mdit-py-plugins' rules for dollars are not enough: they let a table split a formula, let `=` make
a heading of a block that follows a paragraph, and close a price at the dollar in a code span.
"""

from __future__ import annotations

import functools
import html
import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin

INLINE, DISPLAYED, BLOCK = "formula", "displayed_formula", "formula_block"
FORMULA_TYPES = (INLINE, DISPLAYED, BLOCK, "amsmath")
FORMULA_START = '<code class="formula'
"""How each formula's HTML begins. It holds the source, which the page's script typesets."""

_FORMULA = re.compile(
    r"""
      \$\$ (?P<dollars> (?:\\.|[^\\$`]|\$(?!\$))+ ) \$\$
    # Prices and shell variables stay text: $5 and $10, 5$, cost ($), $HOME/$USER.
    | (?<![\d$]) \$ (?![\s)/]) (?P<dollar> (?:\\.|[^\\$`])+ ) (?<![\s(/:]) \$ (?![\d{])
    | \\\( (?P<parentheses> (?:\\[^()]|[^\\`])+ ) \\\)
    | \\\[ (?P<brackets> (?:\\[^][]|[^\\`])+ ) \\\]
    """,
    re.VERBOSE | re.DOTALL,
)
_SIGN_OF_TEX = re.compile(r"\\[a-zA-Z]|[\^_=+<>]")
_BLOCK_ENDS = {"$$": "$$", r"\[": r"\]"}
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s>|:-]+")
_HIDDEN_BAR = "\0"  # markdown-it has replaced every NUL of the source by then


def formulas_plugin(parser: MarkdownIt) -> None:
    r"""Teaches a parser `$…$`, `$$…$$`, `\(…\)`, `\[…\]`, and environments such as `align`."""
    parser.use(amsmath_plugin)
    parser.inline.ruler.before("escape", INLINE, _inline_formula)
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", BLOCK, _block_formula, {"alt": interrupts})
    parser.core.ruler.before("block", "hide_bars", _hide_bars)
    parser.core.ruler.after("block", "restore_bars", _restore_bars)
    for kind in FORMULA_TYPES:
        parser.add_render_rule(kind, lambda _, tokens, at, *__: _token_html(tokens[at]))


def formula_html(source: str, *, displayed: bool = False) -> str:
    return f'{FORMULA_START}{" displayed" if displayed else ""}">{html.escape(source)}</code>'


def formula_text(source: str) -> str:
    r"""A formula where only text can stand: `\alpha \leq 1` gets its two symbols."""
    return re.sub(r"\\([a-zA-Z]+)", lambda macro: _symbol(macro[1]) or macro[0], source)


@functools.cache
def _symbol(macro: str) -> str | None:
    from pylatexenc.latex2text import get_default_latex_context_db

    spec = get_default_latex_context_db().get_macro_spec(macro)
    symbol = spec.simplify_repl if spec else None
    return symbol if isinstance(symbol, str) and len(symbol) == 1 else None


def _token_html(token: Token) -> str:
    return formula_html(token.content.strip(), displayed=token.type != INLINE)


def _inline_formula(state: StateInline, silent: bool) -> bool:
    found = _FORMULA.match(state.src, state.pos, state.posMax)
    if not found or not found.lastgroup:
        return False
    source = found[found.lastgroup]
    if found["brackets"] and not _SIGN_OF_TEX.search(source):
        return False  # \[1\] is how markdown escapes a citation
    if not silent:
        kind = DISPLAYED if found["dollars"] or found["brackets"] else INLINE
        state.push(kind, "", 0).content = source
    state.pos = found.end()
    return True


def _block_formula(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """A formula that opens a line, and closes at the end of a later one."""
    opening = _line(state, first)
    end = _BLOCK_ENDS.get(opening[:2])
    if not end or end in opening[2:] or state.is_code_block(first):
        return False
    if silent and _is_inside_formula(state, first):
        return False
    last = _closing_line(state, first, limit, opening[:2])
    if last is None:
        return False
    if not silent:
        lines = "\n".join(_line(state, number) for number in range(first, last + 1))
        source, _, punctuation = lines[2:].rpartition(end)
        state.push(BLOCK, "", 0).content = source + punctuation
        state.line = last + 1
    return True


def _is_inside_formula(state: StateBlock, line: int) -> bool:
    """Whether the paragraph above has opened a `$$`, which this line would then close."""
    above = state.src[state.bMarks[state.line] : state.bMarks[line]]
    return above.count("$$") % 2 == 1


def _closing_line(state: StateBlock, first: int, limit: int, start: str) -> int | None:
    """The line that ends a block. As in TeX, no blank line may come before it."""
    end = _BLOCK_ENDS[start]
    for number in range(first + 1, limit):
        line = _line(state, number)
        if line.rstrip(".,;").endswith(end):
            return number
        if not line or end in line or line.startswith(start):
            break
    return None


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _hide_bars(state: StateCore) -> None:
    """Hides the bars inside a table's formulas from the rule that splits its rows."""
    if "|" not in state.src:
        return
    lines, columns = state.src.split("\n"), 0
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if not line.strip():
            columns = 0
        elif not columns and _TABLE_RULE.fullmatch(below):
            columns = _cell_count(below)
        if columns:
            lines[number] = _with_hidden_bars(line, columns)
    state.src = "\n".join(lines)


def _with_hidden_bars(row: str, columns: int) -> str:
    r"""A row that has the right number of cells keeps them, and only its `\|` are hidden."""
    bar = r"(?<=\\)\|" if _cell_count(row) == columns else r"\|"
    return _FORMULA.sub(lambda formula: re.sub(bar, _HIDDEN_BAR, formula[0]), row)


def _cell_count(row: str) -> int:
    return len(re.split(r"(?<!\\)\|", row.strip(" \t>").removeprefix("|").removesuffix("|")))


def _restore_bars(state: StateCore) -> None:
    for token in state.tokens:
        token.content = token.content.replace(_HIDDEN_BAR, "|")
