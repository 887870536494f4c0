"""Exporting each decision in a form that can be judged without the graph."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from knoten.console.command import Command, Flag
from knoten.console.invocation import Invocation
from knoten.console.prose import counted
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput, storage_errors
from knoten.features.governance.auditing.evidence import Json, Judged, judge_evidence, trace_of
from knoten.features.governance.auditing.retrace import Retrace
from knoten.features.governance.commands.findings_prose import MESSAGE_WIDTH, ROWS_SHOWN, shortened
from knoten.features.governance.deciding.authority import Authority
from knoten.features.governance.deciding.charter import Charter, read_charter
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.deciding.policy import AUTHORITY, RULES, SHAPES
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Signed, claimed_id
from knoten.features.signing.keys import fingerprint
from knoten.model.config import CHARTER_FILE, CONFIG_FILE
from knoten.model.names import VERDICTS
from knoten.model.plain import plain
from knoten.text.markdown import one_line
from knoten.text.values import as_text, lookup

_SIGNATURE_FAULTS = {
    False: "Its signature does not match it, so it was changed after it was signed.",
    None: "It has no signature, or no signed text, to verify.",
}


@dataclass
class Evidence(Result):
    decisions: list[Json]
    """Each has a `trace`, its signed `verdict`, and the `policy` of its time."""
    judged: list[Judged]
    """In the same order."""


@operation("evidence")
def evidence(call: Call, ids: Words = (), *, decisions: Sequence[Json] | None = None) -> Evidence:
    """Export the record of every decision, or of these verdicts, and judge whether each is enough.

    With `decisions` it judges those instead, from their content alone.
    """
    return _judged(_export(call, ids) if decisions is None else decisions)


def _judged(decisions: Sequence[Json]) -> Evidence:
    return Evidence(list(decisions), [judge_evidence(decision) for decision in decisions])


def _export(call: Call, prefixes: Words) -> list[Json]:
    today = Record.required(call.store)
    ids = [today.find(prefix) for prefix in several(prefixes)] or today.ledger.ids()
    wanted, decisions = set(ids), {}
    with contextlib.ExitStack() as cleanup:
        record = Retrace(call, cleanup)
        paths = {claimed_id(path): path for path in record.source.listing(VERDICTS)}
        for verdict_id, _ in record.walk():
            if verdict_id in wanted:
                signed = Signed.read(record.source.read(paths[verdict_id]) or b"")
                decisions[verdict_id] = _decision(signed, record, today.charter)
    return [decisions[verdict_id] for verdict_id in ids]


def _decision(signed: Signed, record: Record, today: Charter) -> Json:
    """One decision as it is exported. `record` must stand where its verdict was judged."""
    verdict = signed.verdict
    rules = _rules(signed, record, today)
    return {
        "trace": trace_of(plain(verdict)),
        "verdict": {
            "hash": signed.id,
            "writer": verdict.actor,
            "chain": verdict.chain,
            "policies": [rule["id"] for rule in rules],
            "outcome": verdict.outcome,
            "verifier": verdict.key,
            "signature": signed.signature,
            "signed": signed.message.decode(),
        },
        "policy": {
            "as_of": verdict.time,
            "rules": rules,
            "grants": _grants(signed, record),
        },
    }


def _grants(signed: Signed, record: Record) -> list[str]:
    """The partitions that the writer held. The first verdict goes by the grants that it makes."""
    verdict = signed.verdict
    authority = record.authority(time_judged(verdict))
    if not verdict.parents:
        authority = Authority(read_charter(_file(CHARTER_FILE, signed, record)), [], verdict.time)
    chain = authority.chain_for(fingerprint(verdict.key), verdict.partitions)
    return sorted(chain.partitions) if chain else []


def _rules(signed: Signed, record: Record, today: Charter) -> list[Json]:
    """The policies and shapes that a write met, or else the file that it was decided by."""
    evaluations, then = signed.verdict.evaluations, record.charter
    met = {evaluation.policy for evaluation in evaluations}
    text_today = {policy.id: policy.text for policy in today.policies}
    rules: list[Json] = [
        {
            "id": policy.id,
            "targets": policy.targets,
            "claim": policy.text,
            "claim_now": text_today.get(policy.id),
        }
        for policy in then.policies
        if policy.id in met
    ]

    def quoted(name: str, path: str | None) -> Json:
        text = _file(path or "", signed, record).decode(errors="replace")
        return {"id": name, "claim": text or f"# {path} is empty"}

    if SHAPES in met:
        rules.append(quoted(SHAPES, then.shapes))
    if any(found.policy == AUTHORITY and found.blocks for found in evaluations):
        rules.append(quoted(AUTHORITY, CHARTER_FILE))
    return rules or [quoted(RULES, CONFIG_FILE)]


def _file(path: str, signed: Signed, record: Record) -> bytes:
    """A file as it was when a verdict was decided. The first verdict brings its own."""
    if signed.verdict.parents:
        return record.files.read(path) or b""
    seals = {file.path: file.after for file in signed.verdict.change}
    return signed.contents.get(seals.get(path) or "", b"")


def _prose(result: Evidence) -> Iterator[str]:
    pairs = enumerate(zip(result.decisions, result.judged, strict=True), 1)
    faulty = [
        (number, decision, judged)
        for number, (decision, judged) in pairs
        if judged.lacking or not judged.signature_holds
    ]
    for number, decision, judged in faulty[:ROWS_SHOWN]:
        mark = "✗" if judged.signature_holds is False else "?"
        yield f"{mark} Record {number}{_described(decision)}"
        if judged.lacking:
            yield f"    It lacks {'; '.join(judged.lacking)}."
        if not judged.signature_holds:
            yield f"    {_SIGNATURE_FAULTS[judged.signature_holds]}"
    if len(faulty) > ROWS_SHOWN:
        yield f"… and {len(faulty) - ROWS_SHOWN} more; --json lists them"
    yield from _summary(result.judged)


def _described(decision: Json) -> str:
    """The verdict's id, its command and its writer, as far as the record has them."""
    verdict_id = shortened(as_text(lookup(decision, ("verdict", "hash"))))
    tool, writer = (as_text(lookup(decision, ("trace", key))) for key in ("tool", "executor"))
    parts = [verdict_id and f"verdict {verdict_id}", tool, writer and f"by {writer}"]
    words = one_line(" ".join(filter(None, parts)), MESSAGE_WIDTH)
    return words and f": {words}"


