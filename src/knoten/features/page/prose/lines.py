"""Titles and excerpts: markdown on one line, both as plain text and as HTML."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from markdown_it.token import Token

from knoten.features.page.prose.formulas import FORMULA_TYPES, formula_html, formula_text
from knoten.features.page.prose.parser import body_parser, title_parser
from knoten.model.node import Node
from knoten.text.markdown import one_line

_EXCERPT = 160
_MAY_BE_MARKUP = re.compile(r"[*`$\\\[<&~]|(?<![0-9A-Za-z])_")
_STYLES = ("em", "strong", "s")
_SPACES = ("softbreak", "hardbreak", "paragraph_close", "heading_close")
_SEPARATORS = {
    ("th_close", "th_open"): " · ",
    ("td_close", "td_open"): " · ",
    ("tr_close", "tr_open"): "; ",
    ("thead_close", "tbody_open"): "; ",
    ("list_item_close", "list_item_open"): "· ",
    ("tbody_close", "table_close"): " ",
}


class _Span(NamedTuple):
    """A stretch of text in one style."""

    text: str
    tags: tuple[str, ...] = ()
    formula: str | None = None

    def as_html(self) -> str:
        markup = formula_html(self.formula) if self.formula else html.escape(self.text)
        for tag in self.tags:
            markup = f"<{tag}>{markup}</{tag}>"
        return markup


def title_fields(title: str) -> dict[str, str]:
    """`title` as plain text, and `titleHtml` if it has any markup."""
    if not _MAY_BE_MARKUP.search(title):
        return {"title": title}
    return _fields("title", list(_spans(title_parser().parseInline(title))))


def excerpt_fields(key: str, node: Node, heading: str) -> dict[str, str]:
    """The start of a section as plain text under `key`, and as HTML if it has any markup."""
    if not node.says(heading):
        return {}
    section = node.section(heading) or ""
    tokens = body_parser(section).parse(section)
    spans = _spans(list(_sentences(tokens)) or tokens)
    return _fields(key, list(_shortened(spans, _EXCERPT)))


def _sentences(tokens: Sequence[Token]) -> Iterator[Token]:
    """The tokens outside tables and footnotes, which read badly on one line."""
    depth = 0
    for token in tokens:
        if token.type.startswith(("table_", "footnote_reference_")):
            depth += token.nesting
        elif not depth:
            yield token


def _fields(key: str, spans: Sequence[_Span]) -> dict[str, str]:
    fields = {key: one_line("".join(span.text for span in spans))}
    if any(span.tags or span.formula for span in spans):
        fields[f"{key}Html"] = "".join(span.as_html() for span in spans).strip()
    return fields


def _spans(tokens: Sequence[Token]) -> Iterator[_Span]:
    """The tokens' text. A link leaves only its words, since the line may stand inside another."""
    tags: tuple[str, ...] = ()
    previous = ""
    for token in tokens:
        if token.children:
            yield from _spans(token.children)
        elif token.tag in _STYLES:
            tags = (*tags, token.tag) if token.nesting > 0 else tags[:-1]
        elif token.type in FORMULA_TYPES:
            source = token.content.strip()
            yield _Span(formula_text(one_line(source)), tags, source)
        elif token.tag == "code":
            yield _Span(one_line(token.content), (*tags, "code"))
        elif token.type == "text":
            yield _Span(token.content, tags)
        elif token.type == "html_inline":  # raw HTML is text, so this is the box of a task
            yield _Span("☑" if "checked" in token.content else "☐")
        if token.type in _SPACES or (token.block and token.content and not token.children):
            yield _Span(" ")
        elif separator := _SEPARATORS.get((previous, token.type)):
            yield _Span(separator)
        previous = token.type


def _shortened(spans: Iterable[_Span], room: int) -> Iterator[_Span]:
    """The spans that fit, and an ellipsis for the rest. A formula is never cut in two."""
    for span in spans:
        if len(span.text.strip()) > max(room, 0):
            start = "" if span.formula else span.text[: max(room - 1, 0)].rstrip()
            yield _Span(f"{start}…", span.tags)
            return
        room -= len(span.text)
        yield span
