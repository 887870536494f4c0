"""Does the graph keep its own rules?"""

from __future__ import annotations

from dataclasses import dataclass

from knoten.errors import InvalidInput
from knoten.model.snapshot import Snapshot
from knoten.model.violation import Violation
from knoten.ops.operation import Call, Report, operation
from knoten.rules.engine import violations
from knoten.rules.gate import judge
from knoten.rules.rule import declared_rules
from knoten.store.locate import no_graph


@dataclass
class Validation(Report):
    nodes: int
    valid: bool
    violations: list[Violation]
    warnings: list[Violation]
    consequences: list[Violation] | None = None
    """Under `staged`: what a death in this commit does to other nodes. These do not block."""
    older_violations: list[Violation] | None = None
    """Under `staged`: those that the last commit had already. These do not block."""


@operation()
def validate(call: Call, *, staged: bool = False) -> Validation:
    """Check every node against the built-in checks and the graph's rules.

    With `staged`, judge what `git commit` would record, as one write on top of the last commit.
    """
    if not call.store.place.has_files:
        raise no_graph(call.store.root)
    if staged:
        return _validate_staged(call)
    snapshot = call.read()
    found = violations(snapshot)
    broken = [violation for violation in found if not violation.warning]
    warnings = [violation for violation in found if violation.warning]
    warnings += [Violation("commits", "history", text, warning=True) for text in snapshot.remarks()]
    return Validation(snapshot.count(), not broken and not snapshot.unreadable, broken, warnings)


def _validate_staged(call: Call) -> Validation:
    before, after = call.store.last_commit(), call.store.staged()
    call.unreadable = after.unreadable
    judgement = judge(_judgeable(before), after, after.ids_differing_from(before))
    already = {file.path for file in before.unreadable}
    valid = not judgement.added and all(file.path in already for file in after.unreadable)
    return Validation(
        after.count(),
        valid,
        judgement.added,
        judgement.warnings,
        judgement.consequences,
        judgement.older,
    )


def _judgeable(before: Snapshot) -> Snapshot | None:
    """A commit that mends a broken `graph.yaml` must not fail on the one that it replaces."""
    try:
        declared_rules(before)
    except InvalidInput:
        return None
    return before
