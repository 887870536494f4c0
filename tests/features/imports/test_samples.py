"""Each sample of a public shape gives its expected answer, at once or by the command that is printed."""

import json
import shlex

import pytest

from knoten import Graph
from tests.lab import DATA, Lab, needs_data

SAMPLES = DATA / "imports"
LISTING = SAMPLES / "expected.json"
EXPECTED = json.loads(LISTING.read_text()) if LISTING.exists() else {}
EXPECTED.pop("_about", None)


@needs_data
@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_gives_its_expected_answer(tmp_path, name):
    Graph.init("g", parent=tmp_path, git=False)
    lab, case = Lab(tmp_path / "g"), EXPECTED[name]
    ran = lab.cli("import", SAMPLES / name)
    if ran.code:
        assert all(word in ran.err for word in case["message_should_name"]), ran.err
        words = shlex.split(ran.err.splitlines()[-1])
        words = words[words.index("import") :]
        if ":" in (told := case["once_told"]["told"]):
            words[-1] = told
        ran = lab.cli(*words)
    assert ran.code == 0, ran.err

    case = case.get("once_told", case)
    rows = lab.graph.index(types="run", limit=100).nodes
    statuses = [row.status for row in rows]
    metric = lab.graph.metric(case["metric"] or rows[0].run.metric)
    assert (len(rows), statuses.count("kept"), statuses.count("crashed")) == (
        case["runs"],
        case["kept"],
        case["crashed"],
    )
    assert (metric.goal, metric.best.value) == (case["goal"], case["best"])
    for series in case.get("series", ()):
        own = [row for row in rows if row.run.metric == series["metric"]]
        best = lab.graph.metric(series["metric"]).best.value
        assert (len(own), best) == (series["runs"], series["best"])
    if "without_result" in case:
        assert sum(row.run.value is None for row in rows) == case["without_result"]

    again = lab.cli("import", SAMPLES / name, "--json").json
    assert again["nodes"] == []
    assert [(each["changed_rows"], each["gone"]) for each in again["series"]] == [([], [])] * len(
        again["series"]
    )
    assert lab.cli("digest").code == 0
