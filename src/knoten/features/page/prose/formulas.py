r"""Finds TeX in markdown, before markdown can take its `_`, `*`, `\` and `|` for its own.

mdit-py-plugins' rules for dollars are not enough: they let a table split a formula, let `=` make
a heading of a block that follows a paragraph, and close a price at the dollar in a code span.
"""

from __future__ import annotations

import functools
import html
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

INLINE, DISPLAYED = FORMULA_TYPES = ("formula", "displayed_formula")
FORMULA_START = '<code class="formula'
"""How each formula's HTML begins. It holds the source, which the page's script typesets."""

_FORMULA = re.compile(
    r"""
      \$\$ (?P<dollars> (?:\\.|[^\\$`]|\$(?!\$))++ ) \$\$
    | \$` (?P<backticks> [^`]++ ) `\$
    | \$ (?P<dollar> (?:\\text[a-z]*\{[^{}`]*\}|\\.|[^\\$`])++ ) \$
    | \\\( (?P<parentheses> (?:\\[^()]|[^\\`])++ ) \\\)
    | \\\[ (?P<brackets> (?:\\[^][]|[^\\`])++ ) \\\]
    | (?P<environment>
        \\begin\{ (?P<name> (?:equation|align|flalign|gather|multline|split|cases|array|CD
                              |[pbBvV]?matrix) [a-z]*\*? ) \}
        (?:(?!\\begin\{(?P=name)\})[^`])*? \\end\{(?P=name)\} )
    """,
    re.VERBOSE | re.DOTALL,
)
_DISPLAYED_FORMS = ("dollars", "brackets", "environment")
_DISPLAY_OPENER = re.compile(r"\$\$|\\\[|\\begin\{")
_DOLLAR_FENCE = re.compile(r" *\$\$ *\n([^$`#]+)\n *\$\$ *$", re.MULTILINE)
_LANDMARK = re.compile(r"(?P<code>(`++).+?(?<!`)\2(?!`))|\\.|\$", re.DOTALL)
_SIGN_OF_TEX = re.compile(r"\\[a-zA-Z%]|\^|_\{|\A\s*[a-zA-Z<>=+-]\s*\Z")
# Pandoc's rule for prices, and its like for shell variables. Each line names what it turns down.
_TIGHT_DOLLARS = re.compile(
    r"""
    (?<![\d$]) \$ (?![\s)/])          # 5$, cost ($)
    [^$]+ (?<![\s(/:]) \$             # $5 and $10, $HOME/$USER
    (?! [\d{^] | \\[a-zA-Z] )         # $5-$10, ${a}${b}, $5 for 2$\times$
    (?! (?<=[A-Z=,._|-]\$) [A-Z_] )   # $RUN_$SEED
    """,
    re.VERBOSE,
)
_OPENING_DOLLAR = re.compile(r"(?<=\s)\$[\w\\{]|(?<=\n)\$ ")  # a price or a shell's prompt
_RELATION = re.compile(r"[_=+<>]")
_MOST_LINES = 200

_TEXT_WRAPPER = re.compile(r"\\(?:text[a-z]*|math[a-z]+|operatorname|boldsymbol|bm)\{([^{}]*)\}")
_ONE_WORD_SCRIPT = re.compile(r"(?<=[_^])\{(-?\w+)\}")
_SCRIPT = re.compile(r"(?<=[_^])\{([^{}]*)\}")
_ONE_TERM = re.compile(r"[\d.]+|\w")
_ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "dot": "\u0307", "vec": "\u20d7"}
_WITH_ARGUMENTS = re.compile(
    r"\\[dt]?(?P<kind>frac|binom)\{(?P<upper>[^{}]*)\}\{(?P<lower>[^{}]*)\}"
    rf"|\\(?:wide)?(?P<sign>sqrt|{'|'.join(_ACCENTS)})\{{(?P<under>[^{{}}]*)\}}"
)
_DEEPEST = 4
_MACRO = re.compile(r"\\([a-zA-Z]+|.)")
_OWN_SYMBOLS = {"|": "‖", "left": "", "right": "", "!": "", ",": " ", ";": " "}
_OWN_SYMBOLS |= {name: name for name in ("log", "ln", "exp", "min", "max", "sin", "cos", "lim")}


def formulas_plugin(parser: MarkdownIt) -> None:
    r"""Teaches a parser `$…$`, `$$…$$`, `\(…\)`, `\[…\]`, environments and GitHub's two forms."""
    parser.inline.ruler.before("escape", "formula", _formula)
    parser.block.ruler.before("lheading", "dollar_fence", _fenced_by_dollars)
    parser.block.ruler.before("lheading", "formula_lines", _hold_lines, {"alt": ["paragraph"]})
    parser.core.ruler.after("block", "formula_fences", _convert_fences)
    for kind in FORMULA_TYPES:
        parser.add_render_rule(kind, lambda _, tokens, at, *__: _token_html(tokens[at]))


def formula_html(source: str, *, displayed: bool = False) -> str:
    return f'{FORMULA_START}{" displayed" if displayed else ""}">{html.escape(source)}</code>'


