"""Passing one's own authority on to another key. It takes a verdict, and changes no file."""

from __future__ import annotations

from datetime import datetime

from knoten.console.command import Command, Flag
from knoten.engine.arguments import Words, deadline
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.errors import InvalidInput
from knoten.features.governance.commands.holders import (
    HOLDER_FLAGS,
    Granted,
    PublicKey,
    granted_lines,
    read_key,
    read_partitions,
)
from knoten.features.governance.deciding.authority import partition_list
from knoten.features.governance.deciding.charter import check_name
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.gate import Gate
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Delegation, Verdict
from knoten.features.signing.keys import fingerprint
from knoten.model.partitions import EVERY, intersection
from knoten.model.times import time_text


@operation("delegate", writes=True, local=True, unwrapped=True)
def delegate(
    call: Call,
    name: str,
    public_key: PublicKey,
    partitions: Words,
    *,
    until: str | datetime | None = None,
) -> Granted:
    """Pass some of your own authority on, `until` a time or for a span such as 8h.

    It replaces any earlier delegation of yours to that key.
    """
    gate, key = Gate(call), read_key(public_key)
    check_name(name)
    wanted = read_partitions(partitions)
    if not wanted:
        raise InvalidInput("name the partitions to pass on", hint="Give --partition NAME.")
    end = None if until is None else time_text(deadline(call.workspace.clock(), until))
    verdict_id, verdict = gate.submit(delegation=Delegation(name, key, sorted(wanted), end))
    passed = intersection(wanted, _held_by_writer(gate.record, verdict))
    granted = Granted(name, fingerprint(key), sorted(passed), verdict_id, end)
    lacking = wanted - passed - {EVERY}
    if lacking:
        note = f"You do not hold {partition_list(lacking)}, so {name} cannot write there."
        granted.notes.append(note)
    return granted


def _held_by_writer(record: Record, verdict: Verdict) -> set[str]:
    chains = record.authority(time_judged(verdict)).chains_to(fingerprint(verdict.key))
    return {partition for chain in chains for partition in chain.partitions}


COMMAND = Command(
    delegate,
    granted_lines,
    help="Pass on some of your own authority. It never reaches further than yours.",
    flags={**HOLDER_FLAGS, "until": Flag("A date, a time, or a span such as 8h.", "TIME")},
)
