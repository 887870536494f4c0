"""Approving a request."""

from __future__ import annotations

from knoten.console.command import Command
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.features.governance.commands.rulings import REASON, Ruled, rule_on, ruled_lines


@operation("approve", writes=True, local=True, unwrapped=True)
def approve(call: Call, request: str, *, reason: str | None = None) -> Ruled:
    """Let someone else's refused change pass once, if they retry it within its window."""
    return rule_on(call, request, approved=True)


COMMAND = Command(
    approve,
    ruled_lines,
    help="Let someone else's refused change pass once, within its window.",
    flags={"reason": REASON},
)
