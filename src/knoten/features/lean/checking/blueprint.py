"""A blueprint as claimgraph.json."""

from __future__ import annotations

import os
from typing import Unpack

from knoten.console.command import Command
from knoten.console.flags import OUT
from knoten.console.invocation import Invocation
from knoten.features.claims.build import ClaimGraph
from knoten.features.lean.blueprint.locating import located_root
from knoten.features.lean.checking.command_line import ALL, KERNEL, TEX, print_warnings, write_graph
from knoten.features.lean.checking.comparison import Comparison
from knoten.features.lean.kernel.sources import KernelOptions


def blueprint(tex: str | os.PathLike[str], **options: Unpack[KernelOptions]) -> ClaimGraph:
    """Print a blueprint as claimgraph.json, with the kernel's status for each statement."""
    return Comparison(tex, **options).graph()


def _run(
    invocation: Invocation,
    tex: str | None,
    out: str | None,
    limit: int | None,
    **options: Unpack[KernelOptions],
) -> None:
    graph = blueprint(located_root(invocation, tex, options.get("project")), **options)
    write_graph(invocation, graph, out)
    print_warnings(graph.warnings, limit)


COMMAND = Command(blueprint, flags={**TEX, **KERNEL, "out": OUT, "limit": ALL}, run=_run)
