"""Every violation of a snapshot. After a change, only its neighbourhood is checked again."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from knoten.model.snapshot import ALL, Delta, Filter, Snapshot, file_order
from knoten.model.violation import Violation
from knoten.rules.advice import offer_retraction
from knoten.rules.checks import RESERVED_IDS, check_attachments, check_node
from knoten.rules.demands.base import Demand
from knoten.rules.numbers import check_numbers
from knoten.rules.pairs import check_pairs
from knoten.rules.rule import Rule, declared_rules
from knoten.rules.supersession import check_supersession

_Rows = list[list[Any]]  # violations as the cache keeps them

_NEARBY = "violations"
_RANK = {name: rank for rank, name in enumerate(RESERVED_IDS)}


def violations(
    snapshot: Snapshot, attachments_of: Collection[str] | None = None
) -> list[Violation]:
    """Every violation of the built-in checks and the graph's rules, warnings included.

    With `attachments_of`, only those nodes' attachments are looked for on disk.
    """
    rules = declared_rules(snapshot)
    demands = [
        (rule, demand, demand.suspects(snapshot)) for rule in rules for demand in rule.demands
    ]
    near = [(rule, demand) for rule, demand, suspects in demands if suspects is None]
    far = snapshot.remember("supersession", lambda: _rows(check_supersession(snapshot)))
    found = [Violation(*row) for row in [*_nearby(snapshot, near), *far]]
    found += check_attachments(snapshot, attachments_of)
    for rule, demand, suspects in demands:
        if suspects:
            for node in snapshot.nodes(Filter(ids=suspects)):
                found += rule.check(node, demand, snapshot)
    rule_faults = [fault for rule in rules for fault in rule.faults()]
    return [*rule_faults, *sorted(found, key=_order)]


def _nearby(snapshot: Snapshot, demands: list[tuple[Rule, Demand]]) -> _Rows:
    """The violations that depend on no more than a node and its direct neighbours."""
    kept: _Rows = []
    scope = ALL
    if earlier := snapshot.recall(_NEARBY):
        kept, delta = list(earlier[0]), earlier[1]
        if not delta:
            return kept
        stale = _neighbourhood(snapshot, delta)
        kept, scope = [row for row in kept if row[0] not in stale], Filter(ids=stale)
    relations = snapshot.config.words.relations.values()
    has_pair_checks = snapshot.config.kinds or any(rel.pairs or rel.weighted for rel in relations)
    for node in snapshot.nodes(scope):
        if node.path is None:  # a claim made in a commit answers to the linter
            continue
        found = [*check_node(node, snapshot), *check_numbers(node, snapshot)]
        if has_pair_checks:
            found += check_pairs(node, snapshot)
        for rule, demand in demands:
            found += rule.check(node, demand, snapshot)
        if found:
            offer_retraction(node, found, demands, snapshot)
            kept += _rows(found)
    snapshot.record(_NEARBY, kept)
    return kept


def _neighbourhood(snapshot: Snapshot, delta: Delta) -> set[str]:
    """The changed nodes, and every node whose violations their change can affect."""
    earlier_links = [link for old in delta.values() if old for link in old.links]
    links = [*snapshot.links(sources=delta), *earlier_links]
    # To retract an experiment is to change it, for the claims that it speaks for.
    retracted = {link.to for link in links if link.rel == snapshot.config.words.rel.retracts}
    return {
        *delta,
        *(link.to for link in (*links, *snapshot.links(sources=retracted))),
        *(link.source for link in snapshot.links(targets=[*delta, *retracted])),
        *(other for node_id in delta for other in snapshot.namesakes(node_id)),
    }


def _rows(found: Iterable[Violation]) -> _Rows:
    return [list(vars(violation).values()) for violation in found]


def _order(violation: Violation) -> tuple[int, str, int]:
    """The sort key of output: built-in checks, gates, supersession, then the graph's rules.

    Within each of these phases, violations go node by node.
    """
    unlisted = len(_RANK) if violation.demand else 0  # a graph's rule, or a later built-in check
    rank = _RANK.get(violation.rule, unlisted)
    phase = rank if rank >= _RANK["not-a-gate"] else 0
    return phase, file_order(violation.node), rank
