"""Telling SPARQL from a pattern, and finding where a SPARQL query's page starts."""

from __future__ import annotations

import itertools
import re

from knoten.features.queries.rdf.tokens import tokens

_OPENING_WORDS = ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE", "PREFIX", "BASE", "VERSION")


def is_sparql(query: str) -> bool:
    query_tokens = tokens(query.removeprefix("\ufeff"))
    return bool(query_tokens) and query_tokens[0].text.upper().startswith(_OPENING_WORDS)


def with_offset(query: str) -> tuple[str, int]:
    """The query and the number of rows that it skips. A pattern's SKIP is respelt as OFFSET."""
    depth = 0
    for token, count in itertools.pairwise(tokens(query)):
        if token.text == "{":
            depth += 1
        elif token.text == "}":
            depth -= 1
        is_offset = token.keyword in ("OFFSET", "SKIP") and re.fullmatch("[0-9]{1,20}", count.text)
        if is_offset and depth == 0:  # a subquery's is its own
            return f"{query[: token.start]}OFFSET{query[token.end :]}", int(count.text)
    return query, 0
