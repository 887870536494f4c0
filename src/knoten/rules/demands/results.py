"""Demands on what a node measured."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from knoten.analysis.evidence import Trial, failures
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
    flag,
    one_word,
)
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
            mend = flag("result", f"{self.name}=...")
            yield Unmet(self.name, detail, mend, "results", is_placeholder(value))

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
                mend = flag("result", f"{name}=...")
                yield Unmet(name, detail, mend, "results", is_placeholder(value))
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
            yield Unmet("results", detail, result_flags(failed), "results", unfilled)

    def blanks(self) -> list[Blank]:
        return [Blank(path=("results", name)) for name in self.expression.names]


def result_flags(failed: Iterable[Trial]) -> str | None:
    """The `--result` flags that would give a node the results that it lacks."""
    lacking = (name for trial in failed if not trial.experiment for name in trial.outcome.missing)
    return " ".join(flag("result", f"{name}=...") for name in lacking) or None
