"""A Lean project's own declarations as claimgraph.json, for a project without a blueprint."""

from __future__ import annotations

import os
from typing import Any

from knoten.console.command import Argument, Command, Flag
from knoten.console.flags import OUT
from knoten.console.invocation import Invocation
from knoten.engine.arguments import Words, several
from knoten.errors import InvalidInput, NotFound, storage_errors
from knoten.features.claims.build import ClaimGraph
from knoten.features.claims.lint_settings import load_dialect
from knoten.features.lean.checking.claims import Claim, Edge
from knoten.features.lean.checking.command_line import (
    AXIOMS,
    LEAN_DEPS,
    exiting_2_if_lean_fails,
    print_warnings,
    write_graph,
)
from knoten.features.lean.checking.graph_file import graph_file
from knoten.features.lean.kernel.judging import Kernel
from knoten.features.lean.kernel.names import is_within, looks_generated, readable
from knoten.features.lean.kernel.project import Project
from knoten.features.lean.kernel.reports import KernelReport, read_report
from knoten.features.lean.kernel.sources import (
    kernel_of,
    load_kernel,
    saved_axioms,
    saved_dependencies,
)
from knoten.model.node import Link
from knoten.store.output import replace_file

_FOOTER = "Depends-On"


def lean_graph(
    project: str | os.PathLike[str] | None = None,
    *,
    namespaces: Words = (),
    lean_deps: str | os.PathLike[str] | None = None,
    axioms: str | os.PathLike[str] | None = None,
    axiom_report: str | None = None,
    allow_axioms: Words = (),
    save: str | os.PathLike[str] | None = None,
) -> ClaimGraph:
    """Print a Lean project's declarations and their dependencies as claimgraph.json."""
    project = project or "."
    of_axioms = saved_axioms(axioms) if axioms else KernelReport()
    report = saved_dependencies(lean_deps) if lean_deps else of_axioms
    if not report.uses:
        report = _ask_lean(project, save)
    elif save:
        raise InvalidInput("--save keeps what Lean answers, and with saved output it is not asked")
    names = _declarations(report, several(namespaces))
    if axioms:
        report.axioms = of_axioms.axioms
    elif axiom_report:
        asked = load_kernel(names, {"project": project, "axiom_report": axiom_report})
        report.axioms = asked.axioms
    return _graph(names, kernel_of(report, allow_axioms))


def _ask_lean(project: str | os.PathLike[str], save: str | os.PathLike[str] | None) -> KernelReport:
    with storage_errors():
        answer = Project(project).ask(None)
    if save:
        replace_file(os.fspath(save), answer.encode())
    return read_report(answer)


def _declarations(report: KernelReport, namespaces: list[str]) -> list[str]:
    own = report.uses.keys() - report.outside
    names = [name for name in own if not looks_generated(name, report.uses)]
    if namespaces:
        names = [name for name in names if any(is_within(name, each) for each in namespaces)]
    if not names:
        raise NotFound(f"no declarations in {', '.join(namespaces) or 'the project'}")
    return sorted(names)


def _graph(names: list[str], kernel: Kernel) -> ClaimGraph:
    claims = {
        name: Claim(name, "declaration", readable(name), [name], kernel=kernel.status([name]))
        for name in names
    }
    edges = [
        Edge(name, used, _FOOTER)
        for name in names
        for used in sorted(kernel.reached([name], stops=claims))
        if used in claims
    ]
    rel = load_dialect().relations[_FOOTER]["rel"]
    # A declaration that the report leaves out does not weaken one that the kernel finds clean.
    links = [Link(edge.source, rel, edge.target) for edge in edges if claims[edge.target].kernel]
    graph = graph_file(claims, edges, ["lean", "kernel"] if kernel.axioms else ["lean"], links, {})
    graph.warnings += kernel.warnings
    if not kernel.axioms:
        graph.warnings.append("no kernel data, so no declaration has a status: give --axioms FILE")
    return graph


def _run(invocation: Invocation, project: str | None, out: str | None, **options: Any) -> None:
    with exiting_2_if_lean_fails(invocation):
        graph = lean_graph(project or invocation.folder, **options)
        write_graph(invocation, graph, out)
        print_warnings(graph.warnings, None)


COMMAND = Command(
    lean_graph,
    flags={
        "project": Argument("[PROJECT]"),
        "namespaces": Flag("Only declarations in this namespace.", "NAME", "-n --namespace"),
        "lean_deps": LEAN_DEPS,
        **AXIOMS,
        "save": Flag("Keep Lean's answer here, for --axioms and --lean-deps.", "FILE"),
        "out": OUT,
    },
    run=_run,
)
