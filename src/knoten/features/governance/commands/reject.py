"""Rejecting a request."""

from __future__ import annotations

from knoten.console.command import Command
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.features.governance.commands.rulings import REASON, Ruled, rule_on, ruled_lines


@operation("reject", writes=True, local=True, unwrapped=True)
def reject(call: Call, request: str, *, reason: str | None = None) -> Ruled:
    """Refuse that change by that writer for good. It outranks an approval."""
    return rule_on(call, request, approved=False)


COMMAND = Command(
    reject,
    ruled_lines,
    help="Refuse that change for good. It outranks an approval.",
    flags={"reason": REASON},
)
