"""Is an exported decision enough to reconstruct it? Eight properties, judged from its content."""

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
    """How complete one exported decision is."""

    properties: dict[str, Grade]
    sufficient: bool
    """All eight are complete. That says nothing about the signature."""
    signature_holds: bool | None
    """The signature is good, and covers this writer and outcome. None if there is none."""
    checklist: bool
    """What a reader says that only asks for all three containers."""
    presence: bool
    """And one that asks for anything at all."""


def judge_evidence(record: Json) -> Judged:
    """Grades a decision as `govern evidence` exports it. Any part may be absent or malformed."""
    containers = [_mapping(record.get(name)) for name in CONTAINERS]
    trace, verdict, policy = containers
    chain = _list(trace.get("chain") or verdict.get("chain"))
    grants, graph = _list(policy.get("grants")), _list(trace.get("graph"))
    actors = {str(name) for name in (trace.get("executor"), verdict.get("writer")) if name}
    evaluations = [_mapping(evaluation) for evaluation in _list(trace.get("evaluations"))]
    identity, authority = _writer_grades(actors, chain, grants, graph)
    grades: dict[str, Grade] = {
        "actor_identity": identity,
        "principal_authority": authority,
        "action_boundary": _grade(trace.get("tool"), trace.get("target"), graph),
        "policy_basis": _policy_basis(verdict, policy, evaluations),
        "decision_basis": _decision_basis(trace, evaluations),
        "resource_touch": _grade(trace.get("target"), graph),
        "lifecycle_context": _grade(trace.get("instant"), policy.get("as_of")),
        "verification_strength": _grade(
            verdict.get("signature"), verdict.get("verifier"), verdict.get("hash"), chain or grants
        ),
    }
    return Judged(
        properties=grades,
        sufficient=set(grades.values()) == {"complete"},
        signature_holds=_signature_holds(verdict, actors),
        checklist=all(containers),
        presence=any(containers),
    )


def _writer_grades(
    actors: set[str], chain: list[Any], grants: list[Any], graph: list[Any]
) -> tuple[Grade, Grade]:
    """The grades for who wrote, and on whose authority."""
    if actors and len(actors | {*map(str, chain[-1:])}) > 1:
        return "conflicting", "conflicting"
    return _grade(actors), _grade(chain, grants and covers(grants, graph))


def _policy_basis(verdict: Json, policy: Json, evaluations: list[Json]) -> Grade:
    rules = [_mapping(rule) for rule in _list(policy.get("rules"))]
    are_named = verdict.get("policies") or any(part.get("id") for part in (*rules, *evaluations))
    are_quoted = rules and all(rule.get("claim") or rule.get("claim_now") for rule in rules)
    return _grade(are_named, are_quoted)


def _decision_basis(trace: Json, evaluations: list[Json]) -> Grade:
    if any(evaluation.get("outcome") and evaluation.get("response") for evaluation in evaluations):
        return "complete"
    return "partial" if evaluations or trace.get("result") else "opaque"


def _grade(*needed: object) -> Grade:
    if all(needed):
        return "complete"
    return "partial" if any(needed) else "opaque"


def _signature_holds(verdict: Json, actors: set[str]) -> bool | None:
    if not (verdict.get("signature") and verdict.get("signed")):
        return None
    message = str(verdict["signed"]).encode(errors="replace")
    key = signer_of(message, str(verdict["signature"]), VERDICT)
    if key is None:
        return False
    try:
        signed = _mapping(json.loads(message))
    except ValueError:
        return False
    expected = {
        "verifier": key,
        "hash": hashlib.sha256(message).hexdigest(),
        "outcome": signed.get("outcome"),
    }
    agrees = all(verdict.get(name, value) == value for name, value in expected.items())
    return agrees and signed.get("key") == key and actors <= {str(signed.get("actor"))}


def _mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []
