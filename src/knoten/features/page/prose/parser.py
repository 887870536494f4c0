"""The markdown that the page reads: GitHub's, with formulas, and with raw HTML as text."""

from __future__ import annotations

import functools
import html
import re
from collections.abc import Callable, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.gfm_autolink import gfm_autolink_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from knoten.features.page.prose.formulas import formulas_plugin
from knoten.features.page.prose.table_rows import table_rows_plugin

_ARITHMETIC = r"(?<=[0-9A-Za-z])\*+(?=[0-9A-Za-z])"  # 2**18 to 2**19
_PYTHON_NAME = r"__[a-z_]+__"
_PYTHON_NAME_IN_USE = rf"(?<=\w[./]){_PYTHON_NAME}|{_PYTHON_NAME}(?=\.\w|\()"  # __init__.py
# Links by a fragment would clash with the page's routes, so its script joins these by their label.
_FOOTNOTE_HTML = {
    "footnote_ref": '<sup><a data-cites="{0}">{0}</a></sup>',
    "footnote_reference_open": '<div class="note"><a data-note="{0}">{0}</a><div>',
    "footnote_reference_close": "</div></div>",
}


def body_parser(text: str) -> MarkdownIt:
    """The parser for this body. Finding bare URLs is slow, so it is only done if there is one."""
    return _body_parser(bare_urls="://" in text or "www." in text)


@functools.cache
def title_parser() -> MarkdownIt:
    """The parser for titles. Many come from logs and commits, where `__init__` is not bold."""
    return _parser(literal=f"{_ARITHMETIC}|{_PYTHON_NAME}")


@functools.cache
def _body_parser(*, bare_urls: bool) -> MarkdownIt:
    parser = _parser(literal=f"{_ARITHMETIC}|{_PYTHON_NAME_IN_USE}")
    parser.use(table_rows_plugin).use(tasklists_plugin)
    # Notes stay where they were written: moving them would drop those that nothing cites.
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    for kind in _FOOTNOTE_HTML:
        parser.add_render_rule(kind, _footnote_html)
    if bare_urls:
        parser.use(gfm_autolink_plugin).disable("gfm_autolink_email")  # mAP@0.5 is no address
    return parser


def _parser(literal: str) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("emphasis", "literal", _text_rule(re.compile(literal)))
    return parser.use(formulas_plugin)


def _text_rule(pattern: re.Pattern[str]) -> Callable[[StateInline, bool], bool]:
    """A rule that keeps whatever matches as text."""

    def rule(state: StateInline, silent: bool) -> bool:
        found = pattern.match(state.src, state.pos, state.posMax)
        if not found:
            return False
        if not silent:
            state.pending += found[0]
        state.pos = found.end()
        return True

    return rule


def _footnote_html(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    token = tokens[at]
    return _FOOTNOTE_HTML[token.type].format(html.escape(token.meta.get("label", "")))
