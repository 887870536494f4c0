"""Policies, grants and verdicts as RDF. docs/verdicts.md gives the mapping."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from knoten.features.governance.deciding.authority import Authority
from knoten.features.governance.verdict import Verdict
from knoten.features.queries.rdf.mapping import Mapping as Terms
from knoten.features.queries.rdf.mapping import Triple, literal
from knoten.model import names


def governance_triples(
    terms: Terms, authority: Authority, verdicts: Mapping[str, Verdict], void: Collection[str]
) -> Iterator[Triple]:
    def iri(kind: str, name: str) -> str:
        return f"{terms.iri('node', kind)[:-1]}/{terms.iri('kn', name).partition('#')[2]}"

    def described(kind: str, name: str, /, **values: Any) -> Iterator[Triple]:
        yield iri(kind, name), terms.iri("rdf", "type"), terms.iri("gov", kind.capitalize())
        for key, value in values.items():
            for each in value if isinstance(value, list) else [value] * (value is not None):
                term = (
                    each[0]
                    if isinstance(each, tuple)
                    else literal(each, "createdAt" * (key == "time"))
                )
                yield iri(kind, name), terms.iri("gov", key), term

    for policy in authority.charter.policies:
        yield from described(
            *("policy", policy.id),
            id=policy.id,
            targets=policy.targets,
            effect=policy.effect,
            claim=policy.claim,
            probe=policy.probe,
            approver=policy.approvers,
        )
    for number, chain in enumerate(authority.chains()):
        yield from described(
            *("grant", str(number)),
            name=chain.names[-1],
            key=chain.keys[-1],
            partition=sorted(chain.partitions),
            delegatedBy=chain.names[-2] if len(chain.names) > 1 else None,
        )
    for key, verdict in verdicts.items():
        paths = [each.path for each in verdict.change]
        nodes = [(terms.iri("node", names.node_id(p)),) for p in paths if names.is_node_path(p)]
        yield from described(
            *("verdict", key),
            id=key,
            outcome=verdict.outcome,
            actor=verdict.actor,
            time=verdict.time,
            operation=verdict.operation,
            partition=verdict.partitions,
            path=paths,
            chain=verdict.chain,
            node=nodes,
            void=key in void,
            parent=[(iri("verdict", parent),) for parent in verdict.parents],
        )
        for number, each in enumerate(verdict.evaluations):
            yield from described(
                "evaluation", f"{key}-{number}", verdict=(iri("verdict", key),), **vars(each)
            )
