"""The checks of `govern audit`. They need nothing but a clone, and trust none of it."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Collection, Iterator
from dataclasses import replace

from knoten.console.prose import some
from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.features.governance.auditing.findings import AuditFinding, Findings, Pass
from knoten.features.governance.auditing.retrace import Retrace, discrepancy
from knoten.features.governance.deciding.authority import undermines
from knoten.features.governance.deciding.charter import read_charter
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.deciding.joins import charter_changes
from knoten.features.governance.record import Record
from knoten.features.governance.unsealed import unsealed, verdict_ids_in
from knoten.features.governance.verdict import FileChange, Signed, Verdict, claimed_id
from knoten.features.signing.keys import VERDICT, fingerprint, signer_of
from knoten.model.config import CHARTER_FILE
from knoten.model.names import VERDICTS
from knoten.model.partitions import META
from knoten.model.times import time_text
from knoten.store.git.tree import Tree


class Auditor:
    """Runs each check on a record, and adds what it finds to `found`."""

    def __init__(self, call: Call, record: Retrace, found: Findings) -> None:
        self._call, self._record, self._ledger, self._found = call, record, record.ledger, found
        self._ids = record.ledger.ids()

    def run(self, root: str | None, against: str | None) -> None:
        """`root` is the fingerprint to expect, and `against` a revision to compare with."""
        self._check_signatures()
        self._check_chain()
        if root is not None:
            self._check_root(root)
        if against is not None:
            self._check_history(against)
        if not self._ids and not self._found.violations:
            Record.required(self._call.store)  # raises, since the graph is not governed
        is_whole = len(self._record.complete_ids) == len(self._ids) > 0
        all_derived = self._check_decisions()
        self._check_revocations()
        if is_whole:
            self._check_files()
            self._check_exercise()
        self._set_aside_acknowledged()
        hindrance = "" if is_whole else ", which needs every verdict intact"
        self._found.passes = [
            Pass("signatures", True, "that no verdict was edited, and who signed each"),
            Pass("chain", True, "that no earlier verdict is missing or out of order"),
            Pass(
                "decisions",
                is_whole and all_derived,
                f"that the rules of its time give each decision{hindrance}",
            ),
            Pass("revocation", is_whole, f"that nobody wrote after losing authority{hindrance}"),
            Pass("files", is_whole, f"that a verdict accounts for every file{hindrance}"),
            Pass(
                "root",
                root is not None,
                "that the right key started the record, which needs --root FINGERPRINT",
            ),
            Pass(
                "history",
                against is not None,
                "that the latest verdicts were not removed, which needs --against REV",
            ),
            Pass("exercise", False, "that no policy is lacking, which no audit can tell"),
        ]

    def root(self) -> str | None:
        """The fingerprint of the key that started the record, if there is a well-formed one."""
        try:
            return fingerprint(self._ledger[self._first_ids[0]].key)
        except (ValueError, IndexError):
            return None

    def _named(self, verdict_id: str) -> str:
        """A verdict as its writer knows it: The `update` of nodes/a.md by nora."""
        verdict = self._ledger[verdict_id]
        files = f" of {some(verdict.paths, 1)}" if verdict.paths else ""
        return f"The `{verdict.operation}`{files} by {verdict.actor}"

    @functools.cached_property
    def _first_ids(self) -> list[str]:
        """The verdicts without a parent. A sound record has exactly one."""
        return [verdict_id for verdict_id in self._ids if not self._ledger[verdict_id].parents]

    def _check_signatures(self) -> None:
        source, damaged, found = self._record.source, self._ledger.damaged, self._found
        for path in source.listing(VERDICTS):
            if path in damaged:
                continue
            verdict_id = claimed_id(path)
            if verdict_id is None:
                found.gap(
                    "signatures", path, "This file is not named as a verdict is, and was skipped."
                )
                continue
            signed = Signed.read(source.read(path) or b"")
            if signer_of(signed.message, signed.signature, VERDICT) != signed.verdict.key:
                message = f"{self._named(verdict_id)} was not signed by the key that it names."
                found.violation("signatures", verdict_id, message)
        for path, why in damaged.items():
            found.violation("signatures", path, f"{why.capitalize()}.")

    def _check_chain(self) -> None:
        ledger, found = self._ledger, self._found
        for missing in sorted(set(ledger.missing) - set(map(claimed_id, ledger.damaged))):
            message = "This verdict's file is missing, and later verdicts name it as their parent."
            found.violation("chain", missing, message)
        for verdict_id in self._first_ids[1:]:
            message = "This verdict is from a second `govern init`. A graph can have only one."
            found.violation("chain", verdict_id, message)
        for verdict_id in self._ids:
            for fault in self._faults_against_parents(ledger[verdict_id]):
                found.violation("chain", verdict_id, f"{self._named(verdict_id)} {fault}")
        if not self._ids and read_charter(self._record.source.read(CHARTER_FILE)).principals:
            message = (
                f"{CHARTER_FILE} lists keys, so the graph was governed, but no verdict is left."
            )
            found.violation("chain", VERDICTS, message)

    def _faults_against_parents(self, verdict: Verdict) -> Iterator[str]:
        parents = [self._ledger[parent] for parent in verdict.parents if parent in self._ledger]
        if len(parents) < len(verdict.parents) or not self._first_ids:
            return  # the hole is reported already
        if verdict.height != max((parent.height + 1 for parent in parents), default=0):
            yield "has a `height` that is not one more than its parents' greatest."
        if verdict.graph != (self._first_ids[0] if parents else None):
            yield "was signed for another graph."
        if any(verdict.time < parent.time for parent in parents):
            yield "is dated earlier than a verdict that came before it."

    def _check_root(self, expected: str) -> None:
        actual = self.root()
        if actual != expected.split()[0]:
            message = (
                f"--root expects the key {expected}, but {actual or 'no key'} signed the first "
                "verdict. Either the fingerprint is wrong or the whole record was replaced."
            )
            self._found.violation("root", VERDICTS, message)

    def _check_history(self, against: str) -> None:
        """Checks that the verdicts of a revision are still there, and were heeded."""
        store, ledger = self._call.store, self._ledger
        tree = Tree.of_commit(store.root, store.moment(against).commit, [VERDICTS])
        earlier = {verdict_id for verdict_id in verdict_ids_in(tree) if verdict_id}
        reported = {*ledger.missing, *map(claimed_id, ledger.damaged)}
        kept = {verdict_id for verdict_id in earlier if verdict_id in ledger}
        for gone in sorted(earlier - kept - reported):
            message = f"This verdict is in {against}, and has been removed since."
            self._found.violation("history", gone, message)
        for verdict_id in sorted(self._bypassed_by_join(kept)):
            if ledger[verdict_id].allowed and META in ledger[verdict_id].partitions:
                message = (
                    f"{self._named(verdict_id)} changed the rules in {against}, but other "
                    "writes were then joined to the record under the older rules."
                )
                self._found.gap("history", verdict_id, message, uncovered=True)

    def _bypassed_by_join(self, earlier: set[str]) -> set[str]:
        """Those of a revision's verdicts that were not in the state on which a join was judged."""
        ledger = self._ledger
        parents = {parent for verdict_id in earlier for parent in ledger[verdict_id].parents}
        earlier_heads = earlier - parents
        if len(ledger.heads) != 1 or not earlier_heads:
            return set()
        line = list(self._first_parents(ledger.heads[0]))
        if earlier_heads.intersection(line):
            return set()
        on_line = [verdict_id for verdict_id in line if verdict_id in earlier]
        return earlier - self._ancestors(on_line[:1])

    def _check_decisions(self) -> bool:
        """Derives each verdict again, and says whether all of them could be."""
        all_derived, found = True, self._found
        for verdict_id, verdict in self._record.walk():
            derived = self._record.derive(verdict)
            mended = self._record.mended_fault(verdict, derived)
            if mended:
                found.gap(
                    "decisions", verdict_id, f"{self._named(verdict_id)}: {mended}", uncovered=True
                )
            elif isinstance(derived, str):
                all_derived = False
                message = f"{self._named(verdict_id)} cannot be checked: {derived}."
                found.gap("decisions", verdict_id, message, uncovered=verdict.allowed)
            else:
                self._compare(verdict_id, verdict, derived)
        return all_derived

    def _compare(self, verdict_id: str, recorded: Verdict, derived: Verdict) -> None:
        fault = discrepancy(recorded, derived)
        if fault:
            self._found.violation("decisions", verdict_id, f"{self._named(verdict_id)}: {fault}")
        elif self._may_be_backdated(recorded):
            message = (
                f"{self._named(verdict_id)} may be backdated. It passes only because the writer's "
                f"clock said {time_judged(recorded)}, when earlier verdicts said {recorded.time}."
            )
            self._found.gap("decisions", verdict_id, message, uncovered=True)
        else:
            amendments = self._unexplained_amendments(recorded)
            if amendments:
                message = f"{self._named(verdict_id)} rewrote the past with no reason: {amendments}"
                self._found.gap("decisions", verdict_id, message, uncovered=True)

    def _unexplained_amendments(self, verdict: Verdict) -> str:
        """What a `govern seal` did that needed `--amend`, if it gave no reason."""
        is_seal = verdict.allowed and verdict.operation == "seal" and len(verdict.parents) == 1
        if not is_seal or verdict.arguments.get("amend", "").strip():
            return ""
        violations = self._record.amendment_violations(verdict.change, {})
        return " ".join(f"{found.node}: [{found.rule}] {found.message}" for found in violations)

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
        witnesses: dict[str, set[str]] = {}
        for verdict_id in self._record.complete_ids:
            verdict = self._ledger[verdict_id]
            if verdict.allowed and len(verdict.chain) == 1 and time_judged(verdict) != verdict.time:
                witnesses.setdefault(verdict.time, set()).add(verdict.key)
        return witnesses

    def _check_revocations(self) -> None:
        """Finds writes that neither come before nor after the loss of their authority.

        A writer picks its own parents, so only what a revocation follows is surely older.
        """
        ledger, void = self._ledger, self._record.void()
        landed = [
            verdict_id
            for verdict_id in self._record.complete_ids
            if ledger[verdict_id].allowed and verdict_id not in void
        ]
        suspect = set()
        for amendment in set(ledger.changing(CHARTER_FILE)).intersection(landed):
            with contextlib.suppress(InvalidInput):  # then its own decision is at fault
                suspect |= self._undermined_beside(amendment, landed)
        for verdict_id in landed:
            if verdict_id in suspect:
                message = (
                    f"{self._named(verdict_id)} was made in a clone that had not seen its writer "
                    "lose that authority, so it may have come afterwards."
                )
                self._found.gap("revocation", verdict_id, message, uncovered=True)

    def _undermined_beside(self, amendment: str, landed: Collection[str]) -> set[str]:
        """The verdicts on other branches whose authority a change of the charter takes away."""
        undermined = {
            verdict_id
            for old, new in charter_changes(self._record, [self._ledger[amendment]])
            for verdict_id in landed
            if undermines(old, new, self._ledger[verdict_id])
        }
        if not undermined:
            return set()
        return undermined - self._ancestors([amendment]) - self._descendants(amendment)

    def _check_files(self) -> None:
        """Finds the files that differ from what is sealed, whichever head one goes by."""
        record, heads = self._record, self._ledger.heads
        if len(heads) > 1:
            message = (
                "Git merged the verdicts of two clones, and no verdict has checked the result. "
                "Run `knoten govern seal`."
            )
            self._found.gap("files", VERDICTS, message, uncovered=True)
        changes = []
        for head in heads:
            record.files.move_to(head)
            changes.append(unsealed(record, record.source))
        everywhere = set.intersection(*({file.path for file in change} for change in changes))
        for file in changes[0]:
            if file.path in everywhere:
                message = f"This file was {_what_happened(file)} without a verdict."
                self._found.gap("files", file.path, message, uncovered=True)

    def _check_exercise(self) -> None:
        """Finds the policies that no write has met."""
        verdicts = (self._ledger[verdict_id] for verdict_id in self._ids)
        met = {evaluation.policy for verdict in verdicts for evaluation in verdict.evaluations}
        with contextlib.suppress(InvalidInput):
            for policy in self._record.charter.policies:
                if policy.id not in met:
                    message = "This policy has not applied to any write yet, so it is untested."
                    self._found.gap("exercise", policy.id, message)

    def _set_aside_acknowledged(self) -> None:
        """Moves each gap that a sound acknowledgement names from `incomplete` to `acknowledged`."""
        found = self._found
        reasons: dict[str, str] = {}
        for verdict in self._sound_acknowledgements():
            reason = f"{verdict.actor}: {verdict.arguments.get('reason', '')}"
            reasons |= dict.fromkeys(verdict.acknowledged or (), reason)
            found.acknowledged += [AuditFinding("files", path, reason) for path in verdict.paths]
        found.acknowledged += [
            AuditFinding(gap.check, gap.subject, reasons[gap.subject])
            for gap in found.incomplete
            if gap.subject in reasons
        ]
        found.incomplete = [gap for gap in found.incomplete if gap.subject not in reasons]

    def _sound_acknowledgements(self) -> Iterator[Verdict]:
        at_fault = {violation.subject for violation in self._found.violations}
        at_fault |= {gap.subject for gap in self._found.incomplete if gap.uncovered}
        for verdict_id in self._record.complete_ids:
            verdict = self._ledger[verdict_id]
            if verdict.allowed and verdict.acknowledged is not None and verdict_id not in at_fault:
                yield verdict

    def _first_parents(self, verdict_id: str) -> Iterator[str]:
        """A verdict, its first parent, that one's first parent, and so on."""
        while verdict_id in self._ledger:
            yield verdict_id
            verdict_id = next(iter(self._ledger[verdict_id].parents), "")

    def _ancestors(self, ids: list[str]) -> set[str]:
        """These verdicts, and all that they follow."""
        ancestors = set(ids)
        for verdict_id in reversed(self._record.complete_ids):
            if verdict_id in ancestors:
                ancestors.update(self._ledger[verdict_id].parents)
        return ancestors

    def _descendants(self, first: str) -> set[str]:
        """This verdict, and all that follow it."""
        descendants = {first}
        for verdict_id in self._record.complete_ids:
            if not descendants.isdisjoint(self._ledger[verdict_id].parents):
                descendants.add(verdict_id)
        return descendants


def _what_happened(file: FileChange) -> str:
    if file.before is None:
        return "added"
    return "removed" if file.after is None else "changed"
