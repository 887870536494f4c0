"""Deriving every verdict again, under its own rules or under others."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from knoten.console.command import Command, Flag
from knoten.console.prose import counted, some
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput
from knoten.features.governance.auditing.findings import AuditFinding
from knoten.features.governance.auditing.retrace import Retrace, discrepancy, reasons_text
from knoten.features.governance.commands.findings_prose import finding_lines
from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.charter_checks import check_charter
from knoten.features.governance.deciding.decision import Policies
from knoten.features.governance.deciding.facts import Facts, State
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Verdict
from knoten.model.config import CHARTER_FILE, CONFIG_FILE
from knoten.model.config import KEYS as CONFIG_KEYS
from knoten.model.patched import PatchedSnapshot
from knoten.rules.rule import declared_rules
from knoten.store.cache.documents import parse_settings


@dataclass
class Replayed:
    """One verdict, as it is recorded and as it is derived again."""

    id: str
    operation: str
    actor: str
    paths: list[str]
    recorded: str
    derived: str | None
    """None if the record does not say enough."""
    reason: str
    uncovered: bool = False
    """It was decided under a fault that has been mended, and comes out otherwise without it."""


@dataclass
class Replay(Result):
    verdicts: int = 0
    derived: int = 0
    """How many come out as they are recorded."""
    allowed: int = 0
    refused: int = 0
    """These two split the derived ones."""
    differing: list[Replayed] = field(default_factory=list)
    incomplete: list[Replayed] = field(default_factory=list)
    acknowledged: list[Replayed] = field(default_factory=list)
    """Those that were uncovered until `govern acknowledge` named them."""
    warned: list[Replayed] = field(default_factory=list)
    """Under other rules: those that would pass with a warning."""
    rules: str | None = None


@operation("replay", local=("rules",))
def replay(call: Call, *, rules: str | os.PathLike[str] | None = None) -> Replay:
    """Derive every verdict again, from the facts, rules and grants of its time.

    `rules` is a file like governance.yaml or graph.yaml. Its `policies` and `shapes`, or its
    `rules`, take the place of those of the time. Each write meets the facts that it really met.
    """
    today = Record.required(call.store)
    outcome = Replay(rules=os.fspath(rules) if rules else None)
    with contextlib.ExitStack() as cleanup:
        record = Retrace(call, cleanup)
        record.ledger.check()
        instead = _other_rules(call, today, record, Path(rules)) if rules else None
        rows = {
            verdict_id: _replayed(record, verdict_id, instead, is_trial=bool(rules))
            for verdict_id, _ in record.walk()
        }
        acknowledged = _acknowledged(record, rows)
        for verdict_id in record.complete_ids:
            _count(outcome, rows[verdict_id], acknowledged)
    return outcome


def _acknowledged(record: Retrace, rows: dict[str, Replayed]) -> set[str]:
    """The verdicts named by those acknowledgements that derive again themselves."""
    sound = [row.id for row in rows.values() if row.derived == "allow" and not row.reason]
    return {named for verdict_id in sound for named in record.ledger[verdict_id].acknowledged or ()}


def _replayed(
    record: Retrace, verdict_id: str, instead: Policies | None, *, is_trial: bool
) -> Replayed:
    """Derives one verdict again. In a trial that is under other rules than its own."""
    verdict = record.verdict(verdict_id)
    row = Replayed(
        id=verdict_id,
        operation=verdict.operation,
        actor=verdict.actor,
        paths=verdict.paths,
        recorded=verdict.outcome,
        derived=None,
        reason="",
    )
    derived = record.derive(verdict, instead)
    mended = None if is_trial else record.mended_fault(verdict, derived)
    if mended:
        row.derived = None if isinstance(derived, str) else derived.outcome
        row.reason, row.uncovered = mended, True
    elif isinstance(derived, str):
        row.reason = derived
    elif _rests_on_refusal_alone(record, verdict, derived):
        if is_trial and verdict.blocking:  # it was the old rules that made the operation give up
            derived.outcome = "allow"
            row.derived, row.reason = derived.outcome, _effect_of_trial(verdict, derived)
        else:
            row.reason = f"The command itself failed: {verdict.refusal or 'no reason is kept'}"
    elif is_trial:
        row.derived, row.reason = derived.outcome, _effect_of_trial(verdict, derived)
    else:
        row.derived, row.reason = derived.outcome, discrepancy(verdict, derived) or ""
    return row


def _rests_on_refusal_alone(record: Retrace, recorded: Verdict, derived: Verdict) -> bool:
    """Whether nothing speaks against a write but the verdict's word that its operation gave up."""
    if derived.blocking or recorded.refusal is None:
        return False
    return not record.amendment_violations(recorded.change, {})


