"""Runs, wherever they are shown."""

import pytest

LOG = """\
loss,status,description
1.0,keep,baseline
1.01,discard,short linear warmup
0.9,keep,wider layers
0.95,discard,long warmup
0.5,discard,cheat by training on the test set
0.8,keep,deeper
"""


@pytest.fixture
def ids(lab):
    lab.save()
    return lab.graph.import_file(lab.write("night.csv", LOG), metric="loss:min").nodes


def test_each_list_gives_the_difference_and_the_keeps_since(lab, ids):
    alike = ["commit", "h", "--type", "idea", "--title", "Try a linear warmup"]
    for command in (["show", ids[1]], ["query", "linear"], ["index"], ["frontier"], alike):
        assert "loss 1.01 (+0.01), 2 keeps since" in lab.cli(*command).out


def test_only_kept_runs_hold_the_record(lab, ids):
    assert lab.graph.metric("loss").best.id == ids[5]
    lab.graph.update(ids[4], status="kept")
    assert lab.graph.metric("loss").best.id == lab.graph.frontier().runs[0].best.id == ids[4]


def test_a_claim_takes_the_place_of_its_runs(lab, ids):
    links = {"prov:wasDerivedFrom": [ids[1], ids[3]]}
    lab.graph.commit("ramp", type="finding", status="dead", title="A ramp helps", links=links)
    result = lab.graph.query("warmup")
    (hit,) = (hit for hit in result.hits if not hit.weak)
    assert (hit.id, {run.id for run in hit.folded}, result.total) == ("ramp", {ids[1], ids[3]}, 1)
    (series,) = lab.graph.frontier().runs
    assert (series.uncited, [run.id for run in series.nearest_misses]) == (1, [ids[4]])


def test_doubt_does_not_pass_from_run_to_run(lab, ids):
    assert lab.graph.update(ids[0], status="retracted").shaken == []


def test_diff_folds_runs_into_counts_and_keeps(lab, ids):
    result = lab.graph.diff("HEAD")
    (series,) = result.runs
    assert (result.new, series.discarded, [run.id for run in series.keeps]) == (
        [],
        3,
        [ids[0], ids[2], ids[5]],
    )
    assert (
        "- night: 6 runs (3 kept, 3 discarded, 0 crashed)"
        in lab.cli("diff", "HEAD", "--format", "markdown").out
    )


def test_no_read_runs_a_command(lab, ids):
    lab.node("e", repro="{cmd: touch ran}", kill_if="\"open('ran', 'w')\"", results="{n: 1}")
    lab.node("g", type="gate", check="\"__import__('os').system('touch ran')\"")
    for line in ("validate", "validate --against HEAD", "check e", "show e", "gates", "frontier", "index",
                 "query ran", "metric loss", "diff HEAD", "log e", "affected e", "rerun e"):  # fmt: skip
        assert "Traceback" not in lab.run("knoten", *line.split()).err
    assert not (lab.root / "ran").exists()


def test_retracting_a_keep_points_to_those_that_inherit_its_code(lab, ids):
    advice = f"--link prov:used={ids[2]}"
    assert advice in lab.cli("affected", ids[2]).out
    assert advice in lab.graph.update(ids[2], status="retracted").notes[0]
    assert lab.graph.affected(ids[5]).note is None
    lab.graph.update(ids[5], links={"prov:used": ids[2]})
    report = lab.cli("diff", "HEAD", "--format", "markdown").out
    assert f"best loss 1.0 ({ids[0]})" in report
    assert f"({ids[5]}): loss 0.8 (-0.1), 0 keeps since, in question" in report
    assert "is retracted, which puts 1 node in question" in lab.cli("affected", ids[2]).out


def test_a_run_is_filed_and_the_start_of_its_id_finds_it(lab, ids):
    assert lab.graph.log(ids[1]).events[0].event == "filed"
    assert ids[3] in lab.cli("show", "run-night-0004").out


def test_a_run_that_a_claim_cites_is_no_look_alike(lab, ids):
    told = lab.cli("idea", "Try a linear warmup", "--from", ids[1], "--from", ids[3], "--json").json
    assert "similar" not in told
    assert all(run in lab.text(told["node"]) for run in (ids[1], ids[3]))
