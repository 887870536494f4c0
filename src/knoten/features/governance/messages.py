"""What a writer is told about a verdict: the error if it denies, and notes if it allows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from knoten.engine.call import Call
from knoten.engine.draft import Written
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.deciding.policy import AUTHORITY, JOIN
from knoten.features.governance.verdict import Verdict
from knoten.model import names
from knoten.model.config import CONFIG_FILE
from knoten.model.partitions import ROOT, partition_of
from knoten.model.violation import Refused, Violation


def remarks(verdict: Verdict) -> list[str]:
    """Notes on an allowed write: warnings, approvals that it spent, and a clock that is off."""
    notes = [
        evaluation.summary
        for evaluation in verdict.evaluations
        if evaluation.response in ("warned", "approved")
    ]
    now = time_judged(verdict)
    if now != verdict.time:
        notes.append(
            f"The record is dated {verdict.time}, far ahead of this clock, so this write was "
            f"judged as of {now}. One of the two clocks is wrong."
        )
    return notes


def add_notes(call: Call, answer: object, notes: Iterable[str]) -> None:
    """Adds notes to the answer, or to the call if the answer has no place for them."""
    if isinstance(answer, Written):
        answer.notes.extend(notes)
    else:
        call.notes.extend(notes)


def refusal_error(verdict: Verdict, verdict_id: str | None) -> Refused:
    """The error for a denied write. `verdict_id` is None if the verdict is not written."""
    outcome = "Nothing was written."
    if verdict_id:
        outcome = f"Nothing was written, but for the verdict {verdict_id[:12]}."
    hint = "\n".join([outcome, *_advice(verdict)])
    reasons = violations(verdict)
    if reasons:
        written = (names.node_id(path) for path in verdict.paths if names.is_node_path(path))
        error = Refused.because(next(written, reasons[0].node), reasons, hint)
    else:
        error = Refused("", verdict.refusal or "", hint=hint)
    error.verdict_id = verdict_id
    error.approval_request = verdict.request.id if verdict.request else None
    return error


def violations(verdict: Verdict) -> list[Violation]:
    """The evaluations that block a write, in the form that errors carry."""
    found = []
    for evaluation in verdict.blocking:
        is_about_verdict = evaluation.policy == JOIN
        target = evaluation.target[:12] if is_about_verdict else evaluation.target
        found.append(Violation(target, evaluation.policy, evaluation.message or ""))
    return found


def _advice(verdict: Verdict) -> Iterator[str]:
    """What the writer can do next."""
    request = verdict.request
    lacks_authority = any(evaluation.policy == AUTHORITY for evaluation in verdict.blocking)
    if request:
        yield f"After `knoten govern approve {request.id}` by someone else, try the same again"
        yield f"before {request.until}, or run `knoten govern retry {request.id}`."
    elif lacks_authority and verdict.operation != "seal" and verdict.chain:
        yield from _advice_on_partitions(verdict)
    elif verdict.operation == "new":
        yield "No scaffold passes here. File it whole with `knoten commit`, or by hand and seal it."


def _advice_on_partitions(verdict: Verdict) -> Iterator[str]:
    """Why a write needs a partition that its writer may not have thought of."""
    new_nodes = [
        file.path
        for file in verdict.change
        if file.before is None and names.is_node_path(file.path)
    ]
    if ROOT in map(partition_of, new_nodes):
        remedy = "Give --partition NAME, or set KNOTEN_PARTITION."
        if verdict.operation == "promote":
            remedy = "In the overlay, move the files into nodes/PARTITION/."
        yield f"'{ROOT}' is the top of nodes/. {remedy}"
    if new_nodes and CONFIG_FILE in verdict.paths:
        yield f"It would add a type or a metric to {CONFIG_FILE}, so a holder of meta must."
        yield "Ask them to declare it there, or to run the same command once."
    if verdict.operation == "rename":
        yield "A rename rewrites every node that links to it, in whichever partition."
