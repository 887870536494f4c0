import csv
import sys

import pytest

from knoten import InvalidInput
from knoten.engine.workspace import Workspace
from knoten.serve.tools import Toolbox
from tests.daily.nights import night


@pytest.fixture
def lab(lab):
    return night(lab)


def steps(lab, *flags):
    ran = lab.cli("index", "--ids", *flags)
    assert ran.code == 0, ran.err
    return " ".join(ran.out.replace("run-", "").split())


@pytest.mark.parametrize(
    ("conditions", "found"),
    [
        (["loss<0.6"], "3"),
        (["loss <= 0.6"], "1 3"),
        (["results.loss>=0.6"], "1 2"),
        (["loss>0.4", "loss<0.9"], "1"),
        (["loss!=0.4", "loss!=0.90"], "1"),
        (["loss=0.4", "loss=0.9"], "2 3"),
        (["loss=0.4", "loss=0.9", "loss<0.5"], "3"),
        (["val.acc>0.5"], "3"),
        (["LR>0.01"], "2 3"),
        (["params.LR=1e-2"], "1"),
        (["LR>0.01", "loss<0.5"], "3"),
        (["batch>512K"], "4"),
        (["status!=kept"], "2 4"),
        (["created>2026-03-01"], "2"),
        (["params.id==1+1"], "2"),
    ],
)
def test_where_compares_results_and_parameters(lab, conditions, found):
    assert steps(lab, *(f"--where={each}" for each in conditions)) == found


def test_keys_that_users_wrote_keep_their_meaning(lab):
    lab.node("own", lr="0.1", params="{LR: 0.10}", rule="a<b=c", results="{p<0.05: true}")
    assert steps(lab, "--where", "lr=0.1") == "own"
    assert "'params.lr'" in lab.graph.index(where="lr>0").note
    assert steps(lab, "--where", "params.LR=0.10") == "own 2"
    assert steps(lab, "--where", "params.LR=0.1") == "2"
    assert steps(lab, "--where", "params.LR>0.05") == "own 2"
    assert steps(lab, "--where", "params.l_r>0.05") == "own 2"
    assert steps(lab, "--where", "rule=a<b=c") == "own"
    assert steps(lab, "--where", "results.p<0.05=true") == "own"


def test_python_and_mcp_say_the_same(lab):
    for where in (["loss<0.9", "LR!=0.01"], {"loss<": 0.9, "LR!=": ["0.01"]}, {"step": "3"}):
        assert [row.id for row in lab.graph.index(where=where).nodes] == ["run-3"]
        arguments = {"where": where, "sort": "loss"}
        answer = Toolbox().call(Workspace(lab.root), "knoten_index", arguments)
        assert [(row["id"], row["sort_value"]) for row in answer["nodes"]] == [("run-3", 0.4)]


@pytest.mark.parametrize("text", ["loss", "<3", "=3", "loss<", "loss>low", "loss<.nan"])
def test_a_malformed_condition_is_named(lab, text):
    ran = lab.cli("index", "--where", text)
    assert (ran.code, f"'{text}'" in ran.err) == (2, True)
    with pytest.raises(InvalidInput):
        lab.graph.index(where=[text])


def test_a_name_that_no_node_has_gets_the_nearest(lab):
    note = "No node has 'los'. Did you mean 'loss'?"
    assert lab.graph.index(where="los<1", sort="los").note == note
    assert "'params.batch'?" in lab.graph.index(sort="params.bach").note
    assert lab.graph.index(where="loss<0").note is None


@pytest.mark.parametrize(
    ("sort", "order"),
    [
        ("loss", "3 1 2 4"),
        ("loss:desc", "2 1 3 4"),
        ("results.val.acc", "3 1 2 4"),
        ("val.acc:asc", "2 1 3 4"),
        ("LR", "1 3 2 4"),
        ("params.lr:desc", "2 3 1 4"),
        ("batch", "4 1 2 3"),
    ],
)
def test_sort_puts_the_best_first_and_those_without_it_last(lab, sort, order):
    assert steps(lab, "--sort", sort) == order
    assert steps(lab, "--sort", sort, "--limit", 1) == order[0]


def test_sorted_rows_show_the_value(lab):
    lab.node("odd", results="{LR: auto}")
    lines = lab.cli("index", "--sort", "LR:desc").out.splitlines()
    assert ("LR 0.1 " in lines[0], "LR auto" in lines[3], "LR" in lines[4]) == (True, True, False)
    assert lab.cli("index", "--sort", "loss").out.count("loss 0.4") == 1
    assert "names nothing" in lab.cli("index", "--sort", ":desc").err


def test_the_csv_ends_with_the_parameters(lab):
    lab.node("odd", results="{params.LR: 7}")
    header, *rows = csv.reader(lab.cli("index", "--format", "csv").out.splitlines())
    assert header[-4:] == ["params.params.LR", "params.id", "params.lr", "params.batch"]
    assert len(set(header)) == len(header)
    assert rows[2][-4:] == ["0.1", "'=1+1", "", ""]


@pytest.mark.parametrize("flags", [[], ["--where", "length<9000", "--sort", "length"]])
def test_a_graph_without_runs_is_spared_the_code_that_reads_them(example, flags):
    for run in (example.root / "nodes").glob("run-*.md"):
        run.unlink()
    example.cli("index", *flags)
    ran = example.run(sys.executable, "-X", "importtime", "-m", "knoten", "index", *flags)
    assert "exp-steepest" in ran.out
    assert ("knoten.daily.listing" in ran.err) == bool(flags)
    assert not any(
        name in ran.err for name in ("knoten.text.settings", "knoten.analysis.loops.noise")
    )
