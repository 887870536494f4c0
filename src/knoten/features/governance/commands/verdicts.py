"""Reading the record."""

from __future__ import annotations

from dataclasses import dataclass

from knoten.engine.arguments import check_limit
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.features.governance.deciding.approval import Approvals
from knoten.features.governance.record import Record
from knoten.features.governance.unsealed import unsealed
from knoten.features.governance.verdict import Evaluation, Verdict, read_time
from knoten.features.signing.keys import fingerprint
from knoten.model import names
from knoten.model.change import Change, Edit
from knoten.model.times import time_text


@dataclass
class VerdictRow:
    id: str
    outcome: str
    actor: str
    chain: list[str]
    time: str
    operation: str
    arguments: dict[str, str]
    partitions: list[str]
    paths: list[str]
    evaluations: list[Evaluation]
    void: bool
    refusal: str | None = None
    approval_request: str | None = None
    approval: str | None = None
    diff: str | None = None
    """Only if it was asked for by its id."""

    @classmethod
    def of(cls, key: str, verdict: Verdict, void: bool = False) -> VerdictRow:
        return cls(
            *(key, verdict.outcome, verdict.actor, verdict.chain, verdict.time, verdict.operation),
            *(verdict.arguments, verdict.partitions, [each.path for each in verdict.change]),
            *(verdict.evaluations, void, verdict.refusal),
            *(verdict.request.id if verdict.request else None, verdict.approval),
        )


@dataclass
class Verdicts(Result):
    verdicts: list[VerdictRow]
    """Oldest first."""
    total: int


@operation("verdicts")
def verdicts(
    call: Call,
    id: str | None = None,
    *,
    node: str | None = None,
    refused: bool = False,
    limit: int | None = None,
) -> Verdicts:
    """Who wrote what, and what was refused and why. `limit` keeps the latest.

    The `id` of a verdict or of a request, or the start of one, gives it with its diff.
    """
    check_limit(limit)
    record = Record.required(call.store)
    ledger, void = record.ledger, record.void()
    asking = record.verdicts_of_kind("approval").items() if id else ()
    keys = [key for key, v in asking if v.request and v.request.id.startswith(str(id))]
    keys = keys[:1] + [
        key for key, v in asking if v.ruling and keys and v.ruling.request.startswith(str(id))
    ]
    keys = (keys or [record.find(id)]) if id else ledger.ids()
    if node is not None:
        snapshot = call.read()
        found = snapshot.node(snapshot.identify(node) or node)
        known_as = {node, *([found.id, *found.other_names] if found else ())}
        keys = [key for key in keys if known_as.intersection(_nodes(ledger[key]))]
    keys = [key for key in keys if not (refused and ledger[key].allowed)]
    rows = [VerdictRow.of(key, ledger[key], key in void) for key in keys[-(limit or len(keys)) :]]
    for row in rows if id else ():
        row.diff = _diff(record, ledger[row.id])
    return Verdicts(rows, len(keys))


def _nodes(verdict: Verdict) -> set[str]:
    written = {names.node_id(c.path) for c in verdict.change if names.is_node_path(c.path)}
    asked = {verdict.arguments.get(key, "") for key in ("id", "node", "nodes")}
    return written | {each.target for each in verdict.evaluations if each.blocks} | asked


def _diff(record: Record, verdict: Verdict) -> str:
    def shown(seal: str | None) -> bytes | None:
        data = record.content(seal)
        return f"sha256:{seal}\n".encode() if seal and data is None else data

    edits = [Edit(each.path, shown(each.before), shown(each.after)) for each in verdict.change]
    return Change(edits, verdict.operation, {}, verdict.actor, read_time(verdict.time)).diff()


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
    heads, charter = record.ledger.heads, record.charter
    head = record.verdict(heads[0])
    now = record.time_after(heads[:1], time_text(call.workspace.clock()))
    approvals = Approvals(charter, record.verdicts_of_kind("approval").values())
    return Governed(
        fingerprint(record.verdict(head.graph or heads[0]).key),
        [
            Holder(
                chain.names[-1],
                chain.keys[-1],
                [*chain.names],
                sorted(chain.partitions),
                chain.until,
            )
            for chain in record.authority(now).chains()
        ],
        [policy.id for policy in charter.policies],
        [
            OpenRequest(
                *(key, asked.actor, asked.request.policies, [each.path for each in asked.change]),
                *(asked.request.until, bool(approvals.rulings_on(key, approved=True))),
            )
            for key, asked in approvals.asked.items()
            if asked.request and now < asked.request.until and key not in approvals.spent
            if not approvals.rulings_on(key, approved=False)
        ],
        [each.path for each in unsealed(record, record.source)] if len(heads) == 1 else [],
        len(heads),
    )
