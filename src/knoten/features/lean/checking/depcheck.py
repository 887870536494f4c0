"""Checking `\\uses`, and the dependencies that commits record, against Lean's own."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Unpack

from knoten.console.command import Command, Flag, UsageError
from knoten.console.flags import OUT
from knoten.console.invocation import Invocation
from knoten.engine.result import Result
from knoten.errors import NotFound
from knoten.features.claims.build import ClaimGraph
from knoten.features.lean.blueprint.locating import located_root
from knoten.features.lean.checking.claims import Edge
from knoten.features.lean.checking.command_line import (
    ALL,
    COMMITS,
    LEAN_DEPS,
    PROJECT,
    REPO,
    TEX,
    exiting_2_if_lean_fails,
    group_lines,
    print_warnings,
    write_graph,
)
from knoten.features.lean.checking.commits import HistoryOptions
from knoten.features.lean.checking.comparison import Comparison
from knoten.features.lean.checking.dependencies import Agreement, LeanDependencies, Pair
from knoten.features.lean.kernel.sources import load_dependencies


@dataclass
class DependencyCheck(Result):
    real: list[Pair]
    """Lean's dependencies between the statements."""
    commits: Agreement
    """Empty if no commit makes a claim."""
    uses: Agreement
    warnings: list[str]


def depcheck(
    tex: str | os.PathLike[str],
    *,
    project: str | os.PathLike[str] | None = None,
    lean_deps: str | os.PathLike[str] | None = None,
    **history: Unpack[HistoryOptions],
) -> tuple[DependencyCheck, Comparison]:
    """Check \\uses and the commits' Depends-On against the dependencies that Lean has."""
    comparison = Comparison(tex, **history)
    comparison.consult(load_dependencies(comparison.declarations, project or ".", lean_deps))
    lean = LeanDependencies(comparison.claims, comparison.kernel)
    if not any(map(lean.is_reported, comparison.claims)):
        raise NotFound("Lean's dependencies cover none of the statements, so nothing was checked")
    of_commits = Agreement()
    if comparison.commits and comparison.commits.make_claims:
        of_commits = lean.against_commits(comparison.commits.dependencies())
    check = DependencyCheck(lean.real, of_commits, lean.against_uses(), comparison.warnings)
    return check, comparison


def _prose(check: DependencyCheck, limit: int | None) -> Iterator[str]:
    commits, uses = check.commits, check.uses
    groups = [
        ("confirmed", commits.confirmed, ""),
        ("missing", commits.missing, "  (real Lean dependency, not recorded)"),
        ("spurious", commits.spurious, "  (asserted Depends-On, no Lean path)"),
        ("uses-missing", uses.missing, "  (real Lean dependency, not in \\uses)"),
        ("uses-spurious", uses.spurious, "  (in \\uses, no Lean path)"),
    ]
    for name, pairs, remark in groups:
        rows = [f"{source} -> {target}{remark}" for source, target in pairs]
        yield from group_lines(f"{name}  ({len(rows)})", rows, limit)
    yield f"\\uses: {len(uses.confirmed)} confirmed, {len(uses.unjudged)} that Lean cannot judge"
    if commits.unjudged:
        yield f"Depends-On: {len(commits.unjudged)} that Lean cannot judge"


def _trailers(check: DependencyCheck, comparison: Comparison) -> Iterator[str]:
    yield ""
    yield "# grounded Depends-On (paste into the commit that introduces the source):"
    for source, target in check.real:
        # A commit cannot name a label that has a space in it, or a statement that has no label.
        is_nameable = " " not in target and target in comparison.blueprint.statements
        name = target if is_nameable else comparison.claims[target].lean[0]
        yield f"Depends-On: {name}    # in the commit for {source}"


def _with_real_edges(graph: ClaimGraph, real: list[Pair]) -> ClaimGraph:
    edges = (Edge(*pair, "Depends-On")._asdict() for pair in real)
    present = {tuple(edge.values()) for edge in graph.edges}
    graph.edges += [edge for edge in edges if tuple(edge.values()) not in present]
    graph.meta["sources"].append("lean")
    return graph


def _run(
    invocation: Invocation,
    tex: str | None,
    populate: bool,
    strict: bool,
    out: str | None,
    limit: int | None,
    **options: Any,
) -> None:
    if not options["project"] and not options["lean_deps"]:
        raise UsageError("Give --project DIR to ask Lean, or --lean-deps FILE.")
    with exiting_2_if_lean_fails(invocation):
        check, comparison = depcheck(
            located_root(invocation, tex, options.get("project")), **options
        )
        lines = list(_prose(check, limit))
        if populate:
            lines += _trailers(check, comparison)
        fails = strict and (check.commits.spurious or check.uses.spurious)
        invocation.exit_code = 1 if fails else 0
        if out != "-":
            invocation.report(check, lambda _: lines, ok=not fails)
        if out:
            write_graph(invocation, _with_real_edges(comparison.graph(), check.real), out)
        print_warnings(check.warnings, limit)


COMMAND = Command(
    depcheck,
    flags={
        **TEX,
        "repo": REPO,
        "project": PROJECT,
        "lean_deps": LEAN_DEPS,
        "populate": Flag("Print Lean's dependencies as trailers for commits.", kind=bool),
        "strict": Flag("Fail if a recorded dependency is not in Lean.", kind=bool),
        **COMMITS,
        "out": OUT._replace(help="Write claimgraph.json here, with Lean's dependencies."),
        "limit": ALL,
    },
    run=_run,
)
