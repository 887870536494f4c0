"""The tokens of a SPARQL query, for what Oxigraph's parser does not tell: where things stand.

Strings, comments and IRIs are whole tokens, so a word inside one is never taken for code.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping
from typing import NamedTuple

NAME_CHARACTERS = r"\w\u00b7\u0300-\u036f\u203f\u2040"

_CODE_POINT = r"\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8}"
_IN_LOCAL_NAME = rf"(?:[{NAME_CHARACTERS}:%-]|\\.)"
_TOKEN = re.compile(
    rf"""(?P<comment>\#[^\r\n]*)
      | (?P<string>\"{{3}}(?:\"{{0,2}}(?:[^"\\]|\\.))*+\"{{3}} | "(?:[^"\\\r\n]|\\.)*+"
                  | '{{3}}(?:'{{0,2}}(?:[^'\\]|\\.))*+'{{3}} | '(?:[^'\\\r\n]|\\.)*+')
      | (?P<iri><(?:[^<>"{{}}|^`\\\x00-\x20]|{_CODE_POINT})*+>)
      | (?P<variable>[?$][{NAME_CHARACTERS}]+)
      | (?P<name>(?:[^\W\d][{NAME_CHARACTERS}.-]*+)?:(?:\.*+{_IN_LOCAL_NAME})*+)
      | (?P<word>@?\w+)
      | (?P<mark>\S)""",
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    """One of string, iri, variable, name (with a prefix), word and mark."""
    text: str
    start: int
    end: int

    @property
    def keyword(self) -> str:
        """The text in capitals if this is a word, and else empty."""
        return self.text.upper() if self.kind == "word" else ""


def tokens(query: str) -> list[Token]:
    """The tokens of a query, without its comments."""
    return [
        Token(str(found.lastgroup), found[0], *found.span())
        for found in _TOKEN.finditer(query)
        if found.lastgroup != "comment"
    ]


def iris(query: str, prefixes: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each IRI that a query names, as it is written and in full."""
    known = dict(prefixes)
    base = ""
    second_last = last = Token("mark", "", 0, 0)
    for token in tokens(query):
        if token.kind == "name" and last.keyword != "PREFIX":
            prefix, _, local = token.text.partition(":")
            yield token.text, known.get(prefix, f"{prefix}:") + local.replace("\\", "")
        elif token.kind == "iri":
            iri = with_code_points(token.text[1:-1])
            if iri.startswith("#"):
                iri = base.partition("#")[0] + iri
            if second_last.keyword == "PREFIX":
                known[last.text.removesuffix(":")] = iri
            elif last.keyword == "BASE":
                base = iri
            else:
                yield token.text, iri
        second_last, last = last, token


def with_code_points(text: str, only: str | None = None) -> str:
    """The text with its \\u escapes read: all of them, or those that stand for one of `only`."""

    def unescaped(escape: re.Match[str]) -> str:
        if escape[0] == "\\\\":
            return escape[0]
        code_point = int(escape[0][2:], 16)
        if code_point > sys.maxunicode:
            return escape[0]
        character = chr(code_point)
        return character if only is None or character in only else escape[0]

    return re.sub(rf"\\\\|{_CODE_POINT}", unescaped, text)
