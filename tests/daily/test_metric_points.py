"""The order of a metric's points, and what is said beside them."""

import pytest


@pytest.fixture
def point(lab):
    lab.config("name: lab\nmetrics:\n  loss: {goal: min}\n")

    def write(name, value, *links, created="2026-01-02", **fields):
        lab.node(name, *links, created=created, results=f"{{loss: {value}}}", **fields)

    return write


@pytest.fixture
def night(point):
    run = {"type": "run", "status": "kept", "series": "night", "metric": "loss"}
    point("run-z", 1.0, step=1, knoten="{noise: 0.1}", **run)
    point("run-y", 0.9, "kn:builtOn=run-z", step=2, **run)
    point("again-y", 1.05, "mp:supports=run-y", type="replication")
    point("again-z", 0.98, "mp:supports=run-z", type="replication")


def order(lab):
    return [point.id for point in lab.graph.metric("loss").points]


def test_a_rerun_follows_its_original_and_is_no_baseline(lab, night):
    assert order(lab) == ["run-z", "again-z", "run-y", "again-y"]
    rows = lab.cli("metric", "loss").out.splitlines()[1:]
    assert ["baseline" in row for row in rows] == [True, False, False, False]
    assert "-0.1 within noise" in rows[2]


def test_links_order_one_day_and_ids_the_rest(lab, point):
    point("a", 1, "prov:wasDerivedFrom=c")
    point("b", 1)
    point("c", 1)
    point("d", 1)
    point("early", 1, "prov:used=d", created="2026-01-01")
    assert order(lab) == ["early", "b", "c", "a", "d"]


def test_a_circle_of_links_loses_no_point(lab, point):
    point("a", 1, "prov:used=b")
    point("b", 1, "prov:used=a", "prov:used=b")
    point("c", 1, "prov:used=b")
    point("later", 1, created="2026-01-03")
    assert order(lab) == ["a", "b", "c", "later"]


def test_a_series_follows_the_one_that_it_continues(lab, point, night):
    run = {"type": "run", "status": "kept", "series": "another", "metric": "loss"}
    point("next", 0.8, "kn:builtOn=run-z", step=1, **run)
    assert order(lab)[-1] == "next"


def test_a_record_is_shown_with_its_reruns(lab, point, request):
    lab.save()
    request.getfixturevalue("night")
    for command in (["metric"], ["metric", "loss"], ["diff", "HEAD"]):
        assert "; -0.1 within noise; reruns gave 1.05" in lab.cli(*command).out
