"""Nodes and links in the formats that drawing and analysis tools read."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from knoten.model.node import Link
from knoten.model.plain import plain
from knoten.text.files import without_controls
from knoten.text.markdown import one_line
from knoten.text.values import Value
from knoten.text.xml import well_formed, without_forbidden

_LABEL_WIDTH, _LABEL_LENGTH = 32, 120
_COLOURS = {"alive": "#1a7f4b", "fallen": "#b3362b", "doubted": "#a86500", "other": "#667085"}


class Vertex(NamedTuple):
    id: str
    type: str
    status: str
    title: str
    tags: list[str]
    cause: str
    in_question: bool
    retracted: bool
    challenged: bool
    results: dict[str, Value]
    look: str
    """alive, fallen, doubted or other."""

    @property
    def label(self) -> list[str]:
        marks = {"retracted": self.retracted and self.status != "retracted"}
        marks |= {"in question": self.in_question, "challenged": self.challenged}
        standing = ", ".join(filter(None, [self.status, *filter(marks.get, marks)]))
        title = textwrap.wrap(one_line(without_controls(self.title), _LABEL_LENGTH), _LABEL_WIDTH)
        named = one_line(f"{self.id} ({standing})" if standing else self.id)
        return [without_forbidden(line) for line in (*title, named)]

    @property
    def attributes(self) -> dict[str, Value]:
        return {key: value for key, value in self._asdict().items() if key not in ("id", "look")}


Format = Callable[[str, list[Vertex], list[Link]], str]
"""From the graph's name, its nodes, and the links between them."""


def mermaid(name: str, vertices: list[Vertex], links: list[Link]) -> str:
    """Ids are numbered, since Mermaid reserves words and marks that a node's id may hold."""

    def text(*lines: str) -> str:
        coded = (re.sub(r"[^\w ,.?!'=/+()-]|_", lambda m: f"#{ord(m[0])};", line) for line in lines)
        return f'"{"<br>".join(coded)}"'

    number = {vertex.id: f"n{place}" for place, vertex in enumerate(vertices)}
    lines = [f"{number[v.id]}[{text(*v.label)}]:::{v.look}" for v in vertices]
    lines += [f"{number[source]} -->|{text(rel)}| {number[to]}" for source, rel, to in links]
    lines += [
        f"classDef {look} stroke:{colour},stroke-width:2px" for look, colour in _COLOURS.items()
    ]
    return "".join(["flowchart BT\n", *(f"  {line}\n" for line in lines)])


def dot(name: str, vertices: list[Vertex], links: list[Link]) -> str:
    def quoted(*lines: str) -> str:
        text = "\\n".join(re.sub(r'["\\]', r"\\\g<0>", line) for line in lines)
        return f'"{without_forbidden(text)}"'  # Graphviz copies it into SVG as it is

    def label(*lines: str) -> str:
        return quoted(*(line.replace("&", "&amp;") for line in lines))

    lines = ["rankdir=BT", "node [shape=box, style=rounded, fontname=Helvetica]"]
    lines += ["edge [fontname=Helvetica, fontsize=10]"]
    lines += [
        f"{quoted(v.id)} [label={label(*v.label)}, color={quoted(_COLOURS[v.look])}, "
        f"type={quoted(v.type)}, status={quoted(v.status)}]"
        for v in vertices
    ]
    lines += [f"{quoted(source)} -> {quoted(to)} [label={label(rel)}]" for source, rel, to in links]
    return "".join([f"digraph {quoted(name)} {{\n", *(f"  {line};\n" for line in lines), "}\n"])


def graphml(name: str, vertices: list[Vertex], links: list[Link]) -> str:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = ElementTree.Element("graph", id=name, edgedefault="directed")
    keys: dict[tuple[str, str, str], str] = {}

    def describe(element: ElementTree.Element, values: Iterator[tuple[str, Value]]) -> None:
        for key, value in values:
            kind = {bool: "boolean", str: "string"}.get(type(value), "double")
            data = keys.setdefault((element.tag, key, kind), f"d{len(keys)}")
            written = value if isinstance(value, str) else json.dumps(value)
            ElementTree.SubElement(element, "data", key=data).text = written

    for vertex in vertices:
        describe(ElementTree.SubElement(graph, "node", id=vertex.id), _flat(vertex))
    for source, rel, to in links:
        describe(
            ElementTree.SubElement(graph, "edge", source=source, target=to), iter([("rel", rel)])
        )
    for (domain, key, kind), data in keys.items():
        ElementTree.SubElement(
            root, "key", {"id": data, "for": domain, "attr.name": key, "attr.type": kind}
        )
    root.append(graph)
    ElementTree.indent(root)
    document = ElementTree.tostring(root, "unicode")
    return well_formed(f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n')


def _flat(vertex: Vertex) -> Iterator[tuple[str, Value]]:
    values = vertex.attributes | {"tags": ", ".join(vertex.tags), "results": None}
    values |= {f"results.{name}": value for name, value in vertex.results.items()}
    for key, value in values.items():
        if value is not None:
            yield key, json.dumps(plain(value)) if isinstance(value, list | dict) else value


def node_link(name: str, vertices: list[Vertex], links: list[Link]) -> str:
    """As networkx and d3 read it."""
    shape = {
        "directed": True,
        "multigraph": True,
        "graph": {"name": name},
        "nodes": [{"id": vertex.id, **vertex.attributes} for vertex in vertices],
        "edges": [{"source": source, "target": to, "rel": rel} for source, rel, to in links],
    }
    return json.dumps(plain(shape), indent=2) + "\n"


FORMATS: dict[str, Format] = {"mermaid": mermaid, "dot": dot, "graphml": graphml, "json": node_link}
