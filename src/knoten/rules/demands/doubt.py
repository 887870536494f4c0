"""The demand that a node is not in question. Without it, doubt is no violation."""

from collections.abc import Collection, Iterator
from typing import ClassVar

from knoten.analysis.doubt import in_question
from knoten.errors import InvalidInput
from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.rules.demands.base import Demand, Unmet, flag
from knoten.text.values import Value


class ForbidInQuestion(Demand):
    """No fall reaches the node."""

    key = "forbid_in_question"
    schema: ClassVar[Value] = {"type": "boolean"}

    def __init__(self, setting: Value, config: Config) -> None:
        if not isinstance(setting, bool):
            raise InvalidInput("takes true or false")
        self.is_on = setting

    def suspects(self, snapshot: Snapshot) -> Collection[str]:
        return in_question(snapshot) if self.is_on else ()

    def check(self, node: Node, snapshot: Snapshot) -> Iterator[Unmet]:
        if fallen := in_question(snapshot).get(node.id):
            mend = flag("despite", f"{fallen}=...")
            yield Unmet("", f"in question, since {fallen} fell", mend, "links")
