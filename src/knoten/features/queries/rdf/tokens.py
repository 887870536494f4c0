"""The tokens of a SPARQL query, for what Oxigraph's parser does not tell: where things stand.

Strings, comments and IRIs are whole tokens, so a word inside one is never taken for code.
"""

from __future__ import annotations

import re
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
        """A word in capitals, and nothing for any other kind."""
        return self.text.upper() if self.kind == "word" else ""


def tokens(query: str) -> list[Token]:
    """All of them but the comments."""
    found = (Token(str(m.lastgroup), m[0], *m.span()) for m in _TOKEN.finditer(query))
    return [token for token in found if token.kind != "comment"]


def iris(query: str, prefixes: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each IRI that a query names, as it is written and in full."""
    known, base, listed = dict(prefixes), "", tokens(query)
    for at, token in enumerate(listed):
        keywords = ["", "", *(each.keyword for each in listed[max(at - 2, 0) : at])]
        if token.kind == "name" and keywords[-1] != "PREFIX":
            prefix, _, local = token.text.partition(":")
            yield token.text, known.get(prefix, f"{prefix}:") + local.replace("\\", "")
        elif token.kind == "iri":
            iri = with_code_points(token.text[1:-1])
            if iri.startswith("#"):
                iri = base.partition("#")[0] + iri
            if keywords[-2] == "PREFIX":
                known[listed[at - 1].text.removesuffix(":")] = iri
            elif keywords[-1] == "BASE":
                base = iri
            else:
                yield token.text, iri


def with_code_points(text: str, only: str | None = None) -> str:
    """The text with its \\u escapes read: all of them, or those that stand for one of `only`."""

    def character(escape: re.Match[str]) -> str:
        if escape[0] == "\\\\" or (number := int(escape[0][2:], 16)) > 0x10FFFF:
            return escape[0]
        return chr(number) if only is None or chr(number) in only else escape[0]

    return re.sub(rf"\\\\|{_CODE_POINT}", character, text)
