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
from knoten.console.prose import counted, table
from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.errors import InvalidInput, storage_errors
from knoten.features.governance.auditing.evidence import Json, Judged, judge_evidence
from knoten.features.governance.auditing.retrace import Retrace
from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.policy import RULES, SHAPES
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Evaluation, Signed, Verdict, claimed_id
from knoten.features.signing.keys import fingerprint
from knoten.model.config import CONFIG_FILE
from knoten.model.names import VERDICTS
from knoten.model.plain import plain

_ROWS_SHOWN = 50
_LETTERS = {"complete": "C", "partial": "P", "opaque": "O", "conflicting": "X"}
_SIGNATURES = {True: "holds", False: "FAILS", None: "none"}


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
    chain = record.authority(verdict.time).chain_for(fingerprint(verdict.key), verdict.partitions)
    rules = _rules(verdict, record, today)
    evaluations = [_evaluation(evaluation) for evaluation in verdict.evaluations]
    return {
        "trace": {
            "executor": verdict.actor,
            "chain": verdict.chain,
            "tool": verdict.operation,
            "target": verdict.paths,
            "graph": verdict.partitions,
            "instant": verdict.time,
            "result": verdict.outcome,
            "evaluations": evaluations,
        },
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
            "grants": sorted(chain.partitions) if chain else [],
        },
    }


def _evaluation(evaluation: Evaluation) -> Json:
    fields = plain(evaluation)
    policy = fields.pop("policy")
    return {"id": policy, **fields}


def _rules(verdict: Verdict, record: Record, today: Charter) -> list[Json]:
    """The policies and shapes that a write met, or where it met none, the graph's own rules."""
    met, then = {evaluation.policy for evaluation in verdict.evaluations}, record.charter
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
    if SHAPES in met:
        rules.append(_file_as_rule(record, SHAPES, then.shapes))
    return rules or [_file_as_rule(record, RULES, CONFIG_FILE)]


def _file_as_rule(record: Record, name: str, path: str | None) -> Json:
    data = record.files.read(path or "") or b""
    return {"id": name, "claim": data.decode(errors="replace")}


def _prose(result: Evidence) -> Iterator[str]:
    rows = [_row(number, judged) for number, judged in enumerate(result.judged, 1)]
    yield from table([["decision", "1 2 3 4 5 6 7 8", "signature"], *rows[-_ROWS_SHOWN:]])
    if result.judged:
        properties = result.judged[0].properties
        yield ", ".join(f"{number} {name}" for number, name in enumerate(properties, 1))
        yield ", ".join(f"{letter} {grade}" for grade, letter in _LETTERS.items())
    sufficient = sum(judged.sufficient for judged in result.judged)
    by_checklist = sum(judged.checklist for judged in result.judged)
    by_presence = sum(judged.presence for judged in result.judged)
    yield f"{sufficient} of {counted(len(rows), 'record')} are sufficient."
    yield f"A checklist of containers passes {by_checklist}, and mere presence {by_presence}."


def _row(number: int, judged: Judged) -> list[str]:
    letters = " ".join(_LETTERS[grade] for grade in judged.properties.values())
    return [str(number), letters, _SIGNATURES[judged.signature_holds]]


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
    help="Export each decision's record with --json, and say whether it is enough to go by.",
    flags={
        "read": Flag("Judge what --json once printed, without its graph.", "FILE", kind=os.PathLike)
    },
    omit=["decisions"],
    run=_run,
)
