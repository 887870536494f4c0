"""Handing the graph to other tools."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Unpack

from knoten.analysis.lineage import within
from knoten.console.command import Command, Flag
from knoten.console.flags import HISTORY, OUT
from knoten.console.invocation import Invocation
from knoten.console.output import write_output
from knoten.console.prose import counted
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput, suggest
from knoten.features.exports.formats import FORMATS
from knoten.features.exports.subgraph import subgraph_of


@dataclass
class Exported(Report):
    format: str
    nodes: int
    links: int
    text: str


@operation("export")
def export(
    call: Call,
    format: str,
    *,
    around: str | None = None,
    hops: int | None = None,
    **scope: Unpack[Scope],
) -> Exported:
    """The graph in another tool's format, whole or within `hops` of one node.

    The formats are mermaid, dot, graphml and json, and for RDF turtle, ntriples and jsonld.
    """
    if format not in FORMATS:
        raise InvalidInput(f"there is no format '{format}'", hint=suggest(format, FORMATS))
    if hops is not None and (around is None or hops < 0):
        raise InvalidInput("hops need a node to start from", hint="Give --around ID --hops N.")
    snapshot = call.read(about=[around or ""], exporting=True, **scope)
    near = None
    if around is not None:
        near = within(snapshot, snapshot.require(around).id, 1 if hops is None else hops)
    name = snapshot.config.name or os.path.basename(call.store.root)
    graph = subgraph_of(snapshot, name, near)
    if FORMATS[format].needs_placeholders:
        graph = graph.with_placeholders()
    return Exported(format, len(graph.vertices), len(graph.links), FORMATS[format].write(graph))


def _run(invocation: Invocation, out: str | None, **options: Any) -> None:
    result = export.run(invocation.workspace, **options)
    to_file = out not in (None, "-")
    if to_file or not invocation.as_json:
        write_output(result.text, out)
    summary = f"{out}: {counted(result.nodes, 'node')}, {counted(result.links, 'link')}"
    invocation.report(result, lambda _: [summary] if to_file else [])


COMMAND = Command(
    export,
    help="Print the nodes and links for another tool.",
    flags={
        **HISTORY,
        "format": Flag("What to write.", choices=list(FORMATS)),
        "around": Flag("Only this node and those near it.", "ID"),
        "hops": Flag("How many links away from --around. The default is 1.", "N", at_least=0),
        "out": OUT,
    },
    run=_run,
)
