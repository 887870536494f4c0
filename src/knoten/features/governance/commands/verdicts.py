"""Listing the verdicts, or showing one with its change."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from knoten.console.command import Command, Flag
from knoten.console.invocation import Invocation
from knoten.console.prose import counted, some
from knoten.engine.arguments import check_limit
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.features.governance.commands.findings_prose import MESSAGE_WIDTH, ROWS_SHOWN, shortened
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Evaluation, Verdict, read_time
from knoten.model import names
from knoten.model.change import Change, Edit
from knoten.text.markdown import one_line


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
            id=key,
            outcome=verdict.outcome,
            actor=verdict.actor,
            chain=verdict.chain,
            time=verdict.time,
            operation=verdict.operation,
            arguments=verdict.arguments,
            partitions=verdict.partitions,
            paths=verdict.paths,
            evaluations=verdict.evaluations,
            void=void,
            refusal=verdict.refusal,
            approval_request=verdict.request.id if verdict.request else None,
            approval=verdict.approval,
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
    ids = _named_by(record, id) if id else ledger.ids()
    if node is not None:
        known_as = _names_of(call, node)
        ids = [verdict_id for verdict_id in ids if known_as & _nodes(ledger[verdict_id])]
    if refused:
        ids = [verdict_id for verdict_id in ids if not ledger[verdict_id].allowed]
    shown = ids[-limit:] if limit else ids
    rows = [
        VerdictRow.of(verdict_id, ledger[verdict_id], verdict_id in void) for verdict_id in shown
    ]
    if id:
        for row in rows:
            row.diff = _diff(record, ledger[row.id])
    return Verdicts(rows, len(ids))


def _named_by(record: Record, prefix: str) -> list[str]:
    """For a request, the verdict that opened it and the rulings on it. Or else the one verdict."""
    opening, rulings = [], []
    for verdict_id, verdict in record.verdicts_of_kind("approval").items():
        if verdict.request and verdict.request.id.startswith(prefix):
            opening.append(verdict_id)
        if verdict.ruling and verdict.ruling.request.startswith(prefix):
            rulings.append(verdict_id)
    return [opening[0], *rulings] if opening else [record.find(prefix)]


def _names_of(call: Call, name: str) -> set[str]:
    """All the names of a node, its former ones too."""
    snapshot = call.read()
    node = snapshot.node(snapshot.identify(name) or name)
    return {name, node.id, *node.other_names} if node else {name}


def _nodes(verdict: Verdict) -> set[str]:
    """The nodes that a verdict is about."""
    written = {names.node_id(path) for path in verdict.paths if names.is_node_path(path)}
    asked = {verdict.arguments.get(key, "") for key in ("id", "node", "nodes")}
    return written | asked | {evaluation.target for evaluation in verdict.blocking}


def _diff(record: Record, verdict: Verdict) -> str:
    def shown(seal: str | None) -> bytes | None:
        data = record.content(seal)
        return f"sha256:{seal}\n".encode() if seal and data is None else data

    edits = [Edit(file.path, shown(file.before), shown(file.after)) for file in verdict.change]
    return Change(edits, verdict.operation, {}, verdict.actor, read_time(verdict.time)).diff()


def _prose(result: Verdicts) -> Iterator[str]:
    earlier = result.total - len(result.verdicts)
    if earlier:
        yield f"… {counted(earlier, 'earlier verdict')}; --limit shows more"
    for row in result.verdicts:
        yield _headline(row)
        yield from _details(row)
    if not result.total:
        yield "No verdicts."


def _headline(row: VerdictRow) -> str:
    mark = "✓ allow" if row.outcome == "allow" else "✗ deny "
    if row.void:
        mark = "⊘ void "
    named = " ".join(row.arguments.get(key, "") for key in ("name", "request")).strip()
    about = some(row.paths, 3) or named
    writer = " → ".join(row.chain) or row.actor
    return f"{mark} {row.id[:12]} {row.time} {writer}: {row.operation} {about}".rstrip()


def _details(row: VerdictRow) -> Iterator[str]:
    """The lines under a verdict. What was satisfied is shown only along with the diff."""
    evaluations = row.evaluations
    if row.diff is None:
        evaluations = [found for found in evaluations if found.outcome != "satisfied"]
    yield from map(_evaluation_line, evaluations[:ROWS_SHOWN])
    if row.refusal and not any(found.blocks for found in evaluations):
        yield f"    {one_line(row.refusal, MESSAGE_WIDTH)}"
    if row.approval_request:
        yield f"    request {row.approval_request}"
    if row.arguments.get("reason"):
        yield f"    reason: {row.arguments['reason']}"
    if row.diff:
        yield from row.diff.split("\n")[:-1]


def _evaluation_line(evaluation: Evaluation) -> str:
    target = f"{shortened(evaluation.target)} " if evaluation.target else ""
    message = f": {one_line(evaluation.message, MESSAGE_WIDTH)}" if evaluation.message else ""
    return f"    [{evaluation.policy}] {target}{evaluation.response}{message}"


def _limit(invocation: Invocation, limit: int | None) -> int | None:
    if limit is None and not invocation.as_json:
        return ROWS_SHOWN
    return limit


COMMAND = Command(
    verdicts,
    _prose,
    help="List the verdicts, oldest first. The ID of one, or of a request, shows its change.",
    flags={
        "node": Flag("Only those about this node.", "ID"),
        "refused": Flag("Only refusals."),
        "limit": Flag(
            f"The latest: {ROWS_SHOWN}, or all in JSON.", "N", at_least=1, convert=_limit
        ),
    },
)
