"""Is one decision's record enough to reconstruct it? Eight properties, judged from its content."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal

from knoten.features.signing.keys import VERDICT, signer_of
from knoten.model.partitions import covers

Json = dict[str, Any]
Grade = Literal["complete", "partial", "opaque", "conflicting"]

CONTAINERS = ("trace", "verdict", "policy")


@dataclass
class Judged:
    properties: dict[str, Grade]
    sufficient: bool
    """All eight are complete. That says nothing about the signature."""
    signature_holds: bool | None
    """It is good, and seals this writer and outcome. None if there is none to check."""
    checklist: bool
    """What a reader says that only asks for all three containers."""
    presence: bool
    """And one that asks for anything at all."""


def judge_evidence(record: Json) -> Judged:
    trace, verdict, policy = parts = [_mapping(record.get(name)) for name in CONTAINERS]
    chain = _list(trace.get("chain") or verdict.get("chain"))
    grants, graph = _list(policy.get("grants")), _list(trace.get("graph"))
    actors = {str(name) for name in (trace.get("executor"), verdict.get("writer")) if name}
    disputed = bool(actors) and len(actors | {*map(str, chain[-1:])}) > 1
    rules = [_mapping(each) for each in _list(policy.get("rules"))]
    evaluations = [_mapping(each) for each in _list(trace.get("evaluations"))]
    reasoned = any(each.get("outcome") and each.get("response") for each in evaluations)
    named = verdict.get("policies") or any(each.get("id") for each in (*rules, *evaluations))
    grades: dict[str, Grade] = {
        "actor_identity": "conflicting" if disputed else _grade(actors),
        "principal_authority": "conflicting"
        if disputed
        else _grade(chain, grants and covers(grants, graph)),
        "action_boundary": _grade(trace.get("tool"), trace.get("target"), graph),
        "policy_basis": _grade(
            named, rules and all(each.get("claim") or each.get("claim_now") for each in rules)
        ),
        "decision_basis": "complete"
        if reasoned
        else _grade(evaluations or trace.get("result"), False),
        "resource_touch": _grade(trace.get("target"), graph),
        "lifecycle_context": _grade(trace.get("instant"), policy.get("as_of")),
        "verification_strength": _grade(
            *map(verdict.get, ("signature", "verifier", "hash")), chain or grants
        ),
    }
    sufficient = set(grades.values()) == {"complete"}
    return Judged(grades, sufficient, _signature_holds(verdict, actors), all(parts), any(parts))


def _grade(*needed: object) -> Grade:
    return "complete" if all(needed) else "partial" if any(needed) else "opaque"


def _signature_holds(verdict: Json, actors: set[str]) -> bool | None:
    if not (verdict.get("signature") and verdict.get("signed")):
        return None
    message = str(verdict["signed"]).encode(errors="replace")
    if (key := signer_of(message, str(verdict["signature"]), VERDICT)) is None:
        return False
    try:
        sealed = _mapping(json.loads(message))
    except ValueError:
        return False
    said = {
        "verifier": key,
        "hash": hashlib.sha256(message).hexdigest(),
        "outcome": sealed.get("outcome"),
    }
    agrees = all(verdict.get(name, value) == value for name, value in said.items())
    return agrees and sealed.get("key") == key and actors <= {str(sealed.get("actor"))}


def _mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] * bool(value)
