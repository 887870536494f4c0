"""Signing a reason for what got into the graph without a good verdict."""

from __future__ import annotations

from knoten.console.command import Command, Flag
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.governance.commands.audit import audit
from knoten.features.governance.commands.seal import Sealed, sealed_lines
from knoten.features.governance.gate import Gate, contents_of
from knoten.features.governance.record import Record
from knoten.features.governance.unsealed import named_changes, unsealed
from knoten.text.values import is_missing

_SHORTEST_ID = 8


@operation("acknowledge", writes=True, local=True, unwrapped=True)
def acknowledge(call: Call, reason: str, subjects: Words = ()) -> Sealed:
    """Sign a reason for a known bypass: for all that is uncovered, or these files and verdicts.

    Unsealed files are taken as they are, whatever the rules say. It excuses no violation.
    """
    if is_missing(reason):
        raise InvalidInput("give the reason for the bypass")
    gate, named = Gate(call), several(subjects)
    record = gate.record
    record.joined_heads()
    gaps = audit.perform(call).incomplete
    ids = [gap.subject for gap in gaps if gap.uncovered and gap.subject in record.ledger]
    change = unsealed(record, record.source)
    if named:
        ids = [record.find(name) for name in named if _is_verdict(record, name)]
        paths = [name for name in named if not _is_verdict(record, name)]
        change = named_changes(call, change, paths) if paths else []
    if not ids and not change:
        return Sealed(None)
    contents = contents_of(change, record.source.read)
    verdict = gate.decide(change, contents, acknowledged=ids)
    return Sealed(gate.land(verdict, contents), [*(file.path for file in change), *ids])


def _is_verdict(record: Record, name: str) -> bool:
    return len(name) >= _SHORTEST_ID and bool(record.ledger.starting(name))


COMMAND = Command(
    acknowledge,
    sealed_lines,
    help="Sign a reason for all that the audit finds uncovered, or for these. It needs meta.",
    flags={"reason": Flag("Why the gate was bypassed.", "TEXT")},
)
