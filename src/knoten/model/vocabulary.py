"""The words that carry meaning. Code asks for a role, and the pack gives its spelling."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any, NamedTuple


class Relation(NamedTuple):
    inverse: str
    roots: bool = False


class Statuses(SimpleNamespace):
    open: str
    alive: str
    dead: str
    retracted: str
    superseded: str


class Types(SimpleNamespace):
    question: str
    source: str
    idea: str
    hypothesis: str
    finding: str
    gate: str
    former_gate: str


class Headings(SimpleNamespace):
    death: str
    reopen: str
    covers: str
    rule: str
    reason: str
    superseded: str
    attachments: str


class Roles(SimpleNamespace):
    survived: str
    killed: str
    blocked: str
    retracts: str
    supersedes: str
    derived: str


class Vocabulary:
    def __init__(self, pack: dict[str, Any]) -> None:
        self.pack = pack
        self.status = Statuses(**pack["statuses"])
        self.type = Types(**pack["types"])
        self.heading = Headings(**pack["sections"])
        self.rel = Roles(**pack["roles"])
        self.relations = {name: Relation(**traits) for name, traits in pack["relations"].items()}
        self.written_as = {relation.inverse: name for name, relation in self.relations.items()}
        self.rooting = [name for name, relation in self.relations.items() if relation.roots]
        self.fallen = (self.status.dead, self.status.retracted)
        self.verdicts = (self.status.alive, *self.fallen)

    def verdict(self, status: str) -> str:
        """A status as it is shown: verdicts in capitals, and a dash for none."""
        return status.upper() if status in self.verdicts else status or "-"

    def inverse(self, rel: str) -> str:
        return self.relations[rel].inverse if rel in self.relations else f"←{rel}"