def _effect_of_trial(recorded: Verdict, derived: Verdict) -> str:
    """What other rules would change about a write, if anything."""
    if recorded.allowed:
        warnings = [found for found in derived.evaluations if found.response == "warned"]
        return reasons_text(derived.blocking or warnings)
    if derived.allowed:
        policies = dict.fromkeys(evaluation.policy for evaluation in recorded.blocking)
        return f"It was refused by {', '.join(policies)}."
    return ""


def _count(outcome: Replay, row: Replayed, acknowledged: set[str]) -> None:
    """Puts a row where it belongs in the result."""
    outcome.verdicts += 1
    if row.uncovered and row.id in acknowledged:
        row.uncovered, row.reason = False, "A bug in an earlier knoten decided it wrongly."
        outcome.acknowledged.append(row)
    elif row.uncovered or row.derived is None:
        outcome.incomplete.append(row)
    elif row.derived != row.recorded or (row.reason and not outcome.rules):
        outcome.differing.append(row)
    else:
        outcome.derived += 1
        if row.derived == "allow":
            outcome.allowed += 1
        else:
            outcome.refused += 1
        if row.reason:
            outcome.warned.append(row)


def _other_rules(call: Call, today: Record, record: Retrace, file: Path) -> Policies | None:
    """Reads and checks the file to try. It gives its policies, or puts its rules in `record`."""
    data, now = file.read_bytes(), today.state().snapshot
    try:
        settings = parse_settings(data)[0]
        if isinstance(settings, dict) and "rules" in settings and settings.keys() <= {*CONFIG_KEYS}:
            record.rules = settings["rules"] or []
            config = record.config(now.read(CONFIG_FILE) or b"", now.read)
            declared_rules(PatchedSnapshot(now, {}, config=config))
            return None
        charter = Charter(data)
        if not charter.settings.keys() & {"policies", "shapes"}:
            raise InvalidInput("it has no `policies`, `shapes` or `rules`", path=CHARTER_FILE)
        shapes = {}
        if charter.shapes:
            shapes[charter.shapes] = (file.parent / charter.shapes).read_bytes()
        check_charter(
            charter, State(PatchedSnapshot(now, {}, shapes), {}), call.workspace.kept(Facts)
        )
    except InvalidInput as error:
        error.path = str(file)
        raise
    return Policies(charter.policies, next(iter(shapes.values()), None))


def _prose(result: Replay) -> Iterator[str]:
    uncovered = [row for row in result.incomplete if row.uncovered]
    unclear = [row for row in result.incomplete if not row.uncovered]
    sections = [
        (
            "These would be decided otherwise:"
            if result.rules
            else "The rules of their time decide these otherwise:",
            result.differing,
        ),
        ("These would pass with a warning:", result.warned),
        ("These cannot be decided again:", unclear),
        ("These are uncovered until `knoten govern acknowledge` settles them:", uncovered),
        ("Acknowledged:", result.acknowledged),
    ]
    for heading, rows in sections:
        yield from finding_lines(heading, "-", [_as_finding(row) for row in rows])
    mark = "?" if uncovered else "✓"
    if result.differing:
        mark = "!"
    same = "would stay as they are" if result.rules else "come out the same"
    total = counted(result.verdicts, "verdict")
    split = f"{result.allowed} allowed, {result.refused} refused"
    yield f"{mark} {result.derived} of {total} {same}: {split}"


def _as_finding(row: Replayed) -> AuditFinding:
    write = f"{row.operation} {some(row.paths, 2)}".strip()
    message = f"{row.actor}: {write}. {row.reason}"
    return AuditFinding(f"{row.recorded} → {row.derived or '?'}", row.id, message)


COMMAND = Command(
    replay,
    _prose,
    flags={"rules": Flag("Show what these would have decided instead.", "FILE")},
    succeeds=lambda result: bool(result.rules) or not result.differing,
)
