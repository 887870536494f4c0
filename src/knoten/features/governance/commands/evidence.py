"""Each decision's record, in a form that can be judged without the graph."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass

from knoten.engine.arguments import Words, several
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.evidence import Json, Judged, judge_evidence
from knoten.features.governance.deciding.policy import RULES, SHAPES
from knoten.features.governance.record import Record
from knoten.features.governance.retrace import Retrace
from knoten.features.governance.verdict import Signed, Verdict, claimed_id
from knoten.features.signing.keys import fingerprint
from knoten.model.config import CONFIG_FILE
from knoten.model.names import VERDICTS
from knoten.model.plain import plain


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
    if decisions is None:
        today = Record.required(call.store)
        wanted = [today.find(key) for key in several(ids)] or today.ledger.ids()
        with contextlib.ExitStack() as cleanup:
            record, chosen = Retrace(call, cleanup), set(wanted)
            paths = {claimed_id(path): path for path in record.source.listing(VERDICTS)}
            found = {
                key: _decision(
                    Signed.read(record.source.read(paths[key]) or b""), record, today.charter
                )
                for key, _ in record.walk()
                if key in chosen
            }
        decisions = [found[key] for key in wanted]
    return Evidence([*decisions], [judge_evidence(each) for each in decisions])


def _decision(signed: Signed, record: Record, today: Charter) -> Json:
    verdict = signed.verdict
    chain = record.authority(verdict.time).chain_for(fingerprint(verdict.key), verdict.partitions)
    rules = _rules(verdict, record, today)
    evaluations = [
        {"id": (told := plain(each)).pop("policy"), **told} for each in verdict.evaluations
    ]
    return {
        "trace": {
            "executor": verdict.actor,
            "chain": verdict.chain,
            "tool": verdict.operation,
            "target": [each.path for each in verdict.change],
            "graph": verdict.partitions,
            "instant": verdict.time,
            "result": verdict.outcome,
            "evaluations": evaluations,
        },
        "verdict": {
            "hash": signed.id,
            "writer": verdict.actor,
            "chain": verdict.chain,
            "policies": [each["id"] for each in rules],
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


def _rules(verdict: Verdict, record: Record, today: Charter) -> list[Json]:
    """The policies that it met, or where it met none, the graph's own rules."""
    ran, then = {each.policy for each in verdict.evaluations}, record.charter
    now = {policy.id: policy.text for policy in today.policies}
    rules: list[Json] = [
        {"id": each.id, "targets": each.targets, "claim": each.text, "claim_now": now.get(each.id)}
        for each in then.policies
        if each.id in ran
    ]
    files = {SHAPES: then.shapes} if SHAPES in ran else {} if rules else {RULES: CONFIG_FILE}
    texts = ((name, record.files.read(path or "") or b"") for name, path in files.items())
    return rules + [{"id": name, "claim": data.decode(errors="replace")} for name, data in texts]