def _summary(judged: list[Judged]) -> Iterator[str]:
    if not judged:
        yield "? There is no record to judge."
        return
    sufficient = sum(record.sufficient for record in judged)
    signed = sum(bool(record.signature_holds) for record in judged)
    total = counted(len(judged), "record")
    mark = "✓" if sufficient == len(judged) else "?"
    yield f"{mark} Enough to reconstruct the decision: {sufficient} of {total}"
    mark = "✓" if signed == len(judged) else "?"
    if any(record.signature_holds is False for record in judged):
        mark = "✗"
    yield f"{mark} Signature verified: {signed} of {total}"


def _run(invocation: Invocation, ids: Words, read: str | None) -> None:
    """With `--read` it needs no graph, so the operation is not run."""
    if read is None:
        result = evidence.run(invocation.workspace, ids)
    else:
        result = _judged(_read_decisions(read))
    invocation.report(result, _prose)


def _read_decisions(path: str) -> list[Json]:
    try:
        with storage_errors():
            exported = json.loads(Path(path).read_bytes())
        return [{**decision} for decision in exported["decisions"]]  # raises for what is no object
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InvalidInput("this is not what `govern evidence --json` prints", path=path) from None


COMMAND = Command(
    evidence,
    help="Export each decision's record with --json, and say what an outside reader would lack.",
    flags={
        "read": Flag("Judge what --json once printed, without its graph.", "FILE", kind=os.PathLike)
    },
    omit=["decisions"],
    run=_run,
)
