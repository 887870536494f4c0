"""Keeping a query from the network. Oxigraph has no switch for that."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

import pyoxigraph

from knoten.errors import InvalidInput, suggest

_UPDATES = r"INSERT|DELETE|LOAD|CLEAR|DROP|CREATE|COPY|MOVE|ADD|WITH"


def check_query(
    query: str, prefixes: Mapping[str, str], banned: Sequence[str] = ("SERVICE",)
) -> None:
    """Oxigraph's own parser decides, since no scan of ours would read every trick as it does.

    Each banned word is misspelt wherever it stands. In a name or a string that does no harm, but
    a keyword turns into a syntax error. So what still parses has no such keyword.
    """
    for digits in re.findall(r"\\u([0-9A-Fa-f]{4})|\\U([0-9A-Fa-f]{8})", query):
        if int("".join(digits), 16) in (*range(65, 91), *range(97, 123), 92):
            raise InvalidInput("write plain letters as they are, and not with \\u")
    words = re.compile("|".join(banned), re.IGNORECASE | re.ASCII)

    def misspelt(text: str) -> str:
        return words.sub(lambda found: f"{found[0][:-1]}q", text)

    try:
        declared = {misspelt(prefix): iri for prefix, iri in prefixes.items()}
        pyoxigraph.Store().query(misspelt(query), prefixes=declared)
    except SyntaxError as error:
        code = re.sub(r'"[^"]*"|\'[^\']*\'|<[^<>\s]*>|#.*', " ", query)
        if found := re.search(rf"(?i)(?<![\w:?$-])({words.pattern}|{_UPDATES})\b", code):
            raise InvalidInput(
                f"{found[0].upper()} is refused: a query only reads this graph, and nothing else"
            ) from None
        raise InvalidInput(f"this is not SPARQL: {_cause(code, prefixes, error)}") from None


def chooses_dataset(query: str) -> bool:
    return bool(re.search(r"(?i)\bFROM\s+(NAMED\s+)?(<[^<>\s]*>|\w*:)", query))


def _cause(code: str, prefixes: Mapping[str, str], error: SyntaxError) -> str:
    if re.match(r"(?i)\s*MATCH\b", code):
        return "MATCH is for `knoten match`"
    if re.fullmatch(r"\S+\.(rq|sparql)", code):
        return "to read a file, write `knoten sparql - < FILE`"
    known = {*prefixes, *re.findall(r"(?i)PREFIX\s+([\w.-]*):", code)}
    for prefix in re.findall(r"(?<![\w:?$.-])([^\W\d_][\w-]*):", code):
        if prefix not in known:
            return f"there is no prefix '{prefix}'. {suggest(prefix, sorted(known - {''}))}"
    return str(error) if len(str(error)) < 200 else f"{str(error)[:200]}…"
