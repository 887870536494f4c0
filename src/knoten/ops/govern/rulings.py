"""Ruling on a request for approval."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.errors import Ambiguous, NotFound
from knoten.governance.approval import Approvals
from knoten.model.verdict import Ruling
from knoten.ops.govern.gate import Gate
from knoten.ops.operation import Call, Result, operation


@dataclass
class Ruled(Result):
    request: str
    approved: bool
    writer: str
    paths: list[str]
    until: str
    verdict_id: str


@operation(writes=True, local=True, signs=True)
def approve(call: Call, request: str, *, reason: str | None = None) -> Ruled:
    """Let someone else's refused change pass once, if they retry it within its window."""
    return _rule(call, request, approved=True)


@operation(writes=True, local=True, signs=True)
def reject(call: Call, request: str, *, reason: str | None = None) -> Ruled:
    """Refuse that change by that writer for good. It outranks an approval."""
    return _rule(call, request, approved=False)


def _rule(call: Call, prefix: str, *, approved: bool) -> Ruled:
    gate = Gate(call)
    asked = Approvals(gate.record.charter, gate.record.deeds("approval").values()).asked
    found = [key for key in asked if prefix and key.startswith(prefix)]
    if not found:
        hint = (
            "`knoten govern status` lists the open ones. A colleague's arrives with `knoten sync`."
        )
        raise NotFound(f"no request '{prefix}'", hint=hint)
    if len(found) > 1:
        raise Ambiguous(prefix, found)
    refused = asked[found[0]]
    assert refused.request
    key, _ = gate.submit(ruling=Ruling(found[0], approved))
    paths = [each.path for each in refused.change]
    return Ruled(found[0], approved, refused.actor, paths, refused.request.until, key)
