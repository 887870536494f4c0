"""The present state of governance in a graph."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from knoten.console.command import Command
from knoten.console.prose import some, table
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.features.governance.deciding.approval import Approvals
from knoten.features.governance.deciding.authority import Chain, partition_list
from knoten.features.governance.record import Record
from knoten.features.governance.unsealed import unsealed
from knoten.features.signing.keys import fingerprint
from knoten.model.times import time_text


@dataclass
class Holder:
    name: str
    fingerprint: str
    chain: list[str]
    partitions: list[str]
    until: str | None = None


@dataclass
class OpenRequest:
    id: str
    writer: str
    policies: list[str]
    paths: list[str]
    until: str
    approved: bool


@dataclass
class Governed(Result):
    root: str
    """The fingerprint of the key that started the record."""
    holders: list[Holder]
    policies: list[str]
    requests: list[OpenRequest]
    unsealed: list[str]
    heads: int
    """More than one after git has merged records, until they are joined."""


@operation("status")
def status(call: Call) -> Governed:
    """Who may write where, the open requests for approval, and what is not sealed."""
    record = Record.required(call.store)
    heads = record.ledger.heads
    first = record.verdict(record.verdict(heads[0]).graph or heads[0])
    now = record.time_after(heads[:1], time_text(call.workspace.clock()))
    hand_edits = unsealed(record, record.source) if len(heads) == 1 else []
    return Governed(
        root=fingerprint(first.key),
        holders=[_holder(chain) for chain in record.authority(now).chains()],
        policies=[policy.id for policy in record.charter.policies],
        requests=list(_open_requests(record, now)),
        unsealed=[file.path for file in hand_edits],
        heads=len(heads),
    )


def _holder(chain: Chain) -> Holder:
    return Holder(
        chain.names[-1], chain.keys[-1], list(chain.names), sorted(chain.partitions), chain.until
    )


def _open_requests(record: Record, now: str) -> Iterator[OpenRequest]:
    """The requests that are not expired, spent or rejected."""
    approvals = Approvals(record.charter, record.verdicts_of_kind("approval").values())
    for request_id, refused in approvals.asked.items():
        request = refused.request
        if not request or now >= request.until or request_id in approvals.spent:
            continue
        if not approvals.rulings_on(request_id, approved=False):
            yield OpenRequest(
                id=request_id,
                writer=refused.actor,
                policies=request.policies,
                paths=refused.paths,
                until=request.until,
                approved=bool(approvals.rulings_on(request_id, approved=True)),
            )


def _prose(result: Governed) -> Iterator[str]:
    yield f"Root of trust: {result.root}"
    yield from table([_holder_row(holder) for holder in result.holders], "  ")
    yield f"Policies: {some(result.policies, None) or 'none'}"
    if result.requests:
        yield "Open requests; `knoten govern verdicts ID` shows one:"
    for request in result.requests:
        state = "approved, and good" if request.approved else "open"
        paths = some(request.paths, 3)
        yield f"  {request.id}  {request.writer}: {paths}  ({state} until {request.until})"
    if result.unsealed:
        yield f"! Not sealed: {some(result.unsealed, 20)}"
    if result.heads > 1:
        yield "! Git has merged records. Join them with `knoten govern seal`."


def _holder_row(holder: Holder) -> list[str]:
    until = f"until {holder.until}" if holder.until else ""
    return [" → ".join(holder.chain), partition_list(holder.partitions), until]


COMMAND = Command(
    status, _prose, help="Who may write where, the open requests, and what is not sealed."
)
