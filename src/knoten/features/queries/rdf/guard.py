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
_LONGEST_MESSAGE = 200


def check_query(
    query: str, prefixes: Mapping[str, str], banned: Sequence[str] = ("SERVICE",)
) -> None:
    """Raises unless it is a query that has none of the `banned` keywords."""
    error = syntax_error(query, prefixes, banned)
    if error is None:
        return
    keywords = (token.keyword for token in tokens(query))
    refused = next((word for word in keywords if word in (*banned, *_UPDATES)), None)
    if refused:
        raise InvalidInput(f"{refused} is refused: a query only reads this graph, and nothing else")
    raise InvalidInput(f"this is not SPARQL: {_explanation(query, prefixes, error)}")


def chooses_dataset(query: str, prefixes: Mapping[str, str]) -> bool:
    """Whether a query that has passed `check_query` has a FROM or FROM NAMED clause."""
    return syntax_error(query, prefixes, ["FROM"]) is not None


def syntax_error(
    query: str, prefixes: Mapping[str, str], without: Sequence[str] = ()
) -> SyntaxError | None:
    """What the parser objects to, in a SPARQL that lacks SERVICE and these keywords."""
    query = with_code_points(query, only=string.ascii_letters)
    keywords = re.compile("|".join(["SERVICE", *without]), re.IGNORECASE | re.ASCII)
    taken = " ".join([query, *prefixes]).lower()
    typo_of = functools.cache(lambda word: _typo(word, taken))

    def misspelt(text: str) -> str:
        return keywords.sub(lambda found: typo_of(found[0]), text)

    try:
        declared = {misspelt(prefix): iri for prefix, iri in prefixes.items()}
        pyoxigraph.Store().query(misspelt(query), prefixes=declared)
    except SyntaxError as error:
        return error
    return None


def _typo(word: str, taken: str) -> str:
    """A misspelling of `word` that is not in the text `taken`, so that no two names become one."""
    endings = ("q" * length + last for length in itertools.count() for last in "qzjk")
    typos = (word[:-1] + (ending.upper() if word[-1].isupper() else ending) for ending in endings)
    return next(typo for typo in typos if typo.lower() not in taken)


def _explanation(query: str, prefixes: Mapping[str, str], error: SyntaxError) -> str:
    """Why a query does not parse: a common mistake if it shows one, or else the parser's words."""
    query_tokens = tokens(query)
    if query_tokens and query_tokens[0].keyword == "MATCH":
        return "MATCH is for `knoten match`"
    if re.fullmatch(r"\S+\.(rq|sparql)", query):
        return "to read a file, write `knoten sparql - < FILE`"
    known = set(prefixes)
    last_keyword = ""
    for token in query_tokens:
        prefix = token.text.partition(":")[0]
        if last_keyword == "PREFIX":
            known.add(prefix)
        elif token.kind == "name" and prefix not in (*known, "_"):
            return f"there is no prefix '{prefix}'. {suggest(prefix, sorted(known - {''}))}"
        last_keyword = token.keyword
    message = str(error)
    return message if len(message) < _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}…"
