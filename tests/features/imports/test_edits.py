import csv
import io
import json
import re

import pytest

from knoten import Graph
from knoten.text.yaml_write import node_file
from tests.lab import DATA, Lab, files, needs_data


def change(old, new, path="train.py"):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


DEEPER = change("DEPTH = 2", "DEPTH = 4")
ROWS = [
    {"pr": 11, "description": "baseline", "status": "keep", "diff": ""},
    {"pr": 12, "description": "one idea", "status": "discard", "diff": DEEPER},
]


def as_lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def as_table(rows):
    text = io.StringIO()
    csv.writer(text).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()


def load(lab, rows, form=as_lines):
    return lab.graph.import_file(lab.write("night.log", form(rows)))


@pytest.mark.parametrize("form", [as_lines, as_table])
def test_a_log_gives_edits_and_needs_no_metric(lab, form):
    imported = load(lab, ROWS, form)
    first, second = imported.nodes
    assert (imported.series[0].metric, imported.series[0].diffs) == (None, 1)
    assert [run.id for run in lab.graph.tried(diff=DEEPER).same] == [second]
    assert "logged" not in lab.text(second)
    assert "edit" not in lab.text(first)  # unknown, which is not the same as no change
    assert lab.cli("index", "--where", "results.pr=12", "--ids").out == f"{second}\n"
    again = load(lab, ROWS, form).series[0]
    assert (again.known, again.changed_rows, lab.broken()) == (2, [], [])


def test_an_identifier_leaves_the_metric_to_another_column(lab):
    rows = [{"job_id": 7, "pr": 0.5, "description": "a", "status": "keep"}]
    assert load(lab, rows).series[0].metric == "pr"


@pytest.mark.parametrize(("cell", "place"), [(0.25, "results"), ("- a small one", "logged")])
def test_a_diff_that_is_none_stays_an_ordinary_cell(lab, cell, place):
    (run_id,) = load(lab, [{"metric": 1, "description": "a", "status": "keep", "diff": cell}]).nodes
    assert re.search(rf"{place}:\n(  metric: 1\n)?  diff: ", lab.text(run_id))


def test_a_long_diff_in_a_table_is_attached(lab):
    long = "--- a/x.py\n+++ b/x.py\n@@ -0,0 +1,20000 @@\n" + "+x = f(x)\n" * 20_000
    (run_id,) = load(lab, [ROWS[1] | {"diff": long}], as_table).nodes
    assert lab.graph.show(run_id).attachments == [f"attachments/{run_id}/edit.diff"]
    assert len(lab.graph.tried(diff=long).same) == 1


@pytest.mark.parametrize(
    "secret",
    [
        change("A=1", "A=hunter2", ".env"),
        change("A=1", "A=hunter2", "notes.txt").replace("a/notes.txt", "a/.env"),
        change("key = None", "key = 'hunter2-0123456789'", "client.py"),
        change("x", "-----BEGIN RSA PRIVATE KEY-----\n+hunter2", "deploy.txt"),
    ],
)
def test_a_file_with_a_secret_is_left_out_and_named(lab, monkeypatch, secret):
    monkeypatch.setenv("MY_API_TOKEN", "hunter2-0123456789")
    imported = load(lab, [ROWS[1] | {"diff": DEEPER + secret}, ROWS[0] | {"diff": secret}])
    (lab.root / "night.log").unlink()
    assert not any(b"hunter2" in data for data in files(lab.root).values())
    assert any("may hold a secret" in note for note in imported.notes)
    assert all("left_out" in lab.text(run_id) for run_id in imported.nodes)
    assert [run.id for run in lab.graph.tried(diff=DEEPER).same] == imported.nodes[:1]


def test_a_row_that_the_first_release_filed_has_not_changed(lab):
    fields = {"type": "run", "status": "discarded", "series": "night", "step": 1, "metric": "pr"}
    fields |= {"results": {"pr": 12}, "logged": {"diff": DEEPER}, "repro": {"row": "d200fa13"}}
    lab.write("nodes/run-night-0001-abcd.md", node_file(fields) + b"\n# one idea\n")
    imported = load(lab, ROWS[1:])
    assert (imported.nodes, imported.series[0].known, imported.series[0].changed_rows) == (
        [],
        1,
        [],
    )


@needs_data
def test_a_real_programme_s_repeats_are_found(tmp_path):
    Graph.init("g", parent=tmp_path)
    lab, log = Lab(tmp_path / "g"), DATA / "repeats/runs.jsonl"
    assert lab.graph.import_file(log).series[0].metric is None
    assert lab.graph.import_file(log).nodes == []
    rows = [json.loads(line) for line in log.read_text("utf-8").split("\n") if line]
    diffs = {row["pr"]: row["diff"] for row in rows}
    for line in (DATA / "repeats/same-edit.tsv").read_text().splitlines()[1::8]:
        repeat, *earlier = map(int, re.findall(r"\d+", line))
        same = lab.graph.tried(diff=diffs[repeat]).same
        assert {rows[run.step - 1]["pr"] for run in same} >= set(earlier)
