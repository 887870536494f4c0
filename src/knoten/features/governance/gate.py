"""The gate that every governed write passes: it has the write decided on, and signs the verdict."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from knoten.engine.call import Answer, Call
from knoten.engine.draft import Written
from knoten.errors import KnotenError
from knoten.features.governance.deciding.authority import Authority
from knoten.features.governance.deciding.clocks import CLOCK
from knoten.features.governance.deciding.decision import Policies, decide
from knoten.features.governance.deciding.facts import Facts
from knoten.features.governance.deciding.first_release import reason_for_first_release
from knoten.features.governance.deciding.ownership import is_attachment
from knoten.features.governance.deciding.policy import AUTHORITY, UNSEALED
from knoten.features.governance.messages import add_notes, refusal_error, remarks, violations
from knoten.features.governance.record import Record
from knoten.features.governance.sealed import work_ledger
from knoten.features.governance.verdict import FileChange, Signed, Verdict, seal_of
from knoten.features.signing.keys import VERDICT, KeyPath, Signer, fingerprint
from knoten.model.change import Change, Edit, without_carriage_returns
from knoten.model.times import time_text
from knoten.model.violation import Refused
from knoten.text.files import SIZE_LIMIT
from knoten.text.markdown import one_line

Contents = dict[str, bytes]
"""The files that a change writes, by their seals."""

_LONGEST_ARGUMENT = 1000


class Gate:
    """Makes the verdicts of one call, with its writer's key.

    `submit` does it all for a list of edits. Its steps are `decide` and `land`.
    """

    def __init__(
        self, call: Call, record: Record | None = None, key: KeyPath | None = None
    ) -> None:
        self.call = call
        self.signer = Signer(key or call.workspace.key)
        self.record = record or Record.required(call.store)
        self._facts: Facts = call.workspace.kept(Facts)

    def now(self, heads: Sequence[str]) -> str:
        """The time of a write that follows `heads`: by the writer's clock, but not before theirs.

        Heads that are far ahead of the clock do not count.
        """
        return self.record.time_after(heads, time_text(self.call.workspace.clock()))

    def signer_name(self) -> str:
        """The writer's name, as a verdict would give it."""
        key = fingerprint(self.signer.key)
        return self.record.authority(self.now(self.record.ledger.heads)).name(key) or key

    def authority(self) -> Authority:
        """Who may write where, as of the next write."""
        return self.record.authority(self.now(self.record.joined_heads()))

    def decide(
        self,
        change: list[FileChange],
        contents: Contents,
        heads: Sequence[str] | None = None,
        **fields: Any,
    ) -> Verdict:
        """The verdict on a change, not yet signed. `fields` are further ones of the verdict."""
        if heads is None:
            heads = self.record.joined_heads()
        if heads:
            self.record.files.move_to(heads[0])
        attempt = self._attempt(change, heads, fields)
        try:
            verdict = decide(attempt, contents, self.record, self._facts)
        except KnotenError as error:  # a policy that cannot be evaluated lets nothing pass
            if not heads:
                raise
            attempt.refusal = error.with_hint()
            verdict = decide(attempt, contents, self.record, self._facts, Policies())
        if not verdict.allowed and verdict.refusal is None:
            verdict.refusal = reason_for_first_release(verdict, self.record.charter)
        if not verdict.allowed and verdict.is_join:
            self._keep_heads_apart(verdict)
        return verdict

    def _attempt(
        self, change: list[FileChange], heads: Sequence[str], fields: Mapping[str, Any]
    ) -> Verdict:
        """The part of a verdict that says what is attempted, by whom, and after what."""
        parents = [self.record.verdict(head) for head in heads]
        now, arguments = self.now(heads), _stored_arguments(self.call.arguments)
        time = max([now, *(parent.time for parent in parents)])
        if now != time:
            arguments[CLOCK] = now
        return Verdict(
            graph=(parents[0].graph or heads[0]) if heads else None,
            parents=list(heads),
            height=max((parent.height + 1 for parent in parents), default=0),
            time=time,
            key=self.signer.key,
            operation=self.call.name,
            arguments=arguments,
            change=change,
            **fields,
        )

    def _keep_heads_apart(self, refused_join: Verdict) -> None:
        """Gives a refused join one parent. It stays in this clone, which may lack the others."""
        heads, here = refused_join.parents, work_ledger(self.call.store)
        parent = ([head for head in heads if head in here] or heads)[-1]
        refused_join.joining, refused_join.parents = heads, [parent]
        refused_join.height = self.record.verdict(parent).height + 1

    def sign(self, verdict: Verdict, contents: Contents) -> tuple[str, Edit]:
        """Signs a verdict, and gives its id and the edit that makes its file."""
        if not verdict.allowed and not self.record.charter.keeps_refused:
            verdict, contents = _without_text(verdict), {}
        signed = Signed.of(verdict, _contents_to_keep(verdict, contents))
        signed = signed._replace(signature=self.signer.sign(signed.message, VERDICT))
        return signed.id, Edit(signed.path, None, signed.to_bytes())

    def land(self, verdict: Verdict, contents: Contents, edits: Collection[Edit] = ()) -> str:
        """Has the call write the edits with their signed verdict, and gives the verdict's id.

        For a denied write it has the call write the verdict alone, and raises `Refused`.
        """
        call = self.call
        verdict_id, file = self.sign(verdict, contents)
        if not verdict.allowed:
            call.change, call.left_by_failure = None, [file]
            raise refusal_error(verdict, verdict_id)
        call.change = Change(
            [*edits, file], call.name, call.arguments, verdict.actor, call.workspace.clock()
        )
        return verdict_id

    def submit(self, edits: Collection[Edit] = (), **fields: Any) -> tuple[str, Verdict]:
        """Decides on edits and lands them. It gives the verdict with its id, or raises."""
        change, contents = as_change(edits)
        verdict = self.decide(change, contents, **fields)
        return self.land(verdict, contents, edits), verdict


