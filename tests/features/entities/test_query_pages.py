"""`kg.query` pages and keeps to its namespace alike in each of its languages."""

import pytest

from tests.lab import POST_MORTEM

NAMES = [f"Method {letter}" for letter in "ABCDE"]


@pytest.fixture
def chain(lab):
    """Five concepts that extend one root, and two more in another namespace."""
    lab.node("base", type="dataset", body="# Base\n")
    for number, name in enumerate(NAMES):
        lab.node(f"m{number}", "extends=base", type="concept", body=f"# {name}\n")
    lab.node("far", "extends=farther", type="concept", namespace="2024", body="# Far\n")
    lab.node("farther", type="concept", namespace="2024", body="# Farther\n")
    return lab.graph.kg


@pytest.mark.parametrize(
    ("query", "column"),
    [
        ("MATCH (a:concept) RETURN a.name SKIP %d", "a_name"),
        ("SELECT ?a WHERE { ?a :extends ?b } OFFSET %d", "a_name"),
        ("SELECT ?a WHERE { ?a :extends ?b } LIMIT 9 SKIP %d", "a_name"),
        ("SELECT ?n { ?a a :concept ; :name ?n } OFFSET %d", "n"),
        ("select ?n { ?a a :concept ; :name ?n } order by ?n skip %d limit 9", "n"),
        ("\ufeff# OFFSET 7 {\nSELECT ?n { ?a a :concept ; :name ?n FILTER(?n != '} OFFSET 7') } OFFSET # 7\n%d", "n"),
        ("SELECT ?n { { SELECT ?a { ?a a :concept } OFFSET 0 } ?a :name ?n } OFFSET %d VALUES ?offset { 7 }", "n"),
    ],
)  # fmt: skip
def test_following_next_offset_gives_each_row_once(chain, query, column):
    pages = [chain.query(query % offset, page_size=2) for offset in (0, 2, 4)]
    assert [(page["offset"], page.get("next_offset")) for page in pages] == [(0, 2), (2, 4), (4, None)]  # fmt: skip
    assert sorted(row[column] for page in pages for row in page["rows"]) == NAMES


def test_a_subquery_s_offset_is_not_the_page_s(chain):
    page = chain.query("SELECT ?a { { SELECT ?a { ?a a :concept } ORDER BY ?a OFFSET 4 } }")
    assert (page["offset"], page["rows"]) == (0, [{"a": "m4"}])


@pytest.mark.parametrize(
    ("namespace", "concepts", "edges"), [("local", 5, 5), ("2024", 2, 1), ("unused", 0, 0)]
)
def test_every_language_keeps_to_the_namespace(chain, namespace, concepts, edges):
    def count(query):
        return len(chain.query(query, namespace=namespace)["rows"])

    assert count("SELECT * { ?a a :concept }") == count("MATCH (a:concept) RETURN a") == concepts
    assert count("SELECT * { ?a :extends ?b }") == count("MATCH (e:edge) RETURN e.id") == edges
    assert count("SELECT ?a WHERE { ?a :extends ?b }") == edges


def test_events_keep_to_the_namespace(lab):
    made = lab.graph.kg.create("concept", "Far", namespace="other")
    query = "MATCH (e:event) RETURN e.target_id"
    assert lab.graph.kg.query(query)["rows"] == []
    assert lab.graph.kg.query(query, namespace="other")["rows"] == [{"e_target_id": made["id"]}]


def test_doubt_still_comes_from_other_namespaces(lab, chain):
    lab.node("use", "prov:wasDerivedFrom=far", type="concept")
    lab.graph.update("far", status="retracted", fields={"cause": "no_signal"}, sections=POST_MORTEM)
    assert chain.query("SELECT * { ?a :inQuestion true }")["rows"] == [{"a": "use"}]
