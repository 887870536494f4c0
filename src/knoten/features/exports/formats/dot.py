"""Graphviz's DOT language."""

from __future__ import annotations

import re

from knoten.features.exports.subgraph import COLOURS, Subgraph
from knoten.text.xml import without_forbidden


def write(graph: Subgraph) -> str:
    statements = [
        "rankdir=BT",
        "node [shape=box, style=rounded, fontname=Helvetica]",
        "edge [fontname=Helvetica, fontsize=10]",
    ]
    for vertex in graph.vertices:
        statements.append(
            f"{_quoted(vertex.id)} [label={_label(*vertex.label)}, "
            f"color={_quoted(COLOURS[vertex.style])}, "
            f"type={_quoted(vertex.type)}, status={_quoted(vertex.status)}]"
        )
    for source, rel, to in graph.links:
        statements.append(f"{_quoted(source)} -> {_quoted(to)} [label={_label(rel)}]")
    body = "".join(f"  {statement};\n" for statement in statements)
    return f"digraph {_quoted(graph.name)} {{\n{body}}}\n"


def _quoted(*lines: str) -> str:
    text = "\\n".join(re.sub(r'["\\]', r"\\\g<0>", line) for line in lines)
    return f'"{without_forbidden(text)}"'  # Graphviz copies it into SVG as it is


def _label(*lines: str) -> str:
    return _quoted(*(line.replace("&", "&amp;") for line in lines))
