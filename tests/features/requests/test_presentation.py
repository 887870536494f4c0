"""How results look: khive's `presentation` and `format`."""

from datetime import timedelta

import pytest

from knoten import Graph, InvalidInput
from tests.lab import clock, files


def results(graph, ops, **options):
    return [entry["result"] for entry in graph.request(ops, **options)["results"]]


def test_an_agent_gets_short_ids_that_work_and_the_users_data_whole(lab, kg):
    uuid = kg.get("LoRA")["id"]
    data = {"parent_id": uuid, "none": None, "seen_at": "2020-01-01T00:00:00Z"}
    full = kg.create("dataset", "Tiny", description=uuid, properties=data)
    later = Graph(lab.root, clock=lambda: clock() + timedelta(hours=3, minutes=5))
    page, got = results(
        later, 'list(kind="dataset", after="") | get(id=$prev.entities[0].id)', presentation="agent"
    )
    assert page["entities"] == [
        {
            "id": full["id"][:8],
            "node": full["node"],
            "namespace": "local",
            "kind": "dataset",
            "name": "Tiny",
            "description": uuid,
            "properties": data,
            "created_at": "3h ago",
            "updated_at": "3h ago",
        }
    ]
    assert page["next_after"] is None
    assert got == kg.get(full["id"][:8]) == kg.get("Tiny")


def test_a_cursor_an_empty_page_and_knoten_s_own_results_stay_whole(lab, kg):
    ops = '[list(kind="concept", after="", limit=1), list(kind="org"), knoten.index()]'
    whole, brief = results(lab.graph, ops), results(lab.graph, ops, presentation="agent")
    assert (brief[0]["next_after"], brief[1:]) == (whole[0]["next_after"], whole[1:])
    assert results(lab.graph, ops, presentation="human") == whole


@pytest.mark.parametrize(("format", "is_one_a_table"), [("table", True), ("auto", False)])
def test_lists_of_records_become_tables(lab, kg, format, is_one_a_table):
    kg.create("org", "A | B", description="Two\nlines")
    kg.create("org", "C")
    ops = 'query(query="MATCH (a:org) RETURN a.name, a.description")'
    several, one = results(lab.graph, f'[{ops}, neighbors(id="DoRA")]', format=format)
    header, rule, *rows = several["rows"].split("\n")
    assert (header, rule) == ("| a_name | a_description |", "| --- | --- |")
    assert sorted(rows) == ["| A \\| B | Two lines |", "| C |  |"]
    assert isinstance(one, str) == is_one_a_table


@pytest.mark.parametrize("option", ["presentation", "format"])
def test_a_wrong_option_runs_nothing(lab, option):
    before = files(lab.root)
    with pytest.raises(InvalidInput, match=f"no {option} 'tidy'"):
        lab.graph.request('create(kind="org", name="A")', **{option: "tidy"})
    assert files(lab.root) == before
