"""A series that was judged by the wrong goal."""

import pytest

from tests.lab import files


@pytest.fixture
def night(lab, monkeypatch):
    """Runs a series under the goal of the moment, and gives the runs' ids."""
    lab.goal = lambda goal: lab.config(f"name: lab\nmetrics:\n  acc: {{goal: {goal}}}\n")
    lab.goal("min")
    monkeypatch.chdir(lab.root)

    def run(*values, series="night", **options):
        options |= {"series": series, "capture": {"acc": r"(\S+)"}}
        return [lab.graph.run(["echo", str(value)], **options).node for value in values]

    return run


def statuses(lab, ids):
    return "".join(lab.graph.show(key).run.status[0] for key in ids)


def test_it_warns_and_mends_once(lab, night):
    ids = night(0.5, 0.7, 0.4, 0.6, 0.65, 0.8)
    assert (statuses(lab, ids), lab.warned()) == ("kdkddd", [])
    lab.goal("max")
    assert lab.warned() == [(ids[1], "wrong-goal")]
    assert "knoten rejudge acc" in lab.cli("validate").out

    before = files(lab.root)
    assert "+status: kept" in lab.graph.rejudge("acc", dry_run=True).diff
    assert files(lab.root) == before
    out = lab.cli("rejudge", "acc").out
    assert f"The baseline is now {ids[5]} (acc 0.8)" in out
    assert "may not hold its code" in out
    assert (statuses(lab, ids), lab.warned()) == ("kkdddk", [])
    assert "status was 'kept' until" in lab.cli("show", ids[2]).out
    assert lab.graph.rejudge("acc").changed == []

    assert lab.graph.show(ids[5]).run.built_on == ids[2]
    assert lab.graph.metric("acc").best.id == ids[5]
    (following,) = night(0.75)
    run = lab.graph.show(following).run
    assert (run.status, run.built_on, lab.warned()) == ("discarded", ids[5], [])


def test_runs_since_the_mending_are_replayed_too(lab, night):
    ids = night(0.5, 0.9, 0.4, 0.3)
    lab.goal("max")
    ids += night(0.6, 0.1, 0.95)
    lab.graph.rejudge("acc")
    assert statuses(lab, ids) == "kkddddk"


def test_it_can_be_undone(lab, night):
    ids = night(0.5, 0.7, 0.4, 0.45, 0.3, 0.8)
    was = statuses(lab, ids)
    for goal in ("max", "min"):
        lab.goal(goal)
        assert lab.graph.rejudge("acc").changed
    assert statuses(lab, ids) == was


def test_an_override_stays(lab, night):
    ids = night(0.5, 0.9, 0.6, 0.4, 0.95)
    lab.graph.update(ids[2], status="kept")
    lab.graph.update(ids[4], tags="odd")
    lab.goal("max")
    lab.graph.rejudge("acc")
    assert statuses(lab, ids) == "kkkdk"
    lab.graph.update(ids[3], status="kept")
    assert (lab.warned(), lab.graph.rejudge("acc").changed) == ([], [])


def test_decisions_that_were_not_knoten_s_are_no_sign(lab, night):
    for key in night(0.5, 0.6, 0.7, series="overridden")[1:]:
        lab.graph.update(key, status="kept")
    night(0.5, series="chosen")
    night(0.6, series="chosen", status="kept")
    night(0.4, 0.9, series="chosen")
    night(0.5, series="significant", noise=0.1)
    night(0.49, 0.48, series="significant", status="discarded")
    log = "acc,status,description\n0.5,keep,a\n0.6,keep,b\n0.7,keep,c\n0.1,discard,d\n"
    lab.graph.import_file(lab.write("log.csv", log), metric="acc")
    for step, value in enumerate((0.5, 0.6, 0.7), 1):
        links = [f"kn:builtOn=own-{step - 1}"] if step > 1 else []
        fields = {"series": "own", "step": step, "metric": "acc", "results": f"{{acc: {value}}}"}
        lab.node(f"own-{step}", *links, type="run", status="kept", goal="max", **fields)
    assert (lab.warned(), lab.graph.rejudge("acc").changed) == ([], [])


def test_one_wrong_status_gives_no_warning_but_is_mended(lab, night):
    ids = night(0.5, 0.7)
    lab.goal("max")
    assert lab.warned() == []
    assert lab.graph.rejudge("acc").series[0].kept == [ids[1]]


def test_the_trials_of_a_sweep_are_replayed(lab, night):
    trials = [(0.5, "kept"), (0.7, "discarded"), (0.4, "kept"), (0.6, "discarded")]
    for step, (value, status) in enumerate(trials, 1):
        fields = {"series": "sweep", "step": step, "metric": "acc", "results": f"{{acc: {value}}}"}
        lab.node(f"t{step}", type="run", status=status, knoten="{sweep: true}", **fields)
    assert lab.warned() == []
    lab.goal("max")
    assert lab.graph.rejudge("acc").series[0].baseline.id == "t2"
    assert (statuses(lab, ["t1", "t2", "t3", "t4"]), lab.warned()) == ("kkdd", [])


def test_the_record_accepts_it_even_if_a_claim_loses_evidence(lab, night):
    ids = night(0.5, 0.7, 0.4)
    lab.node("claim", f"prov:wasDerivedFrom={ids[2]}", type="hypothesis", kill_if="acc < 0.45")
    lab.save()
    lab.goal("max")
    lab.graph.rejudge("acc")
    lab.git("add", "-A")
    assert lab.graph.validate(commit_message="Mend the goal").valid
    assert lab.graph.validate(against="HEAD").valid


def test_it_names_the_claims_whose_gain_has_the_old_sign(lab, night):
    ids = night(0.5, 0.7, 0.4)
    lab.node("claim")
    lab.graph.update("claim", from_runs=(ids[0], ids[1]))
    lab.goal("max")
    assert "The gain of claim may have the wrong sign" in lab.graph.rejudge("acc").notes[0]


def test_the_metric_must_be_declared(lab, night):
    with lab.refused("no metric 'acc:max'"):
        lab.graph.rejudge("acc:max")
