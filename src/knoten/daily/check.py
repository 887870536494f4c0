"""Would this node get past the gates?"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Unpack

from knoten.analysis.doubt import retracted
from knoten.analysis.evidence import (
    Trial,
    expression_in,
    gate_failures,
    kill_trials,
    killing_trial,
    trials,
)
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.model.node import CHECK, KILL_IF, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import as_text, is_missing


@dataclass
class GateCheck:
    gate: str
    outcome: Literal["passes", "fails", "lacks", "needs judgement"]
    missing: list[str]
    check: str | None = None
    numbers: str | None = None
    rule: str | None = None
    """What a person has to judge."""


@dataclass
class Checked(Report):
    id: str
    ok: bool
    """No gate fails it, and its kill criterion is not met."""
    gates: list[GateCheck]
    kill_if: str | None = None
    killed: str | None = None
    """The numbers that meet `kill_if`."""
    undecided: str | None = None
    """What is missing, if no results decide `kill_if`."""


@operation("check")
def check(call: Call, node: str, **scope: Unpack[Scope]) -> Checked:
    """Try a node's results against every gate, and against its own kill criterion."""
    snapshot = call.read(about=[node], **scope)
    claim = snapshot.require(node)
    withdrawn = retracted(snapshot)
    gates = [
        _against(gate, claim, snapshot)
        for gate in snapshot.nodes(Filter(types=[snapshot.config.gate_type]))
        if gate.id not in withdrawn and gate.status not in snapshot.config.words.fallen
    ]
    killing = killing_trial(claim, snapshot)
    ok = not killing and all(gate.outcome != "fails" for gate in gates)
    criterion = as_text(claim.fields.get(KILL_IF)) or None
    tried = kill_trials(claim, snapshot)
    undecided = "; ".join(map(str, tried)) * all(trial.outcome.holds is None for trial in tried)
    return Checked(
        claim.id, ok, gates, criterion, str(killing) if killing else None, undecided or None
    )


def _against(gate: Node, claim: Node, snapshot: Snapshot) -> GateCheck:
    if is_missing(text := gate.fields.get(CHECK)):
        rule = gate.says(snapshot.config.words.heading.rule) or gate.title
        return GateCheck(gate.id, "needs judgement", [], rule=rule)
    failed, written = gate_failures(gate, claim, snapshot), expression_in(gate, CHECK)
    told = failed or (trials(written, claim, snapshot) if written else [])
    missing = list(dict.fromkeys(name for trial in failed for name in trial.outcome.missing))
    return GateCheck(
        gate.id,
        "fails" if any(map(_is_decided, failed)) else "lacks" if failed else "passes",
        missing,
        as_text(text),
        "; ".join(map(str, told)),
    )


def _is_decided(failure: Trial) -> bool:
    return failure.outcome.holds is False or not failure.outcome.missing
