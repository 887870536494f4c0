"""What must a claim survive here?"""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from typing import Unpack

from knoten.engine.operation import Call, Report, Scope, operation
from knoten.model.node import CHECK
from knoten.model.snapshot import Filter
from knoten.text.values import as_text

_NOTE = "Read these before you design an experiment: its result will have to face them."


@dataclass
class Gate:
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
            node.says(words.heading.rule),
            node.says(words.heading.reason),
            as_text(node.fields.get(CHECK)) or None,
        )
        for node in snapshot.nodes(Filter(types=[gate_type]))
    ]
    return Gates(
        found,
        _NOTE if found else f"No gates yet. Add one: `knoten new {shlex.quote(gate_type)} ID`.",
    )
