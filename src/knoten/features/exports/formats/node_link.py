"""Node-link JSON, as networkx and d3 read it."""

from __future__ import annotations

import json

from knoten.features.exports.subgraph import Subgraph
from knoten.model.plain import plain


def write(graph: Subgraph) -> str:
    document = {
        "directed": True,
        "multigraph": True,
        "graph": {"name": graph.name},
        "nodes": [{"id": vertex.id, **vertex.attributes} for vertex in graph.vertices],
        "edges": [{"source": source, "target": to, "rel": rel} for source, rel, to in graph.links],
    }
    return json.dumps(plain(document), indent=2) + "\n"
