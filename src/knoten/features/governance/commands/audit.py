"""Checking the whole record, with nothing but a clone."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput, NotFound
from knoten.features.governance.commands.seal import Sealed
from knoten.features.governance.deciding.authority import undermines
from knoten.features.governance.deciding.charter import read_charter
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.deciding.findings import AuditFinding, Findings, Pass
from knoten.features.governance.deciding.joins import charter_changes
from knoten.features.governance.deciding.trace import audit_trace
from knoten.features.governance.gate import Gate, contents_of
from knoten.features.governance.record import Record
from knoten.features.governance.retrace import Retrace, discrepancy
from knoten.features.governance.unsealed import named_changes, unsealed, verdict_ids_in
from knoten.features.governance.verdict import Signed, Verdict, claimed_id
from knoten.features.signing.keys import VERDICT, fingerprint, signer_of
from knoten.model.config import CHARTER_FILE
from knoten.model.names import VERDICTS
from knoten.model.partitions import META
from knoten.model.times import time_text
from knoten.store.git.tree import Tree
from knoten.store.locate import is_governed
from knoten.text.files import decode_any_size
from knoten.text.values import is_missing


@dataclass(kw_only=True)
class Audit(Result, Findings):
    conforms: bool = True
    """There is no violation."""
    covered: bool = True
    """Good verdicts cover all that is in the graph."""
    verdicts: int = 0
    """Or for a trace, its records."""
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
    found = Audit()
    if root is not None and not root.startswith("SHA256:"):
        raise InvalidInput(
            f"'{root}' is not a fingerprint", hint="`ssh-keygen -lf KEY` prints one."
        )
    if trace is not None:
        files = Record.required(call.store).files if is_governed(call.store.root) else call.read()
        if (charter := files.read(CHARTER_FILE)) is None:
            raise NotFound(f"a trace is audited against {CHARTER_FILE}, and there is none")
        text = decode_any_size(Path(trace).read_bytes())
        found.verdicts = audit_trace(text, read_charter(charter), found)
    else:
        with contextlib.ExitStack() as cleanup:
            _Auditor(call, Retrace(call, cleanup), found).run(root, against)
    found.conforms = not found.violations
    found.covered = not any(each.uncovered for each in found.incomplete)
    return found


@operation("acknowledge", writes=True, local=True, unwrapped=True)
def acknowledge(call: Call, reason: str, subjects: Words = ()) -> Sealed:
    """Sign a reason for a known bypass: for all that is uncovered, or these files and verdicts.

    Unsealed files are taken as they are, whatever the rules say. It excuses no violation.
    """
    if is_missing(reason):
        raise InvalidInput("give the reason for the bypass")
    gate, wanted = Gate(call), several(subjects)
    gate.record.joined_heads()
    record, incomplete = gate.record, audit.perform(call).incomplete
    keys = [each.subject for each in incomplete if each.uncovered and each.subject in record.ledger]
    change = unsealed(record, record.source)
    if wanted:
        of_verdicts = [name for name in wanted if len(name) >= 8 and record.ledger.starting(name)]
        paths = [name for name in wanted if name not in of_verdicts]
        keys, change = (
            [*map(record.find, of_verdicts)],
            named_changes(call, change, paths) if paths else [],
        )
    if not keys and not change:
        return Sealed(None)
    contents = contents_of(change, record.source.read)
    key = gate.land(gate.decide(change, contents, acknowledged=keys), contents)
    return Sealed(key, [*(each.path for each in change), *keys])


class _Auditor:
    def __init__(self, call: Call, record: Retrace, found: Audit) -> None:
        self._call, self._record, self._ledger, self._found = call, record, record.ledger, found

    def run(self, root: str | None, against: str | None) -> None:
        found, ids = self._found, self._ledger.ids()
        found.verdicts = len(ids)
        self._signatures()
        self._chain(ids)
        self._root(root, ids)
        self._history(against)
        if not ids and not found.violations:
            Record.required(self._call.store)
        is_whole = len(self._record.complete_ids) == len(ids) > 0
        decided = self._decisions()
        self._revocations()
        if is_whole:
            self._files()
            self._exercise(ids)
        self._set_aside_acknowledged()
        found.passes = [
            Pass("signatures", True, "every verdict's hash and signature"),
            Pass("chain", True, "parents, order and time"),
            Pass(
                "decisions", is_whole and decided, "each derived again from the record of its time"
            ),
            Pass("revocation", is_whole, "writes made beside the loss of their authority"),
            Pass("files", is_whole, "the files against the last sealed state"),
            Pass("root", root is not None, "a replaced root shows only with --root"),
            Pass(
                "history", against is not None, "a last verdict removed shows only with --against"
            ),
            Pass(
                "exercise", False, "a policy that never ran is seen, and one that is lacking is not"
            ),
        ]

    def _signatures(self) -> None:
        source, damaged = self._record.source, self._ledger.damaged
        for path in (path for path in source.listing(VERDICTS) if path not in damaged):
            if (key := claimed_id(path)) is None:
                self._found.gap("signatures", path, "This file is no verdict, and was passed over.")
                continue
            signed = Signed.read(source.read(path) or b"")
            if signer_of(signed.message, signed.signature, VERDICT) != signed.verdict.key:
                self._found.violation("signatures", key, "The key that it names did not sign it.")
        for path, why in damaged.items():
            self._found.violation("signatures", path, f"{why.capitalize()}.")

    def _chain(self, ids: list[str]) -> None:
        ledger, found = self._ledger, self._found
        for key in sorted(set(ledger.missing) - set(map(claimed_id, ledger.damaged))):
            found.violation("chain", key, "Later verdicts follow this one, and it is missing.")
        first, *others = [key for key in ids if not ledger[key].parents] or [""]
        for key in others:
            found.violation("chain", key, "It starts a second record.")
        for key in ids:
            verdict = ledger[key]
            parents = [ledger[parent] for parent in verdict.parents if parent in ledger]
            if len(parents) < len(verdict.parents) or not first:
                continue
            if verdict.height != max((parent.height + 1 for parent in parents), default=0):
                found.violation("chain", key, "Its height does not follow from its parents'.")
            if verdict.graph != (first if parents else None):
                found.violation("chain", key, "It was signed for another graph.")
            if any(verdict.time < parent.time for parent in parents):
                found.violation("chain", key, "It is dated before a verdict that it follows.")
        if (
            not ids
            and (data := self._record.source.read(CHARTER_FILE))
            and read_charter(data).principals
        ):
            found.violation(
                "chain", VERDICTS, f"{CHARTER_FILE} names principals, and no verdict is left."
            )

    def _root(self, expected: str | None, ids: list[str]) -> None:
        keys = [self._ledger[key].key for key in ids if not self._ledger[key].parents]
        with contextlib.suppress(ValueError, IndexError):
            self._found.root = fingerprint(keys[0])
        if expected is not None and self._found.root != expected.split()[0]:
            message = f"The record was started by {self._found.root or 'nobody'}, not {expected}."
            self._found.violation("root", VERDICTS, message)

    def _history(self, against: str | None) -> None:
        if against is None:
            return
        store, ledger = self._call.store, self._ledger
        tree = Tree.of_commit(store.root, store.moment(against).commit, [VERDICTS])
        then = set(filter(None, verdict_ids_in(tree)))
        told = {*ledger.missing, *map(claimed_id, ledger.damaged)}
        for key in sorted(key for key in then - told if key not in ledger):
            self._found.violation("history", key, f"{against} has this verdict, and it is gone.")
        kept = [key for key in then if key in ledger]
        tips = set(kept) - {parent for key in kept for parent in ledger[key].parents}
        if len(ledger.heads) != 1 or not tips:
            return
        line = list(self._first_parents(ledger.heads[0]))
        if not tips.intersection(line):
            met = self._ancestors([key for key in line if key in then][:1])
            for key in (key for key in sorted(then - met) if key in ledger):
                if ledger[key].allowed and META in ledger[key].partitions:
                    message = (
                        f"It changed the rules by {against}, and a join was judged without it."
                    )
                    self._found.gap("history", key, message, uncovered=True)

    def _decisions(self) -> bool:
        """Says whether each could be made."""
        decided = True
        for key, verdict in self._record.walk():
            derived = self._record.derive(verdict)
            if mended := self._record.mended_fault(verdict, derived):
                self._found.gap("decisions", key, mended, uncovered=True)
            elif isinstance(derived, str):
                decided, message = False, f"It cannot be derived again: {derived}."
                self._found.gap("decisions", key, message, uncovered=verdict.allowed)
            elif fault := discrepancy(verdict, derived):
                self._found.violation("decisions", key, fault)
            elif self._may_be_backdated(verdict):
                message = (
                    f"It passes only because its writer's clock said {time_judged(verdict)}, "
                    f"though the record had reached {verdict.time}."
                )
                self._found.gap("decisions", key, message, uncovered=True)
            elif lost := self._unexplained(verdict):
                self._found.gap("decisions", key, lost, uncovered=True)
        return decided

    def _unexplained(self, verdict: Verdict) -> str:
        """What a seal took from the record without giving a reason."""
        is_seal = verdict.allowed and verdict.operation == "seal" and len(verdict.parents) == 1
        if not is_seal or verdict.arguments.get("amend", "").strip():
            return ""
        found = self._record.amendment_violations(verdict.change, {})
        return " ".join(f"{each.node}: [{each.rule}] {each.message}" for each in found)

    def _may_be_backdated(self, verdict: Verdict) -> bool:
        """Whether a write owes its passing to a clock that may have been the wrong one of two."""
        if not verdict.allowed or time_judged(verdict) == verdict.time:
            return False
        if verdict.time > time_text(self._call.workspace.clock()):
            return False  # the record's time has still not come
        if self._witnesses.get(verdict.time, set()) - {verdict.key}:
            return False
        at_recorded_time = self._record.derive(replace(verdict, arguments={}))
        return isinstance(at_recorded_time, str) or not at_recorded_time.allowed

    @functools.cached_property
    def _witnesses(self) -> dict[str, set[str]]:
        """For each time in the record, the holders of grants who found it to be far ahead."""
        found: dict[str, set[str]] = {}
        for verdict in map(self._ledger.__getitem__, self._record.complete_ids):
            if verdict.allowed and len(verdict.chain) == 1 and time_judged(verdict) != verdict.time:
                found.setdefault(verdict.time, set()).add(verdict.key)
        return found

    def _revocations(self) -> None:
        """The writer picks its own parents, so only what a revocation follows is surely older."""
        ledger, whole = self._ledger, self._record.complete_ids
        void = self._record.void()
        good = [key for key in whole if ledger[key].allowed and key not in void]
        reported = set()
        for key in set(ledger.changing(CHARTER_FILE)).intersection(good):
            with contextlib.suppress(InvalidInput):  # then its own decision is at fault
                for old, new in charter_changes(self._record, [ledger[key]]):
                    if hit := {other for other in good if undermines(old, new, ledger[other])}:
                        reported |= hit - self._ancestors([key]) - self._descendants(key)
        for key in filter(reported.__contains__, good):
            message = f"{ledger[key].actor} wrote it beside the loss of that authority, not before."
            self._found.gap("revocation", key, message, uncovered=True)

    def _files(self) -> None:
        record, heads = self._record, self._ledger.heads
        if len(heads) > 1:
            message = "Git has merged records, and `knoten govern seal` has yet to join them."
            self._found.gap("files", VERDICTS, message, uncovered=True)
        differing = []
        for head in heads:
            record.files.move_to(head)
            differing.append(unsealed(record, record.source))
        everywhere = set.intersection(*({each.path for each in some} for some in differing))
        for each in (each for each in differing[0] if each.path in everywhere):
            deed = (
                "added" if each.before is None else "removed" if each.after is None else "changed"
            )
            self._found.gap(
                "files", each.path, f"It was {deed}, and no verdict covers that.", uncovered=True
            )

    def _exercise(self, ids: list[str]) -> None:
        ran = {each.policy for key in ids for each in self._ledger[key].evaluations}
        with contextlib.suppress(InvalidInput):
            for policy in (
                policy for policy in self._record.charter.policies if policy.id not in ran
            ):
                self._found.gap("exercise", policy.id, "No write has met this policy yet.")

    def _set_aside_acknowledged(self) -> None:
        found = self._found
        reasons: dict[str, str] = {}
        at_fault = {each.subject for each in found.violations}
        at_fault |= {each.subject for each in found.incomplete if each.uncovered}
        for key in self._record.complete_ids:
            verdict = self._ledger[key]
            if verdict.allowed and verdict.acknowledged is not None and key not in at_fault:
                reason = f"{verdict.actor}: {verdict.arguments.get('reason', '')}"
                reasons |= dict.fromkeys(verdict.acknowledged, reason)
                found.acknowledged += [
                    AuditFinding("files", each.path, reason) for each in verdict.change
                ]
        excused = [each for each in found.incomplete if each.subject in reasons]
        found.acknowledged += [
            AuditFinding(e.check, e.subject, reasons[e.subject]) for e in excused
        ]
        found.incomplete = [each for each in found.incomplete if each.subject not in reasons]

    def _first_parents(self, key: str) -> Iterator[str]:
        while key in self._ledger:
            yield key
            key = next(iter(self._ledger[key].parents), "")

    def _ancestors(self, keys: list[str]) -> set[str]:
        """With themselves."""
        found = set(keys)
        for key in reversed(self._record.complete_ids):
            found.update(self._ledger[key].parents if key in found else ())
        return found

    def _descendants(self, first: str) -> set[str]:
        found = {first}
        for key in self._record.complete_ids:
            found.update([key] * (not found.isdisjoint(self._ledger[key].parents)))
        return found
