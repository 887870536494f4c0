"""A policy's claim or probe: an ASK in which `$target` stands for a node."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from pyoxigraph import QueryBoolean, Store

from knoten.errors import InvalidInput
from knoten.features.queries.rdf.guard import check_query, chooses_dataset, syntax_error
from knoten.features.queries.rdf.mapping import KN
from knoten.features.queries.rdf.tokens import NAME_CHARACTERS, iris, tokens

UNREPEATABLE = ("SERVICE", "NOW", "RAND", "STRUUID", "UUID")
"""With one of these, a replay could decide otherwise."""

_DERIVED = {f"{KN}{word}" for word in ("inQuestion", "retracted", "challenged")}
_MENTION = rf"[$?]target(?![{NAME_CHARACTERS}])"
_NO_VARIABLE = "?%74arget"
"""As legal as `?target` in a string, a comment or an IRI, and a syntax error anywhere else."""


class Claim:
    """A checked ASK. Making one raises unless a replay would surely answer it in the same way."""

    def __init__(self, text: str, prefixes: Mapping[str, str]) -> None:
        self._text, self._prefixes = text, prefixes
        self._any_node = f"<{prefixes['node']}x>"
        self._targets = self._find_targets()
        query = self.about(self._any_node)
        check_query(query, prefixes, UNREPEATABLE)
        if not isinstance(Store().query(query, prefixes=dict(prefixes)), QueryBoolean):
            raise InvalidInput("it must be an ASK")
        refuse_derived(query, prefixes)
        self.chooses_dataset = chooses_dataset(query, prefixes)
        self.has_target = bool(self._targets)

    def about(self, target: str) -> str:
        """The query for one node. A bound variable would not reach into a subquery."""
        return self._replaced(dict.fromkeys(self._targets, target))

    def _find_targets(self) -> Collection[int]:
        """Where `$target` is a variable, and not part of a string, a comment or an IRI.

        The parser has the last word, since tokens take `?a<$target&&?b>?c` to hold an IRI.
        """
        variables = {token.start for token in tokens(self._text) if token.kind == "variable"}
        mentions = [found.start() for found in re.finditer(_MENTION, self._text)]
        likely = dict.fromkeys(variables.intersection(mentions), self._any_node)
        if syntax_error(self._replaced(likely), self._prefixes):
            return likely
        return [
            start
            for start in mentions
            if syntax_error(self._replaced(likely | {start: _NO_VARIABLE}), self._prefixes)
        ]

    def _replaced(self, by_position: Mapping[int, str]) -> str:
        return re.sub(_MENTION, lambda found: by_position.get(found.start(), found[0]), self._text)


def refuse_derived(query: str, prefixes: Mapping[str, str]) -> None:
    """Raises for a query that looks for doubt. Doubt is no fact, so it would find none."""
    for written, iri in iris(query, prefixes):
        if iri in _DERIVED:
            raise InvalidInput(f"it cannot see {written}; use `forbid_in_question` instead")


def witness_query(ask: str) -> str | None:
    """A SELECT of what an ASK's FILTER NOT EXISTS come upon, or None if it has none."""
    listed = tokens(ask)
    keywords = [token.keyword for token in listed]
    filters = [n for n in range(len(listed)) if keywords[n : n + 3] == ["FILTER", "NOT", "EXISTS"]]
    if not filters or "ASK" not in keywords:
        return None
    for first in reversed(filters):
        ask = f"{ask[: listed[first].start]}OPTIONAL{ask[listed[first + 2].end :]}"
    form = listed[keywords.index("ASK")]
    return f"{ask[: form.start]}SELECT *{ask[form.end :]}\nLIMIT 20"
