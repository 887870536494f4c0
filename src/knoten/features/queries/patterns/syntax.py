"""A pattern query, once it is parsed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from knoten.text.values import Value

MOST_HOPS = 10


class Field(NamedTuple):
    """A field of a variable, as in `a.results.loss`. An empty path is the node or link itself."""

    variable: str
    path: tuple[str, ...] = ()


class Constant(NamedTuple):
    value: Value


class Test(NamedTuple):
    """A comparison, or AND, OR or NOT."""

    operator: str
    operands: tuple[Term, ...]


Term = Field | Constant | Test


class Step(NamedTuple):
    """A link from `source` to `target`, or with `hops`, a path of them."""

    source: str
    variable: str
    relations: tuple[str, ...]
    target: str
    directed: bool = True
    hops: tuple[int, int] | None = None


class Column(NamedTuple):
    """An item of RETURN or of ORDER BY."""

    name: str
    field: Field | None
    """None in count(*)."""
    aggregate: str | None = None
    distinct: bool = False


@dataclass
class Pattern:
    """A whole query. A match must meet every one of its `conditions`."""

    labels: dict[str, list[str]] = field(default_factory=dict)
    """Every node variable, with the labels that it must have."""
    steps: list[Step] = field(default_factory=list)
    conditions: list[Term] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    distinct: bool = False
    order: list[tuple[Column, bool]] = field(default_factory=list)
    """The columns to sort by, each with whether it descends."""
    skip: int = 0
    limit: int | None = None

    def fresh_variable(self) -> str:
        """A variable for a node or link that has none. No query can spell it."""
        return f"`{len(self.labels) + len(self.steps)}"


def fields_in(term: Term) -> Iterator[Field]:
    if isinstance(term, Field):
        yield term
    elif isinstance(term, Test):
        for operand in term.operands:
            yield from fields_in(operand)
