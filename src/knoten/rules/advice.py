"""What is added to violations once all of a node's or a write's are known."""

from __future__ import annotations

import shlex

from knoten.analysis.evidence import fallen_experiments
from knoten.model.node import Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.model.violation import Violation
from knoten.rules.demands.base import Demand
from knoten.rules.rule import Rule, declared_rules

_TARGETS_NAMED = 4
_VIOLATIONS_HELPED = 20


def offer_retraction(
    claim: Node, found: list[Violation], demands: list[tuple[Rule, Demand]], snapshot: Snapshot
) -> None:
    """Adds a second way out for a claim whose results fell: its retraction, with all it owes."""
    words = snapshot.config.words
    unmeasured = [violation for violation in found if violation.advice]
    if not unmeasured or claim.status in words.fallen or not fallen_experiments(claim, snapshot):
        return
    retracted = claim.with_fields(status=words.status.retracted)
    owed = (unmet for rule, demand in demands for unmet in rule.check(retracted, demand, snapshot))
    mends = dict.fromkeys(unmet.mend for unmet in owed if unmet.mend)
    command = shlex.join(["knoten", "update", claim.id, "--status", retracted.status])
    last = unmeasured[-1]
    last.advice = f"{last.advice}\nOr retract the claim: `{' '.join([command, *mends])}`."


def name_link_targets(reasons: list[Violation], snapshot: Snapshot) -> None:
    """Adds to each demand for a link the latest nodes that would do, which saves a search."""
    rules = declared_rules(snapshot)
    demands = {(rule.id, demand.key): demand for rule in rules for demand in rule.demands}
    for found in reasons[:_VIOLATIONS_HELPED]:
        demand = demands.get((found.rule, found.demand))
        if demand and (wanted := demand.link_targets()):
            found.message += f" {_targets(wanted, snapshot)}"


def _targets(wanted: Filter, snapshot: Snapshot) -> str:
    words = snapshot.config.words
    standing = wanted._replace(except_status=words.status.retracted)
    ids = [head.id for head in snapshot.heads(standing, limit=_TARGETS_NAMED, recent_first=True)]
    if not ids:
        is_idea = words.type.idea in (wanted.types or ())
        how = "knoten idea TEXT" if is_idea else "knoten commit"
        return f"There is none yet: file one first, with `{how}`."
    more = snapshot.count(standing) - len(ids)
    rest = f" and {more} more in `knoten index`" if more else ""
    return f"Choose from: {', '.join(ids)}{rest}."