def perform_governed(call: Call, perform: Callable[[], Answer]) -> Answer:
    """Runs an operation, and submits its change to the gate.

    A verdict says what became of it, even if the operation itself fails. A dry run leaves none.
    """
    gate, dry_run = Gate(call), bool(call.arguments.get("dry_run"))
    gate.record.joined_heads()
    try:
        answer = perform()
    except KnotenError as error:
        call.change, call.left_by_failure = None, []
        if not dry_run:
            _sign_failure(gate, error)
        raise
    edits = pending_edits(call)
    if not edits:
        return answer
    if dry_run:
        verdict_id, verdict = None, _decide_dry_run(gate, edits)
    else:
        verdict_id, verdict = gate.submit(edits)
    if isinstance(answer, Written):
        answer.verdict_id = verdict_id
    add_notes(call, answer, remarks(verdict))
    return answer


def _decide_dry_run(gate: Gate, edits: Collection[Edit]) -> Verdict:
    """Raises if the write would be denied. It leaves no request for approval."""
    verdict = gate.decide(*as_change(edits))
    verdict.request = None
    if gate.call.arguments.get("rehearsal"):  # a command has yet to run, and give its results
        verdict.evaluations = [
            found for found in verdict.evaluations if found.policy in (AUTHORITY, UNSEALED)
        ]
    if verdict.blocking:
        raise refusal_error(verdict, None)
    return verdict


def _sign_failure(gate: Gate, error: KnotenError) -> None:
    """Leaves a verdict for an operation that gave up, and adds what else it would have met."""
    change, contents = as_change(error.drafted)
    verdict = gate.decide(change, contents, refusal=str(error))
    error.verdict_id, file = gate.sign(verdict, contents)
    gate.call.left_by_failure = [file]
    if isinstance(error, Refused) and error.violations:
        known = {(found.rule, found.node) for found in error.violations}
        error.add([found for found in violations(verdict) if (found.rule, found.node) not in known])


def pending_edits(call: Call) -> list[Edit]:
    """The edits that an operation has left to be written, without those that change nothing."""
    if not call.change:
        return []
    return [edit for edit in call.change.edits if edit.before != edit.after]


def as_change(edits: Collection[Edit]) -> tuple[list[FileChange], Contents]:
    """Edits as a verdict holds them: the seals of each file, and the new contents."""
    change = [FileChange(edit.path, seal_of(edit.before), seal_of(edit.after)) for edit in edits]
    return change, contents_of(change, {edit.path: edit.after for edit in edits}.get)


def contents_of(change: list[FileChange], read: Callable[[str], bytes | None]) -> Contents:
    """Reads the files that a change writes, but for attachments that are too large to keep."""
    contents = {}
    for file in change:
        data = read(file.path) or b""
        is_too_large = is_attachment(file.path) and len(data) > SIZE_LIMIT
        if file.after and not is_too_large:
            contents[file.after] = without_carriage_returns(data)
    return contents


def _contents_to_keep(verdict: Verdict, contents: Contents) -> Contents:
    """The contents that go into a verdict's file.

    Attachments do only with a request: whoever rules must see all of it, and `retry` must have it.
    """
    kept = {
        file.after
        for file in verdict.change
        if not file.carried and (verdict.request or not is_attachment(file.path))
    }
    return {seal: data for seal, data in contents.items() if seal in kept}


def _stored_arguments(arguments: Mapping[str, object]) -> dict[str, str]:
    """A call's arguments as short texts. They are for a reader: it is the change that counts."""
    stored = {}
    for name, value in arguments.items():
        with contextlib.suppress(TypeError, ValueError):
            if name != CLOCK and value not in (None, False, (), [], {}):
                text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                stored[name] = one_line(text, _LONGEST_ARGUMENT)
    return stored


def _without_text(verdict: Verdict) -> Verdict:
    """A denied verdict with none of what the writer wrote, for `keep_refused: hash`."""
    evaluations = [replace(evaluation, message=None) for evaluation in verdict.evaluations]
    clock = {name: text for name, text in verdict.arguments.items() if name == CLOCK}
    refusal = None if verdict.refusal is None else ""
    return replace(verdict, arguments=clock, evaluations=evaluations, refusal=refusal)
