"""Auditing another tool's trace against the policies. docs/audit.md gives the format."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from knoten.features.governance.auditing.findings import Findings, Pass
from knoten.features.governance.deciding.charter import Charter
from knoten.features.governance.deciding.policy import (
    CLASSES,
    DENY,
    LAYERS,
    POINTS,
    REQUIRE_APPROVAL,
    WARN,
    Policy,
)

PASSES = [
    Pass("coverage", False, "that every policy which applied was run, which no trace can show"),
    Pass("placement", True, "that each policy ran in its class, at its point and in its layer"),
    Pass("outcome", True, "that each response fits the outcome, the effect and the mode"),
    Pass("attribution", True, "that each action says who acted, and for whom"),
    Pass("inventory", False, "that no tool acts unchecked, beyond those in governance.yaml"),
    Pass("inheritance", False, "that policies bind delegates, beyond the chains in the trace"),
]

_OUTCOMES = ("satisfied", "unsatisfied", "unknown")
_RESPONSES = ("blocked", "escalated", "warned", "logged", "no-action")
_REFUSALS = ("deny", "denied", "refused", "blocked")
_DUE_RESPONSES = {DENY: ("blocked",), REQUIRE_APPROVAL: ("blocked", "escalated")}


class _Entry(NamedTuple):
    """One line of a trace."""

    place: str
    fields: dict[str, Any]
    evaluations: list[dict[str, Any]]

    @property
    def chain(self) -> tuple[str, ...]:
        chain = self.fields.get("chain")
        return tuple(map(str, chain)) if isinstance(chain, list) else ()

    @property
    def rules(self) -> set[str]:
        return {_word(evaluation, "id") for evaluation in self.evaluations}


def audit_trace(text: str, charter: Charter, found: Findings) -> int:
    """Adds to `found` what is wrong with a trace, and gives the number of its entries."""
    entries = list(_entries(text, found))
    policies = {policy.id: policy for policy in charter.policies}
    for entry in entries:
        _check_evaluations(entry, policies, found)
        _attribution(entry, found)
    exercised = {rule for entry in entries for rule in entry.rules}
    for rule in sorted(policies.keys() - exercised):
        found.gap("coverage", rule, "No action in the trace was checked against this policy.")
    _inventory(charter, found)
    _inheritance(entries, found)
    found.passes += PASSES
    return len(entries)


def _check_evaluations(entry: _Entry, policies: dict[str, Policy], found: Findings) -> None:
    for evaluation in entry.evaluations:
        rule = _word(evaluation, "id")
        if rule in policies:
            _placement(entry, evaluation, policies[rule], found)
            _outcome(entry, evaluation, policies[rule], found)
        else:
            message = f"The action cites the policy '{rule}', which governance.yaml does not have."
            found.violation("coverage", entry.place, message)
    outcomes = {_word(evaluation, "outcome") for evaluation in entry.evaluations}
    if _word(entry.fields, "result") in _REFUSALS and "unsatisfied" not in outcomes:
        found.violation("coverage", entry.place, "The action was refused, but no policy failed.")


def _entries(text: str, found: Findings) -> Iterator[_Entry]:
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                fields = json.loads(line)
                # Unpacking raises for an evaluation that is no JSON object.
                evaluations = [{**evaluation} for evaluation in fields.get("evaluations") or []]
                yield _Entry(f"line {number}", fields, evaluations)
        except (ValueError, AttributeError, TypeError, RecursionError):
            message = "This line is not a JSON object with a list of `evaluations`."
            found.gap("coverage", f"line {number}", message, uncovered=True)


def _word(fields: dict[str, Any], key: str) -> str:
    return "" if fields.get(key) is None else str(fields[key])


def _placement(entry: _Entry, evaluation: dict[str, Any], policy: Policy, found: Findings) -> None:
    """Checks that a policy ran in its class, at its point and in its layer."""
    kind, point, layer = (_word(evaluation, key) for key in ("class", "point", "layer"))
    for problem in _misplacements(policy, kind, point, layer):
        found.violation("placement", entry.place, f"The policy '{policy.id}' {problem}.")
    gaps = [
        f"is listed without its `{key}`" for key in ("class", "point") if not _word(evaluation, key)
    ]
    if layer and layer not in LAYERS:
        gaps.append(f"ran in the unknown layer '{layer}'")
    for problem in gaps:
        found.gap("placement", entry.place, f"The policy '{policy.id}' {problem}.")


def _misplacements(policy: Policy, kind: str, point: str, layer: str) -> Iterator[str]:
    if kind and kind not in POINTS:
        yield f"has the unknown class '{kind}'"
    elif kind and kind != CLASSES[policy.effect]:
        yield f"has the class {CLASSES[policy.effect]}, but ran as {kind}"
    if point and kind in POINTS and point not in POINTS[kind]:
        yield f"ran at {point}, where no {kind} policy may run"
    elif point and policy.point not in (None, point):
        yield f"must run at {policy.point}, but ran at {point}"
    if layer in LAYERS and policy.layer and LAYERS.index(layer) < LAYERS.index(policy.layer):
        yield f"must run in the {policy.layer} layer, but ran in the weaker {layer} layer"


def _outcome(entry: _Entry, evaluation: dict[str, Any], policy: Policy, found: Findings) -> None:
    """Checks that a response fits its outcome, the policy's effect and the entry's mode."""
    outcome, response = _word(evaluation, "outcome"), _word(evaluation, "response")
    mode, failed = _word(entry.fields, "mode"), outcome == "unsatisfied"
    only_advises = policy.effect == WARN or mode == "advise"
    due = _DUE_RESPONSES.get(policy.effect)
    named = f"The policy '{policy.id}'"
    if outcome not in _OUTCOMES or response not in _RESPONSES:
        found.gap("outcome", entry.place, f"{named} has no known `outcome` or `response`.")
    elif response == "blocked" and outcome == "satisfied":
        found.violation("outcome", entry.place, f"{named} was met, but blocked the action.")
    elif response == "blocked" and only_advises:
        found.violation("outcome", entry.place, f"{named} may only warn, but blocked the action.")
    elif failed and mode == "enforce" and due and response not in due:
        message = f"{named} failed, but the action was not {due[-1]}."
        found.violation("outcome", entry.place, message)
    elif failed and response == "no-action":
        found.gap("outcome", entry.place, f"{named} failed, and nothing was done about it.")


def _attribution(entry: _Entry, found: Findings) -> None:
    """Checks that an entry says who acted, and for whom."""
    executor = _word(entry.fields, "executor")
    if entry.chain and executor and entry.chain[-1] != executor:
        message = f"The action's `chain` ends in {entry.chain[-1]}, but {executor} executed it."
        found.violation("attribution", entry.place, message)
    lacking = [] if entry.chain else ["chain"]
    lacking += [key for key in ("planner", "executor", "tool") if not _word(entry.fields, key)]
    if lacking:
        found.gap("attribution", entry.place, f"The action does not give its {', '.join(lacking)}.")


def _inventory(charter: Charter, found: Findings) -> None:
    """Checks that each tool which can act is under enforcement."""
    for tool in charter.tools:
        if tool.enforced or not tool.executable:
            continue
        if tool.reason:
            found.gap("inventory", tool.name, f"No policy checks this tool, because: {tool.reason}")
        else:
            message = "No policy checks this tool. Enforce them, or give a `reason` under `tools`."
            found.violation("inventory", tool.name, message)


def _inheritance(entries: list[_Entry], found: Findings) -> None:
    """Checks that a rule which bound a principal also binds those to whom it hands the work."""
    applied: dict[tuple[str, ...], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    below: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for entry in entries:
        applied[entry.chain][_word(entry.fields, "target")] |= entry.rules
    dropped = set()
    for entry in entries:
        target = _word(entry.fields, "target")
        for above in (entry.chain[:length] for length in range(1, len(entry.chain))):
            below[above] |= entry.rules
            if not target:
                continue
            for rule in sorted(applied[above][target] - entry.rules):
                dropped.add((above, rule))
                message = (
                    f"The policy '{rule}' was checked when {above[-1]} acted on {target}, "
                    f"but not when their delegate {entry.chain[-1]} did."
                )
                found.violation("inheritance", entry.place, message)
    for above, seen in below.items():
        for rule in sorted(set().union(*applied[above].values()) - seen):
            if (above, rule) not in dropped:
                message = f"This policy was checked for {above[-1]}, and never for their delegates."
                found.gap("inheritance", rule, message)
