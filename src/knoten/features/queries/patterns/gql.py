"""Parsing `MATCH … WHERE … RETURN …`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from knoten.errors import suggest
from knoten.features.queries.patterns.syntax import (
    MOST_HOPS,
    Column,
    Constant,
    Field,
    Pattern,
    Step,
    Term,
    Test,
)
from knoten.features.queries.patterns.tokens import Tokens

Item = TypeVar("Item")

AGGREGATES = ("count", "min", "max", "avg", "sum")

_COMPARISONS = (
    "=",
    "!=",
    "<>",
    "<=",
    ">=",
    "<",
    ">",
    "LIKE",
    "CONTAINS",
    "STARTS WITH",
    "ENDS WITH",
    "IN",
)
_USUAL_HOPS = 5
_DEEPEST, _MOST_NODES = 50, 50


def parse_gql(text: str) -> Pattern:
    return _Parser(Tokens(text)).query()


class _Parser:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._pattern = Pattern()

    def query(self) -> Pattern:
        tokens, pattern = self._tokens, self._pattern
        tokens.expect("MATCH")
        self._separated(self._path, ",")
        if tokens.takes("WHERE"):
            condition = self._either(0)
            is_and = isinstance(condition, Test) and condition.operator == "AND"
            pattern.conditions += (
                condition.operands if isinstance(condition, Test) and is_and else [condition]
            )
        tokens.expect("RETURN")
        pattern.distinct = tokens.takes("DISTINCT")
        self._separated(self._returned, ",")
        if tokens.takes("ORDER", "BY"):
            pattern.order = self._separated(self._sort_key, ",")
        if tokens.takes("SKIP") or tokens.takes("OFFSET"):
            pattern.skip = tokens.count()
        if tokens.takes("LIMIT"):
            pattern.limit = tokens.count()
        tokens.finish()
        return pattern

    def _separated(self, item: Callable[[], Item], mark: str) -> list[Item]:
        items = [item()]
        while self._tokens.takes(mark):
            items.append(item())
        return items

    def _path(self) -> None:
        tokens, here = self._tokens, self._node()
        while tokens.sees("-") or tokens.sees("<"):
            backwards = tokens.takes("<")
            tokens.expect("-")
            step = self._link()
            tokens.expect("-")
            forwards = tokens.takes(">")
            self._pattern.steps.append(step)
            there = self._node()
            source, target = (there, here) if backwards and not forwards else (here, there)
            self._pattern.steps[-1] = step._replace(
                source=source, target=target, directed=backwards != forwards
            )
            here = there

    def _node(self) -> str:
        tokens, pattern = self._tokens, self._pattern
        tokens.expect("(")
        start = tokens.next
        variable = tokens.name("a variable") if tokens.has_name() else pattern.unnamed()
        if any(step.variable == variable for step in pattern.steps):
            tokens.fail(f"'{variable}' is a link already", start)
        labels = pattern.labels.setdefault(variable, [])
        if len(pattern.labels) + len(pattern.steps) > 2 * _MOST_NODES:
            tokens.fail("the pattern is too long")
        while tokens.takes(":"):
            labels.append(tokens.name("a type"))
        self._inline(variable)
        tokens.expect(")")
        return variable

    def _link(self) -> Step:
        tokens, pattern = self._tokens, self._pattern
        step = Step("", pattern.unnamed(), (), "")
        if not tokens.takes("["):
            return step
        if tokens.has_name():
            if tokens.next.text.strip("`") in self._variables():
                tokens.fail("each link needs a variable of its own")
            step = step._replace(variable=tokens.name("a variable"))
        if tokens.takes(":"):
            step = step._replace(relations=tuple(self._separated(self._relation, "|")))
        if tokens.takes("*"):
            step = step._replace(hops=self._hops())
        self._inline(step.variable)
        tokens.expect("]")
        return step

    def _relation(self) -> str:
        tokens = self._tokens
        tokens.takes(":")
        name = tokens.name("a relation")
        return f"{name}:{tokens.name('a relation')}" if tokens.takes(":") else name

    def _hops(self) -> tuple[int, int]:
        tokens, start = self._tokens, self._tokens.next
        least = tokens.count() if tokens.next.kind == "number" else None
        if tokens.takes(".."):
            most = tokens.count() if tokens.next.kind == "number" else MOST_HOPS
        else:
            most = _USUAL_HOPS if least is None else least
        if not 1 <= (least := 1 if least is None else least) <= most <= MOST_HOPS:
            tokens.fail(f"a path has from 1 to {MOST_HOPS} links, the fewest first", start)
        return least, most

    def _inline(self, variable: str) -> None:
        def entry() -> Term:
            path = tuple(self._separated(lambda: tokens.name("a field"), "."))
            tokens.expect(":")
            return Test("=", (Field(variable, path), Constant(tokens.literal())))

        tokens = self._tokens
        if tokens.takes("{") and not tokens.takes("}"):
            self._pattern.conditions += self._separated(entry, ",")
            tokens.expect("}")

    def _either(self, depth: int) -> Term:
        def both() -> Term:
            return _joined("AND", self._separated(lambda: self._condition(depth), "AND"))

        return _joined("OR", self._separated(both, "OR"))

    def _condition(self, depth: int) -> Term:
        tokens = self._tokens
        if depth > _DEEPEST:
            tokens.fail("this is nested too deeply")
        if tokens.takes("NOT"):
            return Test("NOT", (self._condition(depth + 1),))
        if tokens.takes("("):
            inner = self._either(depth + 1)
            tokens.expect(")")
            if tokens.sees("-") or tokens.sees("<", "-"):
                tokens.fail("a pattern goes in MATCH; to ask for its absence, use `knoten sparql`")
            return inner
        left = self._operand()
        if tokens.takes("IS"):
            negated, test = tokens.takes("NOT"), Test("IS NULL", (left,))
            tokens.expect("NULL")
            return Test("NOT", (test,)) if negated else test
        negated = tokens.takes("NOT")
        for operator in (each for each in _COMPARISONS if tokens.takes(*each.split())):
            test = Test("<>" if operator == "!=" else operator, (left, self._operand()))
            return Test("NOT", (test,)) if negated else test
        if negated:
            tokens.fail("expected a comparison")
        return Test("=", (left, Constant(True)))

    def _operand(self) -> Term:
        tokens = self._tokens
        if tokens.takes("["):
            values = [] if tokens.sees("]") else self._separated(tokens.literal, ",")
            tokens.expect("]")
            return Constant(values)
        return Constant(tokens.literal()) if tokens.has_literal() else self._field()

    def _field(self) -> Field:
        start = self._tokens.next
        variable, *path = self._separated(lambda: self._tokens.name("a variable or a field"), ".")
        if self._tokens.sees("("):
            instead = "for a link's type write LINK.relation, and for a node's NODE.type"
            self._tokens.fail(f"there is no function {variable}(); {instead}", start)
        if variable not in (known := self._variables()):
            advice = suggest(variable, known).rstrip(".")
            self._tokens.fail(
                f"MATCH has no variable '{variable}' (text goes in quotes). {advice}", start
            )
        return Field(variable, tuple(path))

    def _variables(self) -> list[str]:
        names = [*self._pattern.labels, *(step.variable for step in self._pattern.steps)]
        return [name for name in names if not name.startswith("`")]

    def _column(self) -> Column:
        tokens = self._tokens
        function = next((name for name in AGGREGATES if tokens.takes(name.upper(), "(")), None)
        if function is None:
            field = self._field()
            return Column(".".join([field.variable, *field.path]), field)
        if function == "count" and tokens.takes("*", ")"):
            return Column("count(*)", None, function)
        distinct, field = tokens.takes("DISTINCT"), self._field()
        tokens.expect(")")
        inner = "DISTINCT " * distinct + ".".join([field.variable, *field.path])
        return Column(f"{function}({inner})", field, function, distinct)

    def _returned(self) -> None:
        start, column = self._tokens.next, self._column()
        if self._tokens.takes("AS"):
            column = column._replace(name=self._tokens.name("a name"))
        if any(other.name == column.name for other in self._pattern.columns):
            self._tokens.fail(f"two columns are called {column.name}", start)
        self._pattern.columns.append(column)

    def _sort_key(self) -> tuple[Column, bool]:
        tokens, pattern, start = self._tokens, self._pattern, self._tokens.next
        column = next((c for c in pattern.columns if c.name == start.text.strip("`")), None)
        if (
            column
            and not tokens.sees(start.text.upper(), ".")
            and not tokens.sees(start.text.upper(), "(")
        ):
            tokens.name("a column")
        else:
            asked = self._column()
            column = next((c for c in pattern.columns if c[1:] == asked[1:]), asked)
            grouped = pattern.distinct or any(c.aggregate for c in (*pattern.columns, asked))
            if grouped and column not in pattern.columns:
                tokens.fail(
                    "with DISTINCT or an aggregate, order by a column that is returned", start
                )
        return column, not tokens.takes("ASC") and tokens.takes("DESC")


def _joined(operator: str, terms: list[Term]) -> Term:
    return terms[0] if len(terms) == 1 else Test(operator, tuple(terms))
