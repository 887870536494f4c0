"""Demands on what a node measured."""

from collections.abc import Iterator
from typing import ClassVar

from knoten.analysis.evidence import failures
from knoten.errors import InvalidInput
from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.rules.demands.base import (
    WORD_SCHEMA,
    Blank,
    Demand,
    Unmet,
    describe_missing,
    one_word,
)
from knoten.rules.measuring import measure_claim, measure_node
from knoten.text.expression import expression, is_misread
from knoten.text.values import Value, as_text, is_missing, is_number, is_placeholder


class RequireResult(Demand):
    """`results` has this key, with a value."""

    key = "require_result"
    about_results = True
    schema = WORD_SCHEMA

    def __init__(self, setting: Value, config: Config) -> None:
        self.name = one_word(setting)

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        value = node.results.get(self.name)
        if is_missing(value):
            detail = None if value is None else describe_missing(f"result '{self.name}'", value)
            advice = measure_node(node, snapshot, [self.name])
            yield Unmet(self.name, detail, None, "results", is_placeholder(value), advice=advice)

    def blanks(self) -> list[Blank]:
        return [Blank(path=("results", self.name))]


class RequireResultMin(Demand):
    """Each of these results is a number that is not below its floor."""

    key = "require_result_min"
    about_results = True
    schema: ClassVar[Value] = {"type": "object", "additionalProperties": {"type": "number"}}

    def __init__(self, setting: Value, config: Config) -> None:
        usage = "takes a number for each result: `{n: 30}`"
        if not isinstance(setting, dict):
            raise InvalidInput(usage)
        self.floors: dict[str, float] = {}
        for name, floor in setting.items():
            if not is_number(floor):
                raise InvalidInput(usage)
            self.floors[name] = floor

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        for name, floor in self.floors.items():
            value = node.results.get(name)
            if is_missing(value):
                detail = describe_missing(f"result {name!r}", value) + f"; at least {floor}"
                advice = measure_node(node, snapshot, [name])
                yield Unmet(name, detail, None, "results", is_placeholder(value), advice=advice)
            elif not is_number(value):
                yield Unmet(name, f"{name} is '{as_text(value)}', not a number", None, "results")
            elif value < floor:
                yield Unmet(name, f"{name} is {value}, below {floor}", None, "results")

    def blanks(self) -> list[Blank]:
        return [Blank(path=("results", name)) for name in self.floors]


class RequireExpr(Demand):
    """This expression is true of the node's results, or else of those of its experiments."""

    key = "require_expr"
    about_results = True
    schema = WORD_SCHEMA

    def __init__(self, setting: Value, config: Config) -> None:
        self.expression = expression(setting)
        self._written = as_text(setting)

    def cautions(self) -> Iterator[str]:
        if is_misread(self._written):
            yield (
                f"It is read as one line, `{self.expression.text}`, so a # hides all that follows "
                "and quoted text has single spaces. Put comments above the key."
            )

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        if failed := failures(self.expression, node, snapshot):
            unfilled = any(is_placeholder(node.results.get(name)) for name in self.expression.names)
            detail = f"`{self.expression.text}`: {'; '.join(map(str, failed))}"
            advice = measure_claim(node, failed, snapshot)
            yield Unmet("results", detail, None, "results", unfilled, advice=advice)

    def blanks(self) -> list[Blank]:
        return [Blank(path=("results", name)) for name in self.expression.names]
