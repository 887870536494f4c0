"""The checks that hold a claim to its numbers."""

from __future__ import annotations

from collections.abc import Iterator

from knoten.analysis.evidence import experiments, gate_failures, killing_trial
from knoten.errors import InvalidInput
from knoten.model.node import CHECK, KILL_IF, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.model.vocabulary import Vocabulary
from knoten.rules.measuring import measure_claim
from knoten.text.expression import expression
from knoten.text.values import Value, as_text, is_missing, same

NOT_PASSED, KILLED, MALFORMED = "gate-not-passed", "kill-criterion-met", "malformed-check"


def check_numbers(node: Node, snapshot: Snapshot) -> Iterator[Violation]:
    """Check a node's expressions, the gates that it claims to survive, and its `kill_if`."""
    words = snapshot.config.words
    yield from _malformed_expressions(node, words)
    yield from _gates_not_passed(node, snapshot)
    if node.status == words.status.alive and (trial := killing_trial(node, snapshot)):
        message = f"It was to die if `{as_text(node.fields[KILL_IF])}`, and did: {trial}."
        yield Violation.on(node, KILLED, message, key=KILL_IF)


def _malformed_expressions(node: Node, words: Vocabulary) -> Iterator[Violation]:
    is_gate = node.type in (words.type.gate, words.type.former_gate)
    keys = (CHECK, KILL_IF) if is_gate else (KILL_IF,)
    for key in keys:
        text = node.fields.get(key)
        if is_missing(text):
            continue
        try:
            expression(text)
        except InvalidInput as error:
            message = f"`{key}` {error.message}. {error.hint or ''}".strip()
            yield Violation.on(node, MALFORMED, message, key=key, subject=key)


def _gates_not_passed(claim: Node, snapshot: Snapshot) -> Iterator[Violation]:
    words = snapshot.config.words
    # A claim that no longer stands owes no evidence: it has often fallen with its experiments.
    if claim.status in words.fallen or claim.status == words.status.superseded:
        return
    gates = _checked_gates(snapshot)
    for gate_id in claim.targets(words.rel.survived):
        gate = gates.get(gate_id)
        if gate and (failed := gate_failures(gate, claim, snapshot)):
            outcomes = "; ".join(map(str, failed))
            message = f"{gate.id} demands `{as_text(gate.fields[CHECK])}`: {outcomes}."
            advice = measure_claim(claim, failed, snapshot)
            yield Violation.on(
                claim, NOT_PASSED, message, key="links", subject=gate.id, advice=advice
            )


def is_bad_news(violation: Violation, before: Snapshot, after: Snapshot) -> bool:
    """Whether a claim says what it said before, and a new measurement has turned against it."""
    if violation.rule not in (NOT_PASSED, KILLED):
        return False
    old, new = before.node(violation.node), after.node(violation.node)
    if not (old and new and _has_new_results(old, before, new, after)):
        return False
    if violation.rule == KILLED:
        return old.status == new.status and same(old.fields.get(KILL_IF), new.fields[KILL_IF])
    gate_id = violation.subject
    claimed = gate_id in old.targets(before.config.words.rel.survived)
    return claimed and same(_check_of(gate_id, before), _check_of(gate_id, after))


def _check_of(gate_id: str, snapshot: Snapshot) -> Value:
    gate = _checked_gates(snapshot).get(gate_id)
    return gate.fields[CHECK] if gate else None


def _has_new_results(old: Node, before: Snapshot, new: Node, after: Snapshot) -> bool:
    known = {node.id: node.results for node in (old, *experiments(old, before))}
    return any(
        not same(node.results, known.get(node.id)) for node in (new, *experiments(new, after))
    )


def _checked_gates(snapshot: Snapshot) -> dict[str, Node]:
    """The gates that have a `check`, by id."""

    def load() -> dict[str, Node]:
        words = snapshot.config.words
        gates = Filter(types=[words.type.gate, words.type.former_gate], field=CHECK)
        return {node.id: node for node in snapshot.whole.nodes(gates)}

    gates: dict[str, Node] = snapshot.keep("checked gates", load)
    return gates
