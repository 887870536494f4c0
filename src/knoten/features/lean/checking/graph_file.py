"""Claims as claimgraph.json, with the fields that its Lean commands add."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from knoten import registry
from knoten.analysis.effective import limits
from knoten.analysis.grounds import Grounds
from knoten.features.claims.build import ClaimGraph, Json
from knoten.features.claims.lint_settings import load_dialect
from knoten.features.claims.standing import Standing, standing
from knoten.features.lean.checking.claims import Claim, Edge
from knoten.model.node import Link
from knoten.model.vocabulary import Pack, Vocabulary
from knoten.resources import resource
from knoten.text.yaml_read import read_yaml


def graph_file(
    claims: Mapping[str, Claim],
    edges: Iterable[Edge],
    sources: list[str],
    links: Iterable[Link],
    stated: Mapping[str, str],
) -> ClaimGraph:
    """Effective statuses follow from `links` and `stated`, as they do for `Grounds`."""
    pack = load_dialect().pack
    core = read_yaml(resource(registry.pack_file("core"))).value
    assert isinstance(core, dict)
    statuses = {id: claim.status or "" for id, claim in claims.items()}
    grounds = Grounds(Vocabulary(core, pack), statuses, links, {}, stated)
    weakened, doubted = limits(grounds), grounds.in_question()
    nodes = [
        _node(claims[id], standing(id, statuses[id], weakened, doubted), pack)
        for id in sorted(claims)
    ]
    meta = {"generator": "claimgraph", "spec_version": "0.1.0", "written_by": "knoten"}
    unique_edges = [edge._asdict() for edge in dict.fromkeys(edges)]
    return ClaimGraph({**meta, "sources": sources}, nodes, unique_edges, [])


def _node(claim: Claim, state: Standing, pack: Pack) -> Json:
    added = {
        "lean": claim.lean or None,
        "aliases": claim.aliases or None,
        "claimed": claim.claimed,
        "asserted": _in_format(claim.asserted, pack),
        "kernel": claim.kernel,
        "agreement": claim.agreement,
        "blueprint_complete": claim.uses_gap is None if claim.names_lean else None,
        "uses_gap": claim.uses_gap,
    }
    return {
        "id": claim.id,
        "kind": claim.kind,
        "statement": claim.title or None,
        "status": _in_format(state.status, pack),
        "effective_status": _in_format(state.effective_status, pack),
        "in_question": state.in_question,
        "weakest_dep": state.weakest_dep,
        **{key: value for key, value in added.items() if value is not None},
    }


def _in_format(status: str | None, pack: Pack) -> str | None:
    """The format has no `retracted`, so a retracted statement is written as disproved."""
    if status is None or status in pack["meanings"]:
        return status
    return str(pack["profiles"]["proof"]["broken"])
