import re
import socket
import textwrap

import pytest
import rdflib
import rdflib.compare

from knoten import InvalidInput, TimeLimit
from tests.lab import POST_MORTEM, REPOSITORY

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # rdflib's, about itself

FORMATS = {"turtle": "turtle", "ntriples": "nt", "jsonld": "json-ld"}


def questions(language):
    found = re.findall(
        rf"(?s)```{language}\n(.*?) *```", (REPOSITORY / "docs/queries.md").read_text("utf-8")
    )
    return list(map(textwrap.dedent, found))


def exported(graph, style):
    return rdflib.Graph().parse(data=graph.export(style).text, format=FORMATS[style])


def test_the_manual_s_ten_questions_get_one_answer_from_match_sparql_and_rdflib(example):
    example.config(
        (example.root / "graph.yaml").read_text()
        + "packs: [kg]\nbase: https://example.org/tours/\n"
    )
    graph = example.graph
    graph.kg.create("paper", "Uniform maps")
    graph.kg.create(
        "dataset",
        "Thirty maps",
        edges=[{"target_id": "Uniform maps", "relation": "prov:wasDerivedFrom"}],
    )
    graph.update("exp-restarts-matched", links={"prov:used": "Thirty maps"})
    graph.update(
        "Uniform maps", status="retracted", fields={"cause": "no_signal"}, sections=POST_MORTEM
    )
    exports = [exported(graph, style) for style in FORMATS]
    assert len(questions("gql")) == 10
    for pattern, sparql in zip(questions("gql"), questions("sparql"), strict=True):
        expected, result = (
            sorted(tuple(row.values()) for row in graph.match(pattern).rows),
            graph.sparql(sparql),
        )
        assert expected and sorted(tuple(row.values()) for row in result.rows) == expected, pattern
        declared = "".join(
            f"PREFIX {name}: <{iri}>\n" for name, iri in result.prefixes.items() if name != "kn"
        )
        for export in exports:
            answers = export.query(declared + sparql.replace("kn:", ":"))
            plain = [
                tuple(
                    v.toPython()
                    if isinstance(v, rdflib.Literal)
                    else v.removeprefix(result.prefixes["node"])
                    for v in row
                )
                for row in answers
            ]
            assert sorted(plain) == expected, sparql


def test_odd_ids_and_text_survive_each_format_with_the_real_terms(lab):
    lab.write("nodes/a b>#.md", '---\ntype: "x y"\ncreated: 2026-01-02\nresults: {"total_µs/2": 1e-4, n: 3, big: .inf, no: .nan}\n'
              'links: [{rel: "mp:supports", to: c., weight: 0.5}]\n---\n# "Q" \\u0041 \u2028 \x07\n')  # fmt: skip
    first, *others = (exported(lab.graph, style) for style in FORMATS)
    assert all(rdflib.compare.isomorphic(first, other) for other in others)
    assert (
        None,
        rdflib.URIRef("http://purl.org/mp/supports"),
        rdflib.URIRef("urn:knoten:graph:lab/c%2E"),
    ) in first
    assert (None, rdflib.RDF.type, rdflib.PROV.Entity) in first
    assert {0.0001, 3, 0.5, lab.graph.show("a b>#").title} <= {
        value.toPython() for value in first.objects()
    }


def test_folders_are_named_graphs_and_subtypes_match_their_kind(lab):
    lab.config("packs: [kg]")
    lab.node("north/p", type="document", entity_type="paper")
    lab.node("q", type="document")

    def found(query):
        return sorted(row["n"] for row in lab.graph.sparql(query).rows)

    assert (found("SELECT ?n { ?n a :document }"), found("SELECT ?n { ?n a :paper }")) == (
        ["p", "q"],
        ["p"],
    )
    assert (
        found("SELECT ?n { GRAPH graph:north { ?n a :entity } }")
        == found("SELECT ?n FROM graph:north { ?n a :entity }")
        == ["p"]
    )
    assert lab.cli("sparql", "ASK { ?n a :service }", "--json").json == {
        "head": {},
        "boolean": False,
    }
    assert lab.cli("sparql", "CONSTRUCT { ?n a :x } { ?n a :paper }").out.count(" .\n") == 1


def test_no_query_writes_or_reaches_the_network(lab):
    lab.node("a", results="{x: true}")
    with socket.create_server(("127.0.0.1", 0)) as own:
        own.setblocking(False)
        url = f"<http://127.0.0.1:{own.getsockname()[1]}/>"
        for query in (
            f"ASK {{ service silent {url} {{ ?s ?p ?o }} }}",
            f"PREFIX : {url} ASK {{ ?s ?p trueSERVICE:x {{ ?a ?b ?c }} }}",
            f"ASK {{ \\u0053ERVICE {url} {{ ?s ?p ?o }} }}",
            f"LOAD {url}",
            "INSERT DATA { :a :b :c }",
        ):
            with pytest.raises(InvalidInput):
                lab.graph.sparql(query)
        assert (
            lab.graph.sparql(f"SELECT ?service FROM {url} {{ ?service ?p 'SERVICE' }}").rows == []
        )
        with pytest.raises(BlockingIOError):
            own.accept()


def test_a_cross_join_ends_at_its_time_limit(example):
    with pytest.raises(TimeLimit):
        example.graph.sparql(
            "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }", timeout=0.3
        )
