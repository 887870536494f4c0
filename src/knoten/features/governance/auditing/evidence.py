"""Is an exported decision enough to reconstruct it? Eight properties, judged from its content."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from knoten.features.governance.deciding.policy import AUTHORITY
from knoten.features.signing.keys import VERDICT, signer_of
from knoten.model.partitions import covers

Json = dict[str, Any]
Grade = Literal["complete", "partial", "opaque", "conflicting"]

CONTAINERS = ("trace", "verdict", "policy")

_GRANTS = "the writer's grants"
_SUBJECTS = ("delegation", "ruling", "acknowledged", "arguments")
"""Where a verdict that changes no file says what it is about."""


class _Finding(NamedTuple):
    """One property's grade, with the words for what it lacks."""

    grade: Grade
    lacking: list[str]


_COMPLETE = _Finding("complete", [])


@dataclass
class Judged:
    """How complete one exported decision is."""

    properties: dict[str, Grade]
    sufficient: bool
    """All eight are complete. That says nothing about the signature."""
    signature_holds: bool | None
    """The signature is good, and nothing in the record contradicts it. None if there is none."""
    checklist: bool
    """What a reader says that only asks for all three containers."""
    presence: bool
    """And one that asks for anything at all."""
    lacking: list[str] = field(default_factory=list)
    """In words, what keeps it from being sufficient."""


def judge_evidence(record: Json) -> Judged:
    """Grades a decision as `govern evidence` exports it. Any part may be absent or malformed."""
    containers = [_mapping(record.get(name)) for name in CONTAINERS]
    trace, verdict, policy = containers
    signed = _signed(verdict)
    actors = {str(name) for name in (trace.get("executor"), verdict.get("writer")) if name}
    evaluations = [_mapping(evaluation) for evaluation in _list(trace.get("evaluations"))]
    identity, authority, has_standing = _writer(actors, trace, verdict, policy, signed)
    action, touch = _action(trace, signed)
    findings = {
        "actor_identity": identity,
        "principal_authority": authority,
        "action_boundary": action,
        "policy_basis": _policy_basis(verdict, policy, evaluations),
        "decision_basis": _decision_basis(trace, evaluations),
        "resource_touch": touch,
        "lifecycle_context": _graded(
            {
                "the time of the write": trace.get("instant"),
                "the time as of which its rules are quoted": policy.get("as_of"),
            }
        ),
        "verification_strength": _graded(
            {
                "the signature": verdict.get("signature"),
                "the signer's public key": verdict.get("verifier"),
                "the verdict's hash": verdict.get("hash"),
                _GRANTS: has_standing,
            }
        ),
    }
    lacking = dict.fromkeys(part for found in findings.values() for part in found.lacking)
    return Judged(
        properties={name: found.grade for name, found in findings.items()},
        sufficient=not lacking,
        signature_holds=_signature_holds(trace, verdict, signed),
        checklist=all(containers),
        presence=any(containers),
        lacking=list(lacking),
    )


def _writer(
    actors: set[str], trace: Json, verdict: Json, policy: Json, signed: Json
) -> tuple[_Finding, _Finding, bool]:
    """Who wrote, on whose authority, and whether the record says anything of that authority."""
    chain, grants = _list(trace.get("chain") or verdict.get("chain")), _list(policy.get("grants"))
    is_told = "chain" in trace and "grants" in policy and chain == signed.get("chain")
    has_standing = bool(chain or grants or is_told)
    named = actors | {*map(str, chain[-1:])}
    if actors and len(named) > 1:
        conflict = _Finding("conflicting", [f"one writer (it names {' and '.join(sorted(named))})"])
        return conflict, conflict, has_standing
    identity = _graded({"the writer's name": actors})
    if is_told and _needs_no_grant(signed):
        return identity, _COMPLETE, has_standing
    is_covered = grants and covers(grants, _list(trace.get("graph")))
    authority = {
        "the chain from a grant to the writer": chain,
        "a grant that covers the write" if grants else _GRANTS: is_covered,
    }
    return identity, _graded(authority), has_standing


