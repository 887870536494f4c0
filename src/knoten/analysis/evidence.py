"""The results that speak for a claim, and how they fare against an expression."""

from __future__ import annotations

from typing import NamedTuple

from knoten.errors import InvalidInput
from knoten.model.node import CHECK, KILL_IF, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.expression import Expression, Outcome, expression
from knoten.text.values import is_missing


class Trial(NamedTuple):
    """An expression's outcome on one set of results."""

    experiment: str | None
    """Whose results these are, if not the claim's own."""
    outcome: Outcome

    def __str__(self) -> str:
        return f"in {self.experiment}, {self.outcome}" if self.experiment else str(self.outcome)


def experiments(claim: Node, snapshot: Snapshot) -> list[Node]:
    """The alive experiments that test a claim or that it derives from, or else such kept runs."""
    words = snapshot.config.words
    testers = snapshot.citers(claim.id, words.rel.tests)
    standing = [words.status.alive, words.outcome.kept]
    linked = Filter({*testers, *claim.targets(words.rel.derived)}, statuses=standing)
    nodes = [node for node in snapshot.nodes(linked) if not is_retracted(node, snapshot)]
    found = [
        node
        for node in nodes
        if node.type == words.type.experiment or (node.id in testers and node.results)
    ]
    return found or [node for node in nodes if node.status == words.outcome.kept]


def fallen_experiments(claim: Node, snapshot: Snapshot) -> list[Node]:
    """The nodes with results that would speak for a claim, had they not died or been retracted."""
    words = snapshot.config.words
    linked = {*snapshot.citers(claim.id, words.rel.tests), *claim.targets(words.rel.derived)}
    return [
        node
        for node in snapshot.nodes(Filter(linked, field="results"))
        if node.status in words.fallen or is_retracted(node, snapshot)
    ]


def trials(check: Expression, claim: Node, snapshot: Snapshot) -> list[Trial]:
    """Evaluate on the claim's own results, or if it has none, on those of each experiment."""
    others = _on_experiments(check, claim, snapshot) if is_missing(claim.results) else []
    return others or [Trial(None, check.evaluate(claim.results))]


def failures(check: Expression, claim: Node, snapshot: Snapshot) -> list[Trial]:
    return [trial for trial in trials(check, claim, snapshot) if not trial.outcome.passes]


def gate_failures(gate: Node, claim: Node, snapshot: Snapshot) -> list[Trial]:
    """The trials in which a claim fails a gate's `check`. A malformed check fails them all."""
    if is_missing(gate.fields.get(CHECK)):
        return []
    if check := expression_in(gate, CHECK):
        return failures(check, claim, snapshot)
    return [Trial(None, Outcome(None, {}, [], "which is malformed"))]


def killing_trial(claim: Node, snapshot: Snapshot) -> Trial | None:
    """The first trial in which the claim's `kill_if` holds."""
    return next((trial for trial in kill_trials(claim, snapshot) if trial.outcome.holds), None)


def kill_trials(claim: Node, snapshot: Snapshot) -> list[Trial]:
    """Evaluate a claim's `kill_if` on the results of its experiments, and on its own."""
    criterion = expression_in(claim, KILL_IF)
    if not criterion:
        return []
    found = _on_experiments(criterion, claim, snapshot)
    if not found or not is_missing(claim.results):
        found.append(Trial(None, criterion.evaluate(claim.results)))
    return found


def expression_in(node: Node, key: str) -> Expression | None:
    """The expression in one of a node's fields. None if it is missing or malformed."""
    text = node.fields.get(key)
    if is_missing(text):
        return None
    try:
        return expression(text)
    except InvalidInput:
        return None


def _on_experiments(check: Expression, claim: Node, snapshot: Snapshot) -> list[Trial]:
    return [Trial(node.id, check.evaluate(node.results)) for node in experiments(claim, snapshot)]


def is_retracted(node: Node, snapshot: Snapshot) -> bool:
    """Whether an alive node retracts this one."""
    words = snapshot.config.words
    retractors = snapshot.citers(node.id, words.rel.retracts)
    return bool(retractors and snapshot.ids(Filter(retractors, statuses=[words.status.alive])))
