"""Deriving every verdict again, under its own rules or under others."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput
from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.charter_checks import check_charter
from knoten.features.governance.deciding.decision import Policies
from knoten.features.governance.deciding.facts import Facts, State
from knoten.features.governance.record import Record
from knoten.features.governance.retrace import Retrace, discrepancy
from knoten.features.governance.verdict import Verdict
from knoten.model.config import CHARTER_FILE, CONFIG_FILE
from knoten.model.config import KEYS as CONFIG_KEYS
from knoten.model.overlay import Overlay
from knoten.rules.rule import declared_rules
from knoten.store.cache.documents import parse_settings


@dataclass
class Replayed:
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
            key: _again(record, key, verdict, instead, bool(rules))
            for key, verdict in record.walk()
        }
        acknowledged = _acknowledged(record, rows)
        for row in map(rows.__getitem__, record.complete_ids):
            _count(outcome, row, acknowledged)
    return outcome


def _acknowledged(record: Retrace, rows: dict[str, Replayed]) -> set[str]:
    """The verdicts that an acknowledgement names which itself derives again."""
    good = (key for key, row in rows.items() if row.derived == "allow" and not row.reason)
    return {named for key in good for named in record.ledger[key].acknowledged or ()}


def _again(
    record: Retrace, key: str, verdict: Verdict, instead: Policies | None, trying: bool
) -> Replayed:
    row = Replayed(
        key,
        verdict.operation,
        verdict.actor,
        [each.path for each in verdict.change],
        verdict.outcome,
        None,
        "",
    )
    derived = record.derive(verdict, instead)
    if not trying and (mended := record.mended_fault(verdict, derived)):
        row.derived = None if isinstance(derived, str) else derived.outcome
        row.reason, row.uncovered = mended, True
        return row
    if isinstance(derived, str):
        row.reason = derived
        return row
    blocking = [each for each in derived.evaluations if each.blocks]
    if (
        not blocking
        and verdict.refusal is not None
        and not record.amendment_violations(verdict.change, {})
    ):
        if not (trying and any(each.blocks for each in verdict.evaluations)):
            row.reason = f"the operation itself gave up: {verdict.refusal or 'no reason is kept'}"
            return row
        derived.outcome = "allow"
    row.derived = derived.outcome
    if not trying:
        row.reason = discrepancy(verdict, derived) or ""
    elif derived.allowed and not verdict.allowed:
        failed = dict.fromkeys(each.policy for each in verdict.evaluations if each.blocks)
        row.reason = f"It was refused by {', '.join(failed)}."
    elif verdict.allowed:
        told = blocking or [each for each in derived.evaluations if each.response == "warned"]
        row.reason = " ".join(f"[{each.policy}] {each.target}: {each.message}" for each in told)
    return row


def _count(outcome: Replay, row: Replayed, acknowledged: set[str]) -> None:
    outcome.verdicts += 1
    if row.uncovered and row.id in acknowledged:
        row.uncovered, row.reason = False, "It was decided under a fault of an earlier knoten."
        outcome.acknowledged.append(row)
    elif row.uncovered or row.derived is None:
        outcome.incomplete.append(row)
    elif row.derived != row.recorded or (row.reason and not outcome.rules):
        outcome.differing.append(row)
    else:
        outcome.derived += 1
        outcome.allowed += row.derived == "allow"
        outcome.refused += row.derived == "deny"
        outcome.warned += [row] * bool(row.reason)


def _other_rules(call: Call, today: Record, record: Retrace, file: Path) -> Policies | None:
    data, now = file.read_bytes(), today.state().snapshot
    try:
        settings = parse_settings(data)[0]
        if isinstance(settings, dict) and "rules" in settings and settings.keys() <= {*CONFIG_KEYS}:
            record.rules = settings["rules"] or []
            config = record.config(now.read(CONFIG_FILE) or b"", now.read)
            declared_rules(Overlay(now, {}, config=config))
            return None
        charter = Charter(data)
        if not charter.settings.keys() & {"policies", "shapes"}:
            raise InvalidInput("it has no `policies`, `shapes` or `rules`", path=CHARTER_FILE)
        shapes = (
            {charter.shapes: (file.parent / charter.shapes).read_bytes()} if charter.shapes else {}
        )
        check_charter(charter, State(Overlay(now, {}, shapes), {}), call.workspace.kept(Facts))
    except InvalidInput as error:
        error.path = str(file)
        raise
    return Policies(charter.policies, next(iter(shapes.values()), None))
