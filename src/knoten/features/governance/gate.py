"""The gate of a governed graph: it decides on a write, and signs the verdict."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from knoten.engine.call import Answer, Call
from knoten.engine.draft import Written
from knoten.errors import KnotenError
from knoten.features.governance.deciding.clocks import CLOCK, time_judged
from knoten.features.governance.deciding.decision import Policies, decide
from knoten.features.governance.deciding.facts import Facts
from knoten.features.governance.deciding.former import reason_it_may_miss
from knoten.features.governance.deciding.ownership import is_attachment
from knoten.features.governance.deciding.policy import AUTHORITY, JOIN, UNSEALED
from knoten.features.governance.record import Record
from knoten.features.governance.sealed import work_ledger
from knoten.features.governance.verdict import Evaluation, FileChange, Signed, Verdict, seal_of
from knoten.features.signing.keys import VERDICT, KeyPath, Signer, fingerprint
from knoten.model import names
from knoten.model.change import Change, Edit, without_carriage_returns
from knoten.model.config import CONFIG_FILE
from knoten.model.partitions import ROOT, partition_of
from knoten.model.times import time_text
from knoten.model.violation import Refused, Violation
from knoten.text.files import SIZE_LIMIT
from knoten.text.markdown import one_line

Contents = dict[str, bytes]

_LONGEST_ARGUMENT = 1000


class Gate:
    def __init__(
        self, call: Call, record: Record | None = None, key: KeyPath | None = None
    ) -> None:
        self.call = call
        self.signer = Signer(key or call.workspace.key)
        self.record = record or Record.required(call.store)
        self._facts: Facts = call.workspace.kept(Facts)

    def now(self, heads: Sequence[str]) -> str:
        """By the writer's clock, and not before what it follows, unless that is far ahead."""
        return self.record.time_after(heads, time_text(self.call.workspace.clock()))

    def signer_name(self) -> str:
        """As a verdict would give it."""
        key = fingerprint(self.signer.key)
        return self.record.authority(self.now(self.record.ledger.heads)).name(key) or key

    def decide(
        self,
        change: list[FileChange],
        contents: Contents,
        heads: Sequence[str] | None = None,
        **deed: Any,
    ) -> Verdict:
        """`deed` holds further fields of the verdict."""
        heads, ledger = self.record.head() if heads is None else heads, self.record.ledger
        if heads:
            self.record.files.move_to(heads[0])
        now, arguments = self.now(heads), _told(self.call.arguments)
        time = max([now, *(ledger[key].time for key in heads)])
        if now != time:
            arguments[CLOCK] = now
        attempt = Verdict(
            graph=(ledger[heads[0]].graph or heads[0]) if heads else None,
            parents=[*heads],
            height=max((ledger[key].height + 1 for key in heads), default=0),
            time=time,
            key=self.signer.key,
            operation=self.call.name,
            arguments=arguments,
            change=change,
            **deed,
        )
        try:
            verdict = decide(attempt, contents, self.record, self._facts)
        except KnotenError as error:  # a policy that cannot be evaluated lets nothing pass
            if not heads:
                raise
            attempt.refusal = error.with_hint()
            verdict = decide(attempt, contents, self.record, self._facts, Policies())
        if not verdict.allowed and verdict.refusal is None:
            verdict.refusal = reason_it_may_miss(verdict, self.record.charter)
        if verdict.is_join and not verdict.allowed:
            # The refusal stays in this clone, which may not have the other heads yet.
            here = work_ledger(self.call.store)
            own = [key for key in heads if key in here] or [*heads]
            verdict.joining, verdict.parents = verdict.parents, own[-1:]
            verdict.height = ledger[verdict.parents[0]].height + 1
        return verdict

    def file(self, verdict: Verdict, contents: Contents) -> tuple[str, Edit]:
        """Its id, and its signed file."""
        if not verdict.allowed and not self.record.charter.keeps_refused:
            verdict, contents = _without_text(verdict), {}
        # Whoever rules on a request must see all of it, and `retry` must have it.
        kept = (c for c in verdict.change if verdict.request or not is_attachment(c.path))
        own = {each.after for each in kept if not each.carried}
        signed = Signed.of(verdict, {seal: data for seal, data in contents.items() if seal in own})
        signed = signed._replace(signature=self.signer.sign(signed.message, VERDICT))
        return signed.id, Edit(signed.path, None, signed.to_bytes())

    def settle(self, verdict: Verdict, contents: Contents, edits: Collection[Edit] = ()) -> str:
        """Land the edits with their verdict, or else the verdict alone, and raise."""
        call, (key, file) = self.call, self.file(verdict, contents)
        if not verdict.allowed:
            call.change, call.left_by_failure = None, [file]
            raise refusal(verdict, key)
        call.change = Change(
            [*edits, file], call.name, call.arguments, verdict.actor, call.workspace.clock()
        )
        return key

    def submit(self, edits: Collection[Edit] = (), **deed: Any) -> tuple[str, Verdict]:
        change, contents = as_change(edits)
        verdict = self.decide(change, contents, **deed)
        return self.settle(verdict, contents, edits), verdict


