"""Policies, grants and verdicts as RDF. docs/verdicts.md gives the mapping."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from knoten.engine.call import Call
from knoten.features.governance.deciding.authority import Authority, Chain
from knoten.features.governance.deciding.clocks import time_judged
from knoten.features.governance.deciding.policy import Policy
from knoten.features.governance.record import Record
from knoten.features.governance.verdict import Verdict
from knoten.features.queries.rdf.mapping import Mapping as Terms
from knoten.features.queries.rdf.mapping import Triple, literal
from knoten.model import names
from knoten.model.times import time_text


class _Reference(NamedTuple):
    """A value that is an IRI, and no literal."""

    iri: str


def record_triples(call: Call, terms: Terms) -> Iterable[Triple]:
    """The triples of the record that a call reads, which may be that of an earlier commit."""
    record = Record.at(call.store, call.moment)
    ledger = record.ledger
    if not ledger.heads:
        return ()
    record.move_to_head()
    head = ledger.heads[0]
    clock = time_judged(ledger[head]) if call.moment else time_text(call.workspace.clock())
    authority = record.authority(record.time_after([head], clock))
    verdicts = {verdict_id: ledger[verdict_id] for verdict_id in ledger.ids()}
    return _all_triples(terms, authority, verdicts, record.void())


def _all_triples(
    terms: Terms, authority: Authority, verdicts: Mapping[str, Verdict], void: Collection[str]
) -> Iterator[Triple]:
    for policy in authority.charter.policies:
        yield from _triples(terms, "policy", policy.id, _policy_values(policy))
    for number, chain in enumerate(authority.chains()):
        yield from _triples(terms, "grant", str(number), _grant_values(chain))
    for verdict_id, verdict in verdicts.items():
        values = _verdict_values(terms, verdict_id, verdict, verdict_id in void)
        yield from _triples(terms, "verdict", verdict_id, values)
        for number, evaluation in enumerate(verdict.evaluations):
            values = {"verdict": _Reference(_iri(terms, "verdict", verdict_id)), **vars(evaluation)}
            yield from _triples(terms, "evaluation", f"{verdict_id}-{number}", values)


def _policy_values(policy: Policy) -> dict[str, Any]:
    return {
        "id": policy.id,
        "targets": policy.targets,
        "effect": policy.effect,
        "claim": policy.claim,
        "probe": policy.probe,
        "approver": policy.approvers,
    }


def _grant_values(chain: Chain) -> dict[str, Any]:
    return {
        "name": chain.names[-1],
        "key": chain.keys[-1],
        "partition": sorted(chain.partitions),
        "delegatedBy": chain.names[-2] if len(chain.names) > 1 else None,
    }


def _verdict_values(
    terms: Terms, verdict_id: str, verdict: Verdict, is_void: bool
) -> dict[str, Any]:
    nodes = [names.node_id(path) for path in verdict.paths if names.is_node_path(path)]
    return {
        "id": verdict_id,
        "outcome": verdict.outcome,
        "actor": verdict.actor,
        "time": verdict.time,
        "operation": verdict.operation,
        "partition": verdict.partitions,
        "path": verdict.paths,
        "chain": verdict.chain,
        "node": [_Reference(terms.iri("node", node_id)) for node_id in nodes],
        "void": is_void,
        "parent": [_Reference(_iri(terms, "verdict", parent)) for parent in verdict.parents],
    }


def _triples(terms: Terms, kind: str, name: str, values: Mapping[str, Any]) -> Iterator[Triple]:
    """Describes one thing. A list gives a triple for each item, and None gives none."""
    subject = _iri(terms, kind, name)
    yield subject, terms.iri("rdf", "type"), terms.iri("gov", kind.capitalize())
    for key, value in values.items():
        if value is None:
            continue
        items = value if isinstance(value, list) else [value]
        for item in items:
            yield subject, terms.iri("gov", key), _term(key, item)


def _term(key: str, value: Any) -> str:
    if isinstance(value, _Reference):
        return value.iri
    return literal(value, "createdAt" if key == "time" else "")  # that key marks it as a time


def _iri(terms: Terms, kind: str, name: str) -> str:
    return f"{terms.iri('node', kind)[:-1]}/{terms.iri('kn', name).partition('#')[2]}"