def _needs_no_grant(signed: Json) -> bool:
    """Whether a verdict touches no partition, or is the very refusal of a writer's authority."""
    evaluations = map(_mapping, _list(signed.get("evaluations")))
    return signed.get("partitions") == [] or any(
        (found.get("policy"), found.get("response")) == (AUTHORITY, "blocked")
        for found in evaluations
    )


def _action(trace: Json, signed: Json) -> tuple[_Finding, _Finding]:
    """What was asked, and what that touched.

    A delegation or a ruling changes no file. Only the signed text can vouch for an empty list.
    """
    tool = {"the name of the command": trace.get("tool")}
    files = {"the files that it touches": trace.get("target")}
    partitions = {"the partitions that it touches": trace.get("graph")}
    if trace.get("graph") == signed.get("partitions") == []:
        partitions = {}
    if not trace.get("target") == signed.get("change") == []:
        return _graded(tool | files | partitions), _graded(files | partitions)
    is_join = len(_list(signed.get("joining") or signed.get("parents"))) > 1
    subject = is_join or any(signed.get(key) for key in _SUBJECTS)
    return _graded(tool | {"what the command was asked to do": subject}), _COMPLETE


def _policy_basis(verdict: Json, policy: Json, evaluations: list[Json]) -> _Finding:
    rules = [_mapping(rule) for rule in _list(policy.get("rules"))]
    are_named = verdict.get("policies") or any(part.get("id") for part in (*rules, *evaluations))
    are_quoted = rules and all(rule.get("claim") or rule.get("claim_now") for rule in rules)
    return _graded({"the names of its rules": are_named, "the text of its rules": are_quoted})


def _decision_basis(trace: Json, evaluations: list[Json]) -> _Finding:
    if any(evaluation.get("outcome") and evaluation.get("response") for evaluation in evaluations):
        return _COMPLETE
    grade: Grade = "partial" if evaluations or trace.get("result") else "opaque"
    return _Finding(grade, ["what each rule found"])


def _graded(needed: Mapping[str, object]) -> _Finding:
    """The grade of a property that needs these parts. Each comes with the words for it."""
    lacking = [words for words, part in needed.items() if not part]
    if not lacking:
        return _COMPLETE
    return _Finding("partial" if len(lacking) < len(needed) else "opaque", lacking)


def _signed(verdict: Json) -> Json:
    """The text that the signature is over, or nothing if it is absent or is no JSON."""
    try:
        return _mapping(json.loads(str(verdict.get("signed"))))
    except (ValueError, RecursionError):
        return {}


def _signature_holds(trace: Json, verdict: Json, signed: Json) -> bool | None:
    if not (verdict.get("signature") and verdict.get("signed")):
        return None
    message = str(verdict["signed"]).encode(errors="replace")
    key = signer_of(message, str(verdict["signature"]), VERDICT)
    if key is None:
        return False
    in_verdict = {
        "verifier": key,
        "hash": hashlib.sha256(message).hexdigest(),
        "writer": signed.get("actor"),
        "chain": signed.get("chain"),
        "outcome": signed.get("outcome"),
    }
    is_consistent = _agrees(verdict, in_verdict) and _agrees(trace, trace_of(signed))
    return is_consistent and signed.get("key") == key


def trace_of(signed: Json) -> Json:
    """A record's `trace`, all of which follows from the signed verdict."""
    evaluations = [{**_mapping(found)} for found in _list(signed.get("evaluations"))]
    return {
        "executor": signed.get("actor"),
        "chain": signed.get("chain"),
        "tool": signed.get("operation"),
        "target": [_mapping(file).get("path") for file in _list(signed.get("change"))],
        "graph": signed.get("partitions"),
        "instant": signed.get("time"),
        "result": signed.get("outcome"),
        "evaluations": [{"id": found.pop("policy", None), **found} for found in evaluations],
    }


def _agrees(part: Json, expected: Json) -> bool:
    """Whether a part of a record says nothing else than is expected. It may say less."""
    return all(part.get(name) in (None, value) for name, value in expected.items())


def _mapping(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []
