"""khive's short form of SPARQL, which describes a pattern like any other."""

from __future__ import annotations

from knoten.errors import InvalidInput
from knoten.features.queries.patterns.syntax import (
    MOST_HOPS,
    Column,
    Constant,
    Field,
    Pattern,
    Step,
    Test,
)
from knoten.features.queries.patterns.tokens import Tokens


def parse_short_sparql(text: str) -> Pattern | None:
    """None for anything that goes beyond it."""
    try:
        return _query(Tokens(text))
    except InvalidInput:
        return None


def _query(tokens: Tokens) -> Pattern | None:
    pattern, selected = Pattern(), []
    tokens.expect("SELECT")
    while tokens.takes("?"):
        selected.append(tokens.name("a variable"))
    tokens.expect("WHERE", "{")
    while not tokens.takes("}"):
        _triple(tokens, pattern)
        if not tokens.sees("}"):
            tokens.expect(".")
    offset = tokens.count() if tokens.takes("OFFSET") else None
    pattern.limit = tokens.count() if tokens.takes("LIMIT") else None
    if offset is None and tokens.takes("OFFSET"):
        offset = tokens.count()
    pattern.skip = offset or 0
    tokens.finish()
    pattern.columns = [Column(name, Field(name)) for name in dict.fromkeys(selected)]
    return (
        pattern if pattern.steps and selected and set(selected) <= pattern.labels.keys() else None
    )


def _triple(tokens: Tokens, pattern: Pattern) -> None:
    subject = _variable(tokens, pattern)
    if tokens.takes("A", ":"):
        pattern.labels[subject].append(tokens.name("a kind"))
        return
    tokens.expect(":")
    predicate = tokens.name("a relation or a property")
    if tokens.has_literal():
        pattern.conditions.append(
            Test("=", (Field(subject, (predicate,)), Constant(tokens.literal())))
        )
        return
    hops = (1, MOST_HOPS) if tokens.takes("+") else None
    if not hops and tokens.takes("{"):
        least = tokens.count()
        hops = least, tokens.count() if tokens.takes(",") else least
        tokens.expect("}")
        if not 1 <= least <= hops[1] <= MOST_HOPS:
            tokens.fail("too many hops")
    target = _variable(tokens, pattern)
    pattern.steps.append(Step(subject, pattern.unnamed(), (predicate,), target, hops=hops))


def _variable(tokens: Tokens, pattern: Pattern) -> str:
    tokens.expect("?")
    pattern.labels.setdefault(name := tokens.name("a variable"), [])
    return name
