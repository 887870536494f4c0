"""GraphML, the XML format for graphs."""

from __future__ import annotations

import json
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from knoten.features.exports.subgraph import Subgraph, Vertex
from knoten.model.plain import plain
from knoten.text.values import Value
from knoten.text.xml import well_formed

_TYPE_NAMES = {bool: "boolean", str: "string"}

_KeyIds = dict[tuple[str, str, str], str]
"""The id of each attribute that is in use, by its element's tag, its name and its type."""


def write(graph: Subgraph) -> str:
    body = Element("graph", id=graph.name, edgedefault="directed")
    key_ids: _KeyIds = {}
    for vertex in graph.vertices:
        _add_data(SubElement(body, "node", id=vertex.id), _flat_attributes(vertex), key_ids)
    for source, rel, to in graph.links:
        _add_data(SubElement(body, "edge", source=source, target=to), {"rel": rel}, key_ids)
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for (tag, name, type_name), key_id in key_ids.items():
        declaration = {"id": key_id, "for": tag, "attr.name": name, "attr.type": type_name}
        SubElement(root, "key", declaration)
    root.append(body)
    ElementTree.indent(root)
    document = ElementTree.tostring(root, "unicode")
    return well_formed(f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n')


def _add_data(element: Element, attributes: dict[str, Value], key_ids: _KeyIds) -> None:
    """Gives a node or an edge its attributes, and enters the new ones in `key_ids`."""
    for name, value in attributes.items():
        type_name = _TYPE_NAMES.get(type(value), "double")
        key_id = key_ids.setdefault((element.tag, name, type_name), f"d{len(key_ids)}")
        text = value if isinstance(value, str) else json.dumps(value)
        SubElement(element, "data", key=key_id).text = text


def _flat_attributes(vertex: Vertex) -> dict[str, Value]:
    """A vertex's attributes as scalars. Each result is an attribute of its own."""
    attributes = vertex.attributes | {"tags": ", ".join(vertex.tags)}
    del attributes["results"]
    for name, value in vertex.results.items():
        if isinstance(value, list | dict):
            attributes[f"results.{name}"] = json.dumps(plain(value))
        elif value is not None:
            attributes[f"results.{name}"] = value
    return attributes