def governed(call: Call, perform: Callable[[], Answer]) -> Answer:
    """Whatever becomes of the operation, unless it is a dry run, a verdict says so."""
    gate, dry_run = Gate(call), bool(call.arguments.get("dry_run"))
    gate.record.head()
    try:
        answer = perform()
    except KnotenError as error:
        call.change, call.left_by_failure = None, []
        if not dry_run:
            _record_failure(gate, error)
        raise
    edits = [
        edit for edit in (call.change.edits if call.change else ()) if edit.before != edit.after
    ]
    if not edits:
        return answer
    key = None
    if dry_run:
        verdict = gate.decide(*as_change(edits))
        verdict.request = None
        if call.arguments.get("rehearsal"):  # a command has yet to run, and give its results
            verdict.evaluations = [
                e for e in verdict.evaluations if e.policy in (AUTHORITY, UNSEALED)
            ]
        if any(each.blocks for each in verdict.evaluations):
            raise refusal(verdict, None)
    else:
        key, verdict = gate.submit(edits)
    if isinstance(answer, Written):
        answer.verdict_id = key
    notes = answer.notes if isinstance(answer, Written) else call.notes
    notes += remarks(verdict)
    return answer


def _record_failure(gate: Gate, error: KnotenError) -> None:
    change, contents = as_change(error.drafted)
    verdict = gate.decide(change, contents, refusal=str(error))
    error.verdict_id, file = gate.file(verdict, contents)
    gate.call.left_by_failure = [file]
    if isinstance(error, Refused) and error.violations:
        said = {(found.rule, found.node) for found in error.violations}
        error.add([f for f in _violations(verdict) if (f.rule, f.node) not in said])


def as_change(edits: Collection[Edit]) -> tuple[list[FileChange], Contents]:
    change = [FileChange(edit.path, seal_of(edit.before), seal_of(edit.after)) for edit in edits]
    return change, contents_of(change, {edit.path: edit.after for edit in edits}.get)


def contents_of(change: list[FileChange], read: Callable[[str], bytes | None]) -> Contents:
    found = ((each, read(each.path) or b"") for each in change)
    kept = ((c, data) for c, data in found if len(data) <= SIZE_LIMIT or not is_attachment(c.path))
    return {each.after: without_carriage_returns(data) for each, data in kept if each.after}


def remarks(verdict: Verdict) -> list[str]:
    told = (each for each in verdict.evaluations if each.response in ("warned", "approved"))
    notes = [f"{each.target}: [{each.policy}] {each.message}" for each in told]
    if (now := time_judged(verdict)) != verdict.time:
        notes.append(
            f"The record is dated {verdict.time}, far ahead of this clock, so this write was "
            f"judged as of {now}. One of the two clocks is wrong."
        )
    return notes


def refusal(verdict: Verdict, key: str | None) -> Refused:
    hint = "Nothing was written" + (f", but for the verdict {key[:12]}." if key else ".")
    hint = "\n".join([hint, *_advice(verdict)])
    request = verdict.request
    reasons = _violations(verdict)
    if reasons:
        written = (names.node_id(c.path) for c in verdict.change if names.is_node_path(c.path))
        error = Refused.because(next(written, reasons[0].node), reasons, hint)
    else:
        error = Refused("", verdict.refusal or "", hint=hint)
    error.verdict_id, error.approval_request = key, request.id if request else None
    return error


def _advice(verdict: Verdict) -> Iterator[str]:
    blocked = {each.policy for each in verdict.evaluations if each.blocks}
    new = [c.path for c in verdict.change if c.before is None and names.is_node_path(c.path)]
    if request := verdict.request:
        yield f"After `knoten govern approve {request.id}` by someone else, try the same again"
        yield f"before {request.until}, or run `knoten govern retry {request.id}`."
    elif AUTHORITY in blocked and verdict.operation != "seal" and verdict.chain:
        if ROOT in map(partition_of, new):
            yield f"'{ROOT}' is the top of nodes/. " + (
                "In the overlay, move the files into nodes/PARTITION/."
                if verdict.operation == "promote"
                else "Give --partition NAME, or set KNOTEN_PARTITION."
            )
        if new and any(each.path == CONFIG_FILE for each in verdict.change):
            yield f"It would add a type or a metric to {CONFIG_FILE}, so a holder of meta must."
            yield "Ask them to declare it there, or to run the same command once."
        if verdict.operation == "rename":
            yield "A rename rewrites every node that links to it, in whichever partition."
    elif verdict.operation == "new":
        yield "No scaffold passes here. File it whole with `knoten commit`, or by hand and seal it."


def _violations(verdict: Verdict) -> list[Violation]:
    def shown(each: Evaluation) -> str:
        return each.target[:12] if each.policy == JOIN else each.target

    return [Violation(shown(e), e.policy, e.message or "") for e in verdict.evaluations if e.blocks]


def _told(arguments: Mapping[str, object]) -> dict[str, str]:
    """For a reader. It is the change that counts."""
    told = {}
    for name, value in arguments.items():
        with contextlib.suppress(TypeError, ValueError):
            if name != CLOCK and value not in (None, False, (), [], {}):
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                told[name] = one_line(text, _LONGEST_ARGUMENT)
    return told


def _without_text(verdict: Verdict) -> Verdict:
    evaluations = [replace(each, message=None) for each in verdict.evaluations]
    clock = {name: text for name, text in verdict.arguments.items() if name == CLOCK}
    return replace(
        verdict, arguments=clock, evaluations=evaluations, refusal=verdict.refusal and ""
    )
