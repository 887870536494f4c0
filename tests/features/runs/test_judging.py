"""Keeping only significant gains, and sweeps."""

import pytest

from knoten import Refused


def measure(code, loss, **options):
    code.set_loss(loss)
    return code.graph.run(
        "python train.py", metric="loss:min", capture={"loss": r"loss: (\S+)"}, **options
    )


def test_a_gain_within_declared_noise_is_discarded_only_if_asked(code):
    base = measure(code, 1.0, noise=0.1).node
    small = measure(code, 0.75, keep="significant")
    assert (small.node_status, small.run.within_noise) == ("discarded", True)
    clear = measure(code, 0.7, keep="significant")
    assert (clear.node_status, clear.run.built_on, clear.run.within_noise) == ("kept", base, False)
    assert measure(code, 0.69).node_status == "kept"
    assert measure(code, 0.68, keep="significant", status="kept").node_status == "kept"


def test_with_unknown_noise_a_gain_is_kept_and_the_user_is_told(code):
    measure(code, 1.0)
    ran = measure(code, 0.99, keep="significant")
    assert ran.node_status == "kept"
    assert "noise of main is unknown" in str(ran.notes)
    assert "--seeds" in str(ran.notes)


def test_what_the_run_itself_tells_of_the_noise_counts(code):
    code.write("noisy.py", "import sys\nprint(1 - int(sys.argv[2]) / 100)\n")
    code.save()
    code.graph.run("python noisy.py --seed 1", metric="loss:min", capture={"loss": r"(\S+)"})
    lucky = code.graph.run("python noisy.py --seed 2", keep="significant")
    assert (lucky.node_status, lucky.run.within_noise) == ("discarded", True)


def test_trials_are_independent_and_kept_when_best_so_far(code):
    trials = [measure(code, 0.9, sweep=True), *(measure(code, loss) for loss in (0.5, 0.7, 0.4))]
    assert [ran.node_status for ran in trials] == ["kept", "kept", "discarded", "kept"]
    assert [ran.run.built_on for ran in trials] == [None] * 4
    assert "heads" not in str(trials[-1].notes)
    text = (code.graph.root / f"nodes/{trials[-1].node}.md").read_text()
    assert "sweep: true" in text
    assert "-LOSS = 1.0\n+LOSS = 0.4" in text


def test_a_trial_must_clearly_beat_the_best_if_asked(code):
    measure(code, 0.9, sweep=True, noise=0.01)
    statuses = [measure(code, loss, keep="significant").node_status for loss in (0.89, 0.8)]
    assert statuses == ["discarded", "kept"]


def test_one_trial_does_not_turn_a_loop_into_a_sweep(code):
    base = measure(code, 0.5).node
    trial = measure(code, 0.6, sweep=True)
    assert (trial.node_status, trial.run.built_on) == ("discarded", None)
    assert measure(code, 0.4).run.built_on == base


def test_a_success_without_any_result_is_not_kept_in_silence(code):
    measure(code, 0.5)
    ran = code.graph.run("true", series="other")
    assert "It gave no result, so it is kept unjudged" in str(ran.notes)


@pytest.mark.parametrize("bad", [{"keep": "best"}, {"noise": -1}, {"noise": float("nan")}])
def test_bad_judging_is_refused_before_the_command_runs(code, bad):
    with pytest.raises(Refused, match=next(iter(bad))):
        code.graph.run("touch ran", **bad)
    assert not (code.root / "ran").exists()


def test_a_run_s_own_seeds_decide_whether_its_gain_is_significant(code):
    options = {"metric": "loss:min", "capture": {"loss": r"(\S+)"}, "keep": "significant"}
    code.graph.run("echo 10", **options)
    noisy = code.graph.run("echo $((8 + {seed} % 2 * 3))", seeds=4, **options)
    assert (noisy.node_status, noisy.run.difference) == ("discarded", -0.5)


def test_the_backup_of_a_refused_run_has_its_final_status(code):
    measure(code, 1.0, noise=0.1)
    rule = "{id: timed, when_type: run, require_result: seconds, message: Time it.}"
    (code.graph.root / "graph.yaml").write_text(f"rules: [{rule}]\n")
    with pytest.raises(Refused):
        measure(code, 0.99, keep="significant")
    assert "status: discarded" in next(code.graph.root.glob(".knoten.draft-*/node.md")).read_text()
