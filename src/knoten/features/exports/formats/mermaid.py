"""A Mermaid flowchart."""

from __future__ import annotations

import re

from knoten.features.exports.subgraph import COLOURS, Subgraph


def write(graph: Subgraph) -> str:
    # Nodes are numbered, since Mermaid reserves words and marks that a node's id may hold.
    names = {vertex.id: f"n{number}" for number, vertex in enumerate(graph.vertices)}
    lines = []
    for vertex in graph.vertices:
        lines.append(f"{names[vertex.id]}[{_label(*vertex.label)}]:::{vertex.style}")
    for source, rel, to in graph.links:
        lines.append(f"{names[source]} -->|{_label(rel)}| {names[to]}")
    for style, colour in COLOURS.items():
        lines.append(f"classDef {style} stroke:{colour},stroke-width:2px")
    return "flowchart BT\n" + "".join(f"  {line}\n" for line in lines)


def _label(*lines: str) -> str:
    return f'"{"<br>".join(map(_escaped, lines))}"'


def _escaped(text: str) -> str:
    return re.sub(r"[^\w ,.?!'=/+()-]|_", lambda found: f"#{ord(found[0])};", text)