def formula_text(source: str) -> str:
    r"""A formula where only text can stand: `\beta_{\text{max}} \leq 1` gives `β_max ≤ 1`."""
    source = _MACRO.sub(lambda macro: _symbol(macro[1]), source)
    for _ in range(_DEEPEST):  # each pass takes the innermost braces
        source = _ONE_WORD_SCRIPT.sub(r"\1", _TEXT_WRAPPER.sub(r"\1", source))
        source = _SCRIPT.sub(r"(\1)", _WITH_ARGUMENTS.sub(_spelled_out, source))
    return source


def _spelled_out(found: re.Match[str]) -> str:
    """A fraction, a binomial, a root or an accent on one line."""

    def part(name: str) -> str:
        text = found[name].strip()
        return text if _ONE_TERM.fullmatch(text) else f"({text})"

    if found["kind"] == "binom":
        return f"C({found['upper']}, {found['lower']})"
    if found["kind"]:
        return f"{part('upper')}/{part('lower')}"
    if found["sign"] == "sqrt":
        return f"√{part('under')}"
    return part("under") + _ACCENTS[found["sign"]]


def verbatim_spans(text: str) -> Iterator[re.Match[str]]:
    """The formulas and the code spans of a text, in which markdown's signs mean nothing."""
    position = 0
    while landmark := _LANDMARK.search(text, position):
        found = landmark if landmark["code"] else _formula_at(text, landmark.start(), len(text))
        if found:
            yield found
        position = (found or landmark).end()


def _formula_at(text: str, start: int, limit: int) -> re.Match[str] | None:
    found = _FORMULA.match(text, start, limit)
    return found if found and _is_meant_as_tex(found) else None


def _is_meant_as_tex(found: re.Match[str]) -> bool:
    """Tells a formula from two prices or shell variables, and from an escaped citation."""
    if source := found["brackets"]:
        return bool(_SIGN_OF_TEX.search(source) or _RELATION.search(source))
    if source := found["dollar"]:
        if _SIGN_OF_TEX.search(source):
            return not _OPENING_DOLLAR.match(found.string, found.end() - 1)
        return bool(_TIGHT_DOLLARS.match(found.string, found.start()))
    return True


def _formula(state: StateInline, silent: bool) -> bool:
    found = _formula_at(state.src, state.pos, state.posMax)
    if not found or not found.lastgroup:
        return False
    if not silent:
        kind = DISPLAYED if found.lastgroup in _DISPLAYED_FORMS else INLINE
        state.push(kind, "", 0).content = found[found.lastgroup]
    state.pos = found.end()
    return True


def _fenced_by_dollars(state: StateBlock, first: int, limit: int, _silent: bool) -> bool:
    """A formula between two lines of `$$` alone. Only this form may hold blank lines."""
    if state.src[state.bMarks[first] : state.eMarks[first]].strip() != "$$":
        return False
    text = state.getLines(first, _lines_below(state, first, limit).stop, state.blkIndent, False)
    if not (found := _DOLLAR_FENCE.match(text)):
        return False
    state.push(DISPLAYED, "", 0).content = found[1]
    state.line = first + found[0].count("\n") + 1
    return True


def _lines_below(state: StateBlock, first: int, limit: int) -> range:
    """The lines that a formula may reach: those of the same list item, up to a bound."""
    lines = range(first + 1, min(limit, first + _MOST_LINES))
    outside = (n for n in lines if 0 <= state.sCount[n] < state.blkIndent and not state.isEmpty(n))
    return range(lines.start, next(outside, lines.stop))


def _hold_lines(state: StateBlock, first: int, limit: int, _silent: bool) -> bool:
    """Keeps in its paragraph the lines of a displayed formula that opens on this line.

    They may look like a list or an underline. As in TeX, a blank line ends the search.
    """
    if not _DISPLAY_OPENER.search(state.src, state.bMarks[first], state.eMarks[first]):
        return False
    below = _lines_below(state, first, limit)
    end = next((line for line in below if state.isEmpty(line)), below.stop)
    text, last = state.getLines(first, end, state.blkIndent, False), first
    for span in verbatim_spans(text):
        if first + text.count("\n", 0, span.start()) > last:
            break
        if span.lastgroup in _DISPLAYED_FORMS:
            last = first + text.count("\n", 0, span.end())
    for line in range(first + 1, last + 1):
        state.sCount[line] = -1  # markdown-it's mark for a line that can only continue a paragraph
    return False


def _convert_fences(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "fence" and token.info.strip() == "math":
            token.type = DISPLAYED


def _token_html(token: Token) -> str:
    return formula_html(token.content.strip(), displayed=token.type == DISPLAYED)


@functools.cache
def _symbol(macro: str) -> str:
    """The character that a macro stands for, or else the macro as it was written."""
    from pylatexenc.latex2text import get_default_latex_context_db

    if macro in _OWN_SYMBOLS:
        return _OWN_SYMBOLS[macro]
    spec = get_default_latex_context_db().get_macro_spec(macro)
    symbol = spec.simplify_repl if spec else None
    return symbol if isinstance(symbol, str) and len(symbol) == 1 else f"\\{macro}"
