"""Telling SPARQL from a pattern, and finding where a SPARQL query's page starts.

Oxigraph shows no syntax tree, so this splits a query into the tokens of SPARQL's grammar.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

_OPENING_WORDS = ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE", "PREFIX", "BASE", "VERSION")
_TOKEN = re.compile(
    r"""
        (?P<blank>[\s\ufeff]+ | \#[^\r\n]*)
      | (?P<text>(?P<long>"{3}|'{3})(?:\\.|.)*?(?:(?P=long)|\Z)
               | "(?:\\.|[^"\\])*+"? | '(?:\\.|[^'\\])*+'?)
      | (?P<iri><[^<>"{}|^`\x00-\x20]*+>)
      | (?P<variable>[?$]\w+)
      | (?P<name>(?:[^\W\d][\w.-]{0,200}+)?:(?:\\.|[\w.:%-])*+)
      | (?P<number>[0-9]+)
      | (?P<word>[A-Za-z]+)
      | (?P<mark>.)
    """,
    re.VERBOSE | re.DOTALL,
)


def is_sparql(query: str) -> bool:
    first = next(_tokens(query), None)
    return first is not None and first[0].upper().startswith(_OPENING_WORDS)


def with_offset(query: str) -> tuple[str, int]:
    """The query and the number of rows that it skips. A pattern's SKIP is respelt as OFFSET."""
    depth, tokens = 0, _tokens(query)
    for token in tokens:
        if token[0] == "{":
            depth += 1
        elif token[0] == "}":
            depth -= 1
        elif depth == 0 and token[0].upper() in ("OFFSET", "SKIP"):  # a subquery's is its own
            count = next(tokens, None)
            if count and count.lastgroup == "number" and len(count[0]) <= 20:
                return f"{query[: token.start()]}OFFSET{query[token.end() :]}", int(count[0])
    return query, 0


def _tokens(query: str) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(query) if token.lastgroup != "blank")
