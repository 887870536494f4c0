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
    """The pattern that a query describes, or None if the query goes beyond the short form."""
    try:
        return _query(Tokens(text))
    except InvalidInput:
        return None


def _query(tokens: Tokens) -> Pattern | None:
    pattern = Pattern()
    selected = []
    tokens.expect("SELECT")
    while tokens.takes("?"):
        selected.append(tokens.name("a variable"))
    tokens.expect("WHERE", "{")
    while not tokens.takes("}"):
        _triple(tokens, pattern)
        if not tokens.sees("}"):
            tokens.expect(".")
    _offset_and_limit(tokens, pattern)
    tokens.finish()
    if not pattern.steps or not selected or not set(selected) <= pattern.labels.keys():
        return None
    pattern.columns = [Column(name, Field(name)) for name in dict.fromkeys(selected)]
    return pattern


def _offset_and_limit(tokens: Tokens, pattern: Pattern) -> None:
    """Reads OFFSET and LIMIT, which may come in either order."""
    has_offset = tokens.takes("OFFSET")
    if has_offset:
        pattern.skip = tokens.count()
    if tokens.takes("LIMIT"):
        pattern.limit = tokens.count()
    if not has_offset and tokens.takes("OFFSET"):
        pattern.skip = tokens.count()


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
    hops = _hops(tokens)
    target = _variable(tokens, pattern)
    pattern.steps.append(Step(subject, pattern.fresh_variable(), (predicate,), target, hops=hops))


def _hops(tokens: Tokens) -> tuple[int, int] | None:
    """Reads `+`, `{2}` or `{1,3}` after a relation. None stands for a single link."""
    if tokens.takes("+"):
        return 1, MOST_HOPS
    if not tokens.takes("{"):
        return None
    least = tokens.count()
    most = tokens.count() if tokens.takes(",") else least
    tokens.expect("}")
    if not 1 <= least <= most <= MOST_HOPS:
        tokens.fail("too many hops")
    return least, most


def _variable(tokens: Tokens, pattern: Pattern) -> str:
    tokens.expect("?")
    name = tokens.name("a variable")
    pattern.labels.setdefault(name, [])
    return name
