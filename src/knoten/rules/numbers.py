"""The checks that hold a claim to its numbers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from knoten.analysis.evidence import Trial, experiments, gate_failures, killing_trial
from knoten.errors import InvalidInput
from knoten.model.node import CHECK, KILL_IF, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.rules.demands.results import result_flags
from knoten.text.expression import expression
from knoten.text.values import as_text, is_missing, same

NOT_PASSED, KILLED, MALFORMED = "gate-not-passed", "kill-criterion-met", "malformed-check"


def check_numbers(node: Node, snapshot: Snapshot) -> Iterator[Violation]:
    words = snapshot.config.words
    is_gate = node.type in (words.type.gate, words.type.former_gate)
    for key in (CHECK, KILL_IF) if is_gate else (KILL_IF,):
        if not is_missing(text := node.fields.get(key)):
            try:
                expression(text)
            except InvalidInput as error:
                message = f"`{key}` {error.message}. {error.hint or ''}".strip()
                yield Violation.on(node, MALFORMED, message, key=key, subject=key)
    for gate in filter(None, map(_checked_gates(snapshot).get, node.targets(words.rel.survived))):
        if failed := _owed(gate_failures(gate, node, snapshot), node, snapshot):
            told = "; ".join(map(str, failed))
            message = f"{gate.id} demands `{as_text(gate.fields[CHECK])}`: {told}."
            yield Violation.on(
                node, NOT_PASSED, message, key="links", subject=gate.id, mend=result_flags(failed)
            )
    if node.status == words.status.alive and (trial := killing_trial(node, snapshot)):
        message = f"It was to die if `{as_text(node.fields[KILL_IF])}`, and did: {trial}."
        yield Violation.on(node, KILLED, message, key=KILL_IF)


def is_bad_news(violation: Violation, before: Snapshot, after: Snapshot) -> bool:
    """Whether a claim says what it said before, and a new measurement has turned against it."""
    if violation.rule not in (NOT_PASSED, KILLED):
        return False
    old, new = before.node(violation.node), after.node(violation.node)
    if not (old and new and _has_new_results(old, before, new, after)):
        return False
    if violation.rule == KILLED:
        return old.status == new.status and same(old.fields.get(KILL_IF), new.fields[KILL_IF])
    gates = [_checked_gates(side).get(violation.subject) for side in (before, after)]
    claimed = violation.subject in old.targets(before.config.words.rel.survived)
    return claimed and same(*(gate.fields[CHECK] if gate else None for gate in gates))


def _has_new_results(old: Node, before: Snapshot, new: Node, after: Snapshot) -> bool:
    known = {node.id: node.results for node in (old, *experiments(old, before))}
    return any(
        not same(node.results, known.get(node.id)) for node in (new, *experiments(new, after))
    )


def _checked_gates(snapshot: Snapshot) -> dict[str, Node]:
    def load() -> dict[str, Node]:
        words = snapshot.config.words
        gates = Filter(types=[words.type.gate, words.type.former_gate], field=CHECK)
        return {node.id: node for node in snapshot.whole.nodes(gates)}

    gates: dict[str, Node] = snapshot.keep("checked gates", load)
    return gates


def _owed(failed: Sequence[Trial], claim: Node, snapshot: Snapshot) -> Sequence[Trial]:
    """A claim that no longer stands owes no evidence: it has often fallen with its experiments."""
    words = snapshot.config.words
    return () if claim.status in (*words.fallen, words.status.superseded) else failed
