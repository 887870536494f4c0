import io
import json
import re
import shutil
from xml.etree import ElementTree

import networkx
import pytest

from tests.lab import run

TITLES = {
    "end": 'say "hi" \\N \\',
    "a b": "<b>&amp;</b> ]] --> %% {x|y} `z`",
    "ü.1": "降低 \x1b[1m \x7f \ufffe",
    "node": "long " * 9000,
}
LINKS = [
    ("a b", "end", "kn:tests"),
    ("a b", "end", "prov:used"),
    ("node", "gone", "prov:used"),
    ("ü.1", "a b", "prov:used"),
]


@pytest.fixture
def lab(lab):
    for key, title in TITLES.items():
        links = (f"{rel}={to}" for source, to, rel in LINKS if source == key)
        lab.node(key, *links, body=f"# {title}\n", results="{n: 3, x: .nan, deep: [1]}")
    return lab


@pytest.mark.parametrize("style", ["graphml", "json"])
def test_networkx_reads_back_every_node_and_link(lab, style):
    text = lab.cli("export", "--format", style).out
    if style == "json":
        graph = networkx.node_link_graph(json.loads(text))
    else:
        graph = networkx.read_graphml(io.BytesIO(text.encode()))
    assert (set(graph), sorted(graph.edges(data="rel"))) == ({*TITLES, "gone"}, LINKS)
    assert [graph.nodes[key]["title"] for key in ("end", "a b")] == [TITLES["end"], TITLES["a b"]]


@pytest.mark.skipif(not shutil.which("dot"), reason="this needs Graphviz's `dot` on the path")
def test_graphviz_draws_every_node_and_link(lab):
    assert lab.cli("export", "--format", "dot", "-o", lab.root / "g.dot").out.endswith(
        "5 nodes, 4 links\n"
    )
    read = json.loads(run("dot", "-Tjson0", "g.dot", cwd=lab.root).out, strict=False)
    names = [each["name"] for each in read["objects"]]
    assert set(names) == {*TITLES, "gone"}
    assert sorted((names[e["tail"]], names[e["head"]], e["label"]) for e in read["edges"]) == LINKS
    texts = ElementTree.fromstring(run("dot", "-Tsvg", "g.dot", cwd=lab.root).out).itertext()
    assert {TITLES["end"], TITLES["a b"]} <= set(texts)


def test_mermaid_holds_no_mark_of_a_title_s_own(lab):
    labels = re.findall(r'"(.*)"', lab.graph.export("mermaid").text)
    assert len(labels) == 5 + 4
    assert re.findall(r'["<>&`\[\]|%{}\\]', "".join(labels).replace("<br>", "")) == []


@pytest.mark.parametrize(
    ("hops", "nodes", "links"), [(0, 1, 0), (None, 2, 2), (2, 3, 3), (9, 3, 3)]
)
def test_a_neighbourhood_follows_links_both_ways(lab, hops, nodes, links):
    result = lab.graph.export("json", around="end", hops=hops)
    assert (result.nodes, result.links) == (nodes, links)
