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
_DEEPEST_NESTING = 50
_MOST_VARIABLES = 100


def parse_gql(text: str) -> Pattern:
    return _Parser(Tokens(text)).query()


class _Parser:
    """A recursive descent parser. Each method reads the part of a query that it is named for."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._pattern = Pattern()

    def query(self) -> Pattern:
        tokens, pattern = self._tokens, self._pattern
        tokens.expect("MATCH")
        self._separated(self._path, ",")
        if tokens.takes("WHERE"):
            pattern.conditions += _conjuncts(self._disjunction(0))
        tokens.expect("RETURN")
        pattern.distinct = tokens.takes("DISTINCT")
        self._separated(self._return_item, ",")
        if tokens.takes("ORDER", "BY"):
            pattern.order = self._separated(self._sort_key, ",")
        if tokens.takes("SKIP") or tokens.takes("OFFSET"):
            pattern.skip = tokens.count()
        if tokens.takes("LIMIT"):
            pattern.limit = tokens.count()
        tokens.finish()
        return pattern

    def _separated(self, item: Callable[[], Item], mark: str) -> list[Item]:
        """Reads one or more items with `mark` between them."""
        items = [item()]
        while self._tokens.takes(mark):
            items.append(item())
        return items

    def _path(self) -> None:
        tokens = self._tokens
        here = self._node()
        while tokens.sees("-") or tokens.sees("<"):
            backwards = tokens.takes("<")
            tokens.expect("-")
            step = self._link()
            tokens.expect("-")
            forwards = tokens.takes(">")
            self._pattern.steps.append(step)  # so that the next node cannot take its variable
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
        variable = tokens.name("a variable") if tokens.has_name() else pattern.fresh_variable()
        if any(step.variable == variable for step in pattern.steps):
            tokens.fail(f"'{variable}' is a link already", start)
        labels = pattern.labels.setdefault(variable, [])
        if len(pattern.labels) + len(pattern.steps) > _MOST_VARIABLES:
            tokens.fail("the pattern is too long")
        while tokens.takes(":"):
            labels.append(tokens.name("a type"))
        self._inline_fields(variable)
        tokens.expect(")")
        return variable

    def _link(self) -> Step:
        """Reads `[variable:relation*hops {fields}]`. The caller fills in the two ends."""
        tokens, pattern = self._tokens, self._pattern
        step = Step("", pattern.fresh_variable(), (), "")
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
        self._inline_fields(step.variable)
        tokens.expect("]")
        return step

    def _relation(self) -> str:
        tokens = self._tokens
        tokens.takes(":")
        name = tokens.name("a relation")
        return f"{name}:{tokens.name('a relation')}" if tokens.takes(":") else name

    def _hops(self) -> tuple[int, int]:
        """Reads the `2`, `1..3`, `..3` or nothing that follows a `*`."""
        tokens = self._tokens
        start = tokens.next
        has_least = tokens.next.kind == "number"
        least = tokens.count() if has_least else 1
        if tokens.takes(".."):
            most = tokens.count() if tokens.next.kind == "number" else MOST_HOPS
        else:
            most = least if has_least else _USUAL_HOPS
        if not 1 <= least <= most <= MOST_HOPS:
            tokens.fail(f"a path has from 1 to {MOST_HOPS} links, the fewest first", start)
        return least, most

    def _inline_fields(self, variable: str) -> None:
        """Reads `{field: value, ...}` as conditions on a variable."""
        tokens = self._tokens

        def entry() -> Term:
            path = tuple(self._separated(lambda: tokens.name("a field"), "."))
            tokens.expect(":")
            return Test("=", (Field(variable, path), Constant(tokens.literal())))

        if tokens.takes("{") and not tokens.takes("}"):
            self._pattern.conditions += self._separated(entry, ",")
            tokens.expect("}")

    def _disjunction(self, depth: int) -> Term:
        def conjunction() -> Term:
            return _joined("AND", self._separated(lambda: self._condition(depth), "AND"))

        return _joined("OR", self._separated(conjunction, "OR"))

    def _condition(self, depth: int) -> Term:
        tokens = self._tokens
        if depth > _DEEPEST_NESTING:
            tokens.fail("this is nested too deeply")
        if tokens.takes("NOT"):
            return Test("NOT", (self._condition(depth + 1),))
        if tokens.takes("("):
            inner = self._disjunction(depth + 1)
            tokens.expect(")")
            if tokens.sees("-") or tokens.sees("<", "-"):
                tokens.fail("a pattern goes in MATCH; to ask for its absence, use `knoten sparql`")
            return inner
        return self._comparison()

    def _comparison(self) -> Term:
        """Reads a comparison or an IS NULL. An operand by itself must be true."""
        tokens = self._tokens
        left = self._operand()
        if tokens.takes("IS"):
            negated = tokens.takes("NOT")
            tokens.expect("NULL")
            test = Test("IS NULL", (left,))
        else:
            negated = tokens.takes("NOT")
            operator = self._operator()
            if operator:
                test = Test(operator, (left, self._operand()))
            elif negated:
                tokens.fail("expected a comparison")
            else:
                test = Test("=", (left, Constant(True)))
        return Test("NOT", (test,)) if negated else test

    def _operator(self) -> str | None:
        for operator in _COMPARISONS:
            if self._tokens.takes(*operator.split()):
                return "<>" if operator == "!=" else operator
        return None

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
        known = self._variables()
        if variable not in known:
            advice = suggest(variable, known).rstrip(".")
            self._tokens.fail(
                f"MATCH has no variable '{variable}' (text goes in quotes). {advice}", start
            )
        return Field(variable, tuple(path))

    def _variables(self) -> list[str]:
        """The variables that the query has named so far."""
        names = [*self._pattern.labels, *(step.variable for step in self._pattern.steps)]
        return [name for name in names if not name.startswith("`")]

    def _column(self) -> Column:
        tokens = self._tokens
        function = next((name for name in AGGREGATES if tokens.takes(name.upper(), "(")), None)
        if function is None:
            field = self._field()
            return Column(_dotted(field), field)
        if function == "count" and tokens.takes("*", ")"):
            return Column("count(*)", None, function)
        distinct = tokens.takes("DISTINCT")
        field = self._field()
        tokens.expect(")")
        argument = f"DISTINCT {_dotted(field)}" if distinct else _dotted(field)
        return Column(f"{function}({argument})", field, function, distinct)

    def _return_item(self) -> None:
        start = self._tokens.next
        column = self._column()
        if self._tokens.takes("AS"):
            column = column._replace(name=self._tokens.name("a name"))
        if any(other.name == column.name for other in self._pattern.columns):
            self._tokens.fail(f"two columns are called {column.name}", start)
        self._pattern.columns.append(column)

    def _sort_key(self) -> tuple[Column, bool]:
        """Reads an item of ORDER BY: a column, and whether it descends."""
        column = self._column_name() or self._sort_column()
        if self._tokens.takes("ASC"):
            return column, False
        return column, self._tokens.takes("DESC")

    def _column_name(self) -> Column | None:
        """Reads the name of a returned column, if one comes next and starts no field or call."""
        tokens = self._tokens
        word = tokens.next.text
        if tokens.sees(word.upper(), ".") or tokens.sees(word.upper(), "("):
            return None
        for column in self._pattern.columns:
            if column.name == word.strip("`"):
                tokens.name("a column")
                return column
        return None

    def _sort_column(self) -> Column:
        """Reads a field or an aggregate. If it is returned under any name, gives that column."""
        tokens, pattern = self._tokens, self._pattern
        start = tokens.next
        column = self._column()
        for returned in pattern.columns:
            if returned == column._replace(name=returned.name):
                return returned
        if pattern.distinct or any(other.aggregate for other in (*pattern.columns, column)):
            tokens.fail("with DISTINCT or an aggregate, order by a column that is returned", start)
        return column


def _joined(operator: str, terms: list[Term]) -> Term:
    return terms[0] if len(terms) == 1 else Test(operator, tuple(terms))


def _conjuncts(condition: Term) -> tuple[Term, ...]:
    """The parts of an AND, so that the matcher can test each as early as possible."""
    if isinstance(condition, Test) and condition.operator == "AND":
        return condition.operands
    return (condition,)


def _dotted(field: Field) -> str:
    return ".".join([field.variable, *field.path])
