"""Checking the whole record, with nothing but a clone."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from knoten.console.command import Command, Flag
from knoten.console.invocation import Invocation
from knoten.console.prose import counted, some
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput, NotFound
from knoten.features.governance.auditing.auditor import Auditor
from knoten.features.governance.auditing.findings import Findings
from knoten.features.governance.auditing.retrace import Retrace
from knoten.features.governance.auditing.trace import audit_trace
from knoten.features.governance.commands.findings_prose import finding_lines
from knoten.features.governance.deciding.charter import read_charter
from knoten.features.governance.record import Record
from knoten.model.config import CHARTER_FILE
from knoten.store.kinds import is_governed
from knoten.text.files import decode_any_size


@dataclass(kw_only=True)
class Audit(Result, Findings):
    conforms: bool = True
    """There is no violation."""
    covered: bool = True
    """Good verdicts cover all that is in the graph."""
    verdicts: int = 0
    """How many verdicts were checked, or how many entries of a trace."""
    root: str | None = None


@operation("audit", local=("trace",))
def audit(
    call: Call,
    *,
    root: str | None = None,
    against: str | None = None,
    trace: str | os.PathLike[str] | None = None,
) -> Audit:
    """Check signatures, the chain, every decision, and the files against what is sealed.

    `root` is the fingerprint that the first key must have, and `against` a revision whose verdicts
    must all still be there. With `trace` it audits that JSON Lines file instead.
    """
    if root is not None and not root.startswith("SHA256:"):
        hint = "`ssh-keygen -lf KEY` prints one."
        raise InvalidInput(f"'{root}' is not a fingerprint", hint=hint)
    found = _of_record(call, root, against) if trace is None else _of_trace(call, Path(trace))
    found.conforms = not found.violations
    found.covered = not any(gap.uncovered for gap in found.incomplete)
    return found


def _of_record(call: Call, root: str | None, against: str | None) -> Audit:
    with contextlib.ExitStack() as cleanup:
        record = Retrace(call, cleanup)
        found = Audit(verdicts=len(record.ledger.ids()))
        auditor = Auditor(call, record, found)
        auditor.run(root, against)
        found.root = auditor.root()
    return found


def _of_trace(call: Call, trace: Path) -> Audit:
    files = Record.required(call.store).files if is_governed(call.store.root) else call.read()
    charter = files.read(CHARTER_FILE)
    if charter is None:
        raise NotFound(f"a trace is audited against {CHARTER_FILE}, and there is none")
    found = Audit()
    found.verdicts = audit_trace(decode_any_size(trace.read_bytes()), read_charter(charter), found)
    return found


def _prose(result: Audit, noun: str) -> Iterator[str]:
    heading = "Violations, where the record contradicts the rules:"
    yield from finding_lines(heading, "✗", result.violations)
    yield from finding_lines("Incomplete, where it says too little:", "?", result.incomplete)
    yield from finding_lines("Acknowledged:", "!", result.acknowledged)
    yield f"Exhaustive: {some([check.name for check in result.passes if check.exhaustive], None)}"
    for check in result.passes:
        if not check.exhaustive:
            yield f"Not so: {check.name}; {check.note}"
    if result.root:
        yield f"Root of trust: {result.root}"
    uncovered = [gap for gap in result.incomplete if gap.uncovered]
    mark = "?" if uncovered else "✓"
    if result.violations:
        mark = "✗"
    yield (
        f"{mark} {counted(result.verdicts, noun)}: {counted(len(result.violations), 'violation')}, "
        f"{len(result.incomplete)} incomplete, of which {len(uncovered)} uncovered"
    )


def _run(
    invocation: Invocation, root: str | None, against: str | None, strict: bool, trace: str | None
) -> None:
    result = audit.run(invocation.workspace, root=root, against=against, trace=trace)
    noun = "record" if trace else "verdict"
    ok = result.conforms and (result.covered or not strict)
    invocation.report(result, lambda found: _prose(found, noun), ok=ok)


COMMAND = Command(
    audit,
    help="Check every signature and decision, and the files against what is sealed.",
    flags={
        "root": Flag("The key that must have started the record.", "FINGERPRINT"),
        "against": Flag("Its verdicts must all still be there.", "REV"),
        "strict": Flag("Fail on uncovered changes too.", kind=bool),
        "trace": Flag("Audit another tool's JSON Lines trace instead.", "FILE"),
    },
    run=_run,
)
