"""What `approve`, `reject` and `retry` share: finding a request for approval, and ruling on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from knoten.console.command import Flag
from knoten.console.prose import some
from knoten.engine.call import Call
from knoten.engine.result import Result
from knoten.errors import Ambiguous, NotFound
from knoten.features.governance.gate import Gate
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Request, Ruling, Verdict

REASON = Flag("It is kept in the verdict.", "TEXT")


@dataclass
class Ruled(Result):
    request: str
    approved: bool
    writer: str
    paths: list[str]
    until: str
    verdict_id: str


def find_request(record: Record, prefix: str) -> tuple[Request, Verdict]:
    """A request and the verdict that left it, by the start of the id of either."""
    found = {}
    for verdict_id, verdict in record.verdicts_of_kind("approval").items():
        request = verdict.request
        if request and prefix and (verdict_id.startswith(prefix) or request.id.startswith(prefix)):
            found[request.id] = request, verdict
    if not found:
        hint = "`knoten govern status` lists the open ones. A colleague's comes with `knoten sync`."
        raise NotFound(f"no request '{prefix}'", hint=hint)
    if len(found) > 1:
        raise Ambiguous(prefix, list(found))
    return next(iter(found.values()))


def rule_on(call: Call, prefix: str, *, approved: bool) -> Ruled:
    """Submits a ruling. Its `reason` gets into the verdict as one of the call's arguments."""
    gate = Gate(call)
    request, refused = find_request(gate.record, prefix)
    verdict_id, _ = gate.submit(ruling=Ruling(request.id, approved))
    return Ruled(request.id, approved, refused.actor, refused.paths, request.until, verdict_id)


def ruled_lines(result: Ruled) -> Iterator[str]:
    change = f"{result.writer}'s change to {some(result.paths, 5)}"
    if result.approved:
        yield f"✓ Approved {change}, if retried before {result.until}"
    else:
        yield f"✓ Rejected {change}"
