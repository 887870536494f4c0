"""Demands on what a node measured."""

from collections.abc import Iterator
from typing import ClassVar

from knoten.errors import InvalidInput
from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.rules.demands.base import WORD_SCHEMA, Blank, Demand, Unmet, flag, lack, one_word
from knoten.text.values import Value, as_text, is_missing, is_number, is_placeholder


class RequireResult(Demand):
    """`results` has this key, with a value."""

    key = "require_result"
    schema = WORD_SCHEMA

    def __init__(self, setting: Value, config: Config) -> None:
        self.name = one_word(setting)

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        if is_missing(value := node.results.get(self.name)):
            detail = None if value is None else lack(f"result '{self.name}'", value)
            mend = flag("result", f"{self.name}=...")
            yield Unmet(self.name, detail, mend, "results", is_placeholder(value))

    def blanks(self) -> list[Blank]:
        return [Blank(path=("results", self.name))]


class RequireResultMin(Demand):
    """Each of these results is a number that is not below its floor."""

    key = "require_result_min"
    schema: ClassVar[Value] = {"type": "object", "additionalProperties": {"type": "number"}}

    def __init__(self, setting: Value, config: Config) -> None:
        given = setting if isinstance(setting, dict) else {"": None}
        self.floors = {name: floor for name, floor in given.items() if is_number(floor)}
        if len(self.floors) < len(given):
            raise InvalidInput("takes a number for each result: `{n: 30}`")

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        for name, floor in self.floors.items():
            value = node.results.get(name)
            if is_missing(value):
                detail = f"{lack(f'result {name!r}', value)}; at least {floor}"
                yield Unmet(
                    name, detail, flag("result", f"{name}=..."), "results", is_placeholder(value)
                )
            elif not is_number(value):
                yield Unmet(name, f"{name} is '{as_text(value)}', not a number", None, "results")
            elif value < floor:
                yield Unmet(name, f"{name} is {value}, below {floor}", None, "results")

    def blanks(self) -> list[Blank]:
        return [Blank(path=("results", name)) for name in self.floors]
