"""What must a claim survive here?"""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.console.command import Command
from knoten.console.prose import fact, long_fact
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.model.node import CHECK
from knoten.model.snapshot import Filter
from knoten.text.values import as_text

_NOTE = "Read these before you design an experiment: its result will have to face them."


@dataclass
class Gate:
    """A test that claims must face, with the claims that it killed and those that survived it."""

    id: str
    title: str
    killed: list[str]
    survived: list[str]
    rule: str | None = None
    why_it_exists: str | None = None
    check: str | None = None
    """What must be true of a claim's results."""


@dataclass
class Gates(Report):
    gates: list[Gate]
    note: str


@operation("gates")
def gates(call: Call, **scope: Unpack[Scope]) -> Gates:
    """Every gate, with its rule and the claims that it killed or let through."""
    snapshot = call.read(**scope)
    words, gate_type = snapshot.config.words, snapshot.config.gate_type
    found = [
        Gate(
            node.id,
            node.title,
            snapshot.citers(node.id, words.rel.killed),
            snapshot.citers(node.id, words.rel.survived),
            node.passage(words.heading.rule),
            node.passage(words.heading.reason),
            as_text(node.fields.get(CHECK)) or None,
        )
        for node in snapshot.nodes(Filter(types=[gate_type]))
    ]
    return Gates(
        found,
        _NOTE if found else f"No gates yet. Add one: `knoten new {shlex.quote(gate_type)} ID`.",
    )


def _prose(result: Gates) -> Iterator[str]:
    for gate in result.gates:
        unused = "" if gate.killed or gate.survived else ": never applied"
        yield f"{gate.id}  (killed {len(gate.killed)}, survived by {len(gate.survived)}{unused})"
        yield f"  {gate.title}"
        yield from fact("check", gate.check)
        yield from long_fact("the rule", gate.rule)
        yield from long_fact("why", gate.why_it_exists)
    if not result.gates:
        yield result.note


COMMAND = Command(
    gates,
    _prose,
    help="List the gates, which are the tests that claims must pass, and what each has killed.",
)
