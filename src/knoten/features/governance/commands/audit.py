"""Checking the whole record, with nothing but a clone."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from knoten.console.command import Command, Flag
from knoten.console.invocation import Invocation
from knoten.console.prose import counted, some, table
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput, NotFound
from knoten.features.governance.auditing.auditor import Auditor
from knoten.features.governance.auditing.findings import AuditFinding, Findings
from knoten.features.governance.auditing.retrace import Retrace
from knoten.features.governance.auditing.trace import audit_trace
from knoten.features.governance.commands.findings_prose import finding_lines
from knoten.features.governance.deciding.charter import read_charter
from knoten.features.governance.record import Record
from knoten.model.config import CHARTER_FILE
from knoten.model.names import VERDICTS
from knoten.store.kinds import is_governed
from knoten.text.files import decode_any_size

_AFTER_VIOLATIONS = (
    "  To see who changed a verdict's file: git log -- verdicts",
    "  Restore the file, or revert the commit that brought the verdict.",
)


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


def _prose(result: Audit, *, is_trace: bool) -> Iterator[str]:
    uncovered = [gap for gap in result.incomplete if gap.uncovered]
    notes = [gap for gap in result.incomplete if not gap.uncovered]
    yield from finding_lines("Violations, which fail the audit:", "✗", result.violations)
    if result.violations and not is_trace:
        yield from _AFTER_VIOLATIONS
    heading = "Lines that were not checked" if is_trace else "Changes that no valid verdict covers"
    yield from finding_lines(f"{heading}, which fail with --strict:", "?", uncovered)
    if uncovered and not is_trace:
        yield from _after_uncovered(uncovered)
    yield from finding_lines("Notes, which do not fail the audit:", "-", notes)
    yield from finding_lines("Accepted with `govern acknowledge`:", "!", result.acknowledged)
    yield from _scope_lines(result)
    mark = "?" if uncovered else "✓"
    if result.violations:
        mark = "✗"
    counts = [
        counted(len(result.violations), "violation"),
        counted(len(uncovered), "unchecked line" if is_trace else "uncovered change"),
        counted(len(notes), "note"),
    ]
    checked = counted(result.verdicts, "action" if is_trace else "verdict")
    yield f"{mark} {checked}: {', '.join(counts)}"


def _after_uncovered(uncovered: list[AuditFinding]) -> Iterator[str]:
    if any(gap.check == "files" and gap.subject != VERDICTS for gap in uncovered):
        yield "  To keep a file's change: knoten govern seal. To undo it: knoten govern restore"
    if any(gap.subject != VERDICTS for gap in uncovered):
        yield "  To accept these unchecked, a holder of meta runs:"
        yield "    knoten govern acknowledge --reason TEXT"


def _scope_lines(result: Audit) -> Iterator[str]:
    """What the audit has checked in full, and what it has not."""
    yield f"Checked in full: {some([done.name for done in result.passes if done.exhaustive], None)}"
    yield "Not fully checked:"
    yield from table(
        [[left.name, left.note] for left in result.passes if not left.exhaustive], "  "
    )
    if result.root:
        yield f"The record was started by the key {result.root}"


def _run(
    invocation: Invocation, root: str | None, against: str | None, strict: bool, trace: str | None
) -> None:
    result = audit.run(invocation.workspace, root=root, against=against, trace=trace)
    ok = result.conforms and (result.covered or not strict)
    invocation.report(result, lambda found: _prose(found, is_trace=trace is not None), ok=ok)


COMMAND = Command(
    audit,
    help="Check every signature and decision, and the files against what is sealed.",
    flags={
        "root": Flag("Fail unless this key signed the first verdict.", "FINGERPRINT"),
        "against": Flag("Fail if a verdict of this git revision is gone.", "REV"),
        "strict": Flag("Also fail on changes that no valid verdict covers.", kind=bool),
        "trace": Flag("Audit another tool's JSON Lines trace instead.", "FILE"),
    },
    run=_run,
)
