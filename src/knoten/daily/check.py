"""Would this node get past the gates?"""

from __future__ import annotations

from collections.abc import Iterator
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
from knoten.console.command import Command
from knoten.console.prose import fact, long_fact
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.model.node import CHECK, KILL_IF, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import as_text, is_missing

Outcome = Literal["passes", "fails", "lacks", "needs judgement"]

_MARKS = {"passes": "✓", "fails": "✗"}


@dataclass
class GateCheck:
    """How a node fares against one gate."""

    gate: str
    outcome: Outcome
    missing: list[str]
    """The results that the check needs, and that the node lacks."""
    check: str | None = None
    numbers: str | None = None
    rule: str | None = None
    """What a person has to judge."""


@dataclass
class Checked(Report):
    id: str
    ok: bool
    """Whether no gate fails it, and its kill criterion is not met."""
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
    retracted_ids = retracted(snapshot)
    gates = [
        _check_gate(gate, claim, snapshot)
        for gate in snapshot.nodes(Filter(types=[snapshot.config.gate_type]))
        if gate.id not in retracted_ids and gate.status not in snapshot.config.words.fallen
    ]
    killing = killing_trial(claim, snapshot)
    return Checked(
        id=claim.id,
        ok=not killing and all(gate.outcome != "fails" for gate in gates),
        gates=gates,
        kill_if=as_text(claim.fields.get(KILL_IF)) or None,
        killed=str(killing) if killing else None,
        undecided=_why_undecided(kill_trials(claim, snapshot)),
    )


def _check_gate(gate: Node, claim: Node, snapshot: Snapshot) -> GateCheck:
    text = gate.fields.get(CHECK)
    if is_missing(text):
        rule = gate.passage(snapshot.config.words.heading.rule) or gate.title
        return GateCheck(gate.id, "needs judgement", [], rule=rule)
    failures, expression = gate_failures(gate, claim, snapshot), expression_in(gate, CHECK)
    shown = failures
    if expression and not failures:
        shown = trials(expression, claim, snapshot)
    missing = list(dict.fromkeys(name for trial in failures for name in trial.outcome.missing))
    return GateCheck(gate.id, _outcome(failures), missing, as_text(text), _listed(shown))


def _outcome(failures: list[Trial]) -> Outcome:
    if any(map(_is_decided, failures)):
        return "fails"
    return "lacks" if failures else "passes"


def _is_decided(failure: Trial) -> bool:
    return failure.outcome.holds is False or not failure.outcome.missing


def _why_undecided(attempts: list[Trial]) -> str | None:
    if attempts and all(trial.outcome.holds is None for trial in attempts):
        return _listed(attempts)
    return None


def _listed(attempts: list[Trial]) -> str:
    return "; ".join(map(str, attempts))


def _prose(result: Checked) -> Iterator[str]:
    for gate in result.gates:
        line = f"{_MARKS.get(gate.outcome, '·')} {gate.gate}: {gate.outcome}"
        if gate.outcome == "lacks":
            line += f" {', '.join(gate.missing)}"
        yield line
        yield from fact("check", gate.check)
        yield from fact("numbers", gate.numbers)
        yield from long_fact("the rule", gate.rule)
    if not result.gates:
        yield "There is no gate to try it against."
    if result.killed:
        yield f"✗ kill_if `{result.kill_if}` is met: {result.killed}"
    elif result.undecided:
        yield f"? kill_if `{result.kill_if}` is undecided: {result.undecided}"
    elif result.kill_if:
        yield f"· kill_if `{result.kill_if}` is not met"


COMMAND = Command(
    check,
    _prose,
    help="Try a node against every gate. The exit code is 1 if one fails it, or if kill_if is met.",
    succeeds=lambda result: result.ok and not result.unreadable,
)
