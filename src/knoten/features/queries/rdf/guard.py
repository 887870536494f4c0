"""Which keywords a query uses. Oxigraph has no switch to keep one from the network.

Oxigraph's own parser decides, since no scan of ours would read every trick as it does. A word is
misspelt wherever it stands. In a name, a string or a comment that does no harm, but a keyword
turns into a syntax error. So what still parses has no such keyword.
"""

from __future__ import annotations

import functools
import itertools
import re
import string
from collections.abc import Mapping, Sequence

import pyoxigraph

from knoten.errors import InvalidInput, suggest
from knoten.features.queries.rdf.tokens import tokens, with_code_points

_UPDATES = ("INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "COPY", "MOVE", "ADD", "WITH")


def check_query(
    query: str, prefixes: Mapping[str, str], banned: Sequence[str] = ("SERVICE",)
) -> None:
    """Raises unless it is a query that has none of the `banned` keywords."""
    if error := syntax_error(query, prefixes, banned):
        for token in tokens(query):
            if token.keyword in (*banned, *_UPDATES):
                raise InvalidInput(
                    f"{token.keyword} is refused: a query only reads this graph, and nothing else"
                )
        raise InvalidInput(f"this is not SPARQL: {_cause(query, prefixes, error)}")


def chooses_dataset(query: str, prefixes: Mapping[str, str]) -> bool:
    """Whether a query that has passed `check_query` has a FROM or FROM NAMED clause."""
    return syntax_error(query, prefixes, ["FROM"]) is not None


def syntax_error(
    query: str, prefixes: Mapping[str, str], without: Sequence[str] = ()
) -> SyntaxError | None:
    """What the parser objects to, in a SPARQL that lacks SERVICE and these keywords."""
    query = with_code_points(query, only=string.ascii_letters)
    words = re.compile("|".join(["SERVICE", *without]), re.IGNORECASE | re.ASCII)
    written = " ".join([query, *prefixes]).lower()

    @functools.cache
    def typo(word: str) -> str:
        """One that the query does not hold, so that no two names become one."""
        letters = ("q" * length + last for length in itertools.count() for last in "qzjk")
        endings = (end.upper() if word[-1].isupper() else end for end in letters)
        return next(word[:-1] + end for end in endings if (word[:-1] + end).lower() not in written)

    def misspelt(text: str) -> str:
        return words.sub(lambda found: typo(found[0]), text)

    try:
        declared = {misspelt(prefix): iri for prefix, iri in prefixes.items()}
        pyoxigraph.Store().query(misspelt(query), prefixes=declared)
    except SyntaxError as error:
        return error
    return None


def _cause(query: str, prefixes: Mapping[str, str], error: SyntaxError) -> str:
    listed = tokens(query)
    if listed and listed[0].keyword == "MATCH":
        return "MATCH is for `knoten match`"
    if re.fullmatch(r"\S+\.(rq|sparql)", query):
        return "to read a file, write `knoten sparql - < FILE`"
    known = {*prefixes}
    for at, token in enumerate(listed):
        prefix = token.text.partition(":")[0]
        if at and listed[at - 1].keyword == "PREFIX":
            known.add(prefix)
        elif token.kind == "name" and prefix not in (*known, "_"):
            return f"there is no prefix '{prefix}'. {suggest(prefix, sorted(known - {''}))}"
    return str(error) if len(str(error)) < 200 else f"{str(error)[:200]}…"
