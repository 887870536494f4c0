"""What the blueprint, the commits and the kernel each say, grouped by whether they agree."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Unpack

from knoten.console.command import Command
from knoten.console.flags import OUT
from knoten.console.invocation import Invocation
from knoten.console.terminal import say
from knoten.features.claims.build import ClaimGraph, Json
from knoten.features.lean.blueprint.locating import located_root
from knoten.features.lean.checking.claims import Claim
from knoten.features.lean.checking.command_line import (
    ALL,
    COMMITS,
    KERNEL,
    REPO,
    TEX,
    group_lines,
    print_warnings,
    write_graph,
)
from knoten.features.lean.checking.comparison import Comparison, Options
from knoten.features.lean.checking.verdicts import INCOMPLETE


def reconcile(tex: str | os.PathLike[str], **options: Unpack[Options]) -> Comparison:
    """Compare what the blueprint, the commits and the kernel say of each statement."""
    return Comparison(tex, **options)


def _prose(graph: ClaimGraph, claims: Mapping[str, Claim], limit: int | None) -> Iterator[str]:
    groups: dict[str, list[str]] = defaultdict(list)
    for node in graph.nodes:
        groups[node["agreement"]].append(_row(node, claims[node["id"]]))
    for verdict, rows in sorted(groups.items()):
        yield from group_lines(f"{verdict}  ({len(rows)})", rows, limit)


def _row(node: Json, claim: Claim) -> str:
    readings = f"claimed={claim.claimed} asserted={claim.asserted} kernel={claim.kernel}"
    row = f"{claim.id}  [{readings} → effective={node['effective_status']}]"
    if claim.agreement == INCOMPLETE:
        return f"{row}  uses unformalized {claim.uses_gap}"
    if claim.is_undecided:
        return f"{row}  rests on the open {claim.open_lemma}, and perhaps on more"
    return f"{row}  rests on the open {claim.open_lemma}" if claim.open_lemma else row


def _run(
    invocation: Invocation,
    tex: str | None,
    out: str | None,
    limit: int | None,
    **options: Unpack[Options],
) -> None:
    comparison = reconcile(located_root(invocation, tex, options.get("project")), **options)
    graph = comparison.graph()
    if invocation.as_json and out != "-":
        invocation.print_json(graph.to_json())
    elif out != "-":
        say(_prose(graph, comparison.claims, limit))
    if out:
        write_graph(invocation, graph, out)
    print_warnings(graph.warnings, limit)


COMMAND = Command(
    reconcile,
    flags={**TEX, "repo": REPO, **COMMITS, **KERNEL, "out": OUT, "limit": ALL},
    run=_run,
)
