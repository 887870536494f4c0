"""`compare`, and `update --from-runs`."""

import json
import math
import statistics

import pytest

from knoten import InvalidInput

CONFIG = "name: lab\nmetrics:\n  loss: {goal: min}\n  acc: {goal: max}\n"


@pytest.fixture
def add(lab):
    """Writes a run by hand. Its value is a number, or a mapping of seeds to numbers."""
    lab.config(CONFIG)
    lab.node("claim", type="hypothesis", status="open")
    lab.node("clear", type="gate", status="active", check="gain > 2 * gain_se")
    steps = iter(range(1, 99))

    def write(name, value, *links, metric="loss", type="run", status="kept", own=None, **fields):
        own = dict(own or {})
        if isinstance(value, dict):
            own["seeds"] = [{"seed": k, "results": {metric: v}} for k, v in value.items()]
            value = statistics.mean(value.values())
        if type == "run":
            fields = {"series": "night", "step": next(steps), "metric": metric} | fields
        fields |= {"results": json.dumps({metric: value}), "knoten": json.dumps(own)}
        lab.node(name, *links, type=type, status=status, **fields)

    return write


def test_the_same_seeds_are_paired(lab, add):
    add("a", {0: 1.0, 1: 2.0, 2: 3.0})
    add("b", {2: 2.7, 0: 0.9, 1: 1.8})
    found = lab.graph.compare("a", "b").contrast
    assert (found.basis, found.n, found.difference, found.gain) == ("pairs", 3, -0.2, 0.2)
    assert found.gain_se == pytest.approx(0.1 / math.sqrt(3), rel=0.01)
    assert found.within_noise is False
    assert lab.graph.compare("b", "a").contrast.gain == -0.2


@pytest.mark.parametrize(("shift", "reach"), [(0.1, None), (0.2, 4.3), (0.3, None)])
def test_a_gain_that_three_pairs_cannot_tell_from_luck_says_so(lab, add, shift, reach):
    add("a", {0: 1.0, 1: 2.0, 2: 3.0})
    add("b", {0: 1.1 - shift, 1: 2.0 - shift, 2: 2.9 - shift})  # 1.7, 3.5 and 5.2 errors
    assert lab.graph.compare("a", "b").contrast.luck_reaches == reach
    for words in ("compare a b", "update claim --from-runs a b"):
        assert ("It may still be luck" in lab.cli(*words.split()).out) == bool(reach)


def test_six_pairs_need_more_than_two_and_a_half_standard_errors(lab, add):
    add("a", dict.fromkeys(range(6), 10.0) | {0: 11.0})
    add("b", dict(enumerate([8.9, 7.9, 7.9, 9.9, 9.9, 9.9])))  # 2.46 errors
    assert lab.graph.compare("a", "b").contrast.luck_reaches == 2.57


def test_the_seeds_that_pairs_leave_out_are_counted(lab, add):
    add("a", {0: 1.0, 1: 2.0})
    add("b", {0: 0.9, 1: 1.8, 2: 9.0, 3: 9.5, 4: 9.1})
    assert "leaves out 3 seeds that only one of them ran" in lab.cli("compare", "a", "b").out


def test_other_seeds_give_each_side_its_own_spread(lab, add):
    add("a", {0: 1.0, 1: 2.0, 2: 3.0})
    add("b", {3: 1.0, 4: 2.0})
    found = lab.graph.compare("a", "b").contrast
    assert (found.basis, found.n, found.gain) == ("repeats", 2, 0.5)
    assert found.gain_se == pytest.approx(math.sqrt(1 / 3 + 0.5 / 2), rel=0.01)
    assert "gain +0.5 ± 0.764 within noise" in lab.cli("compare", "a", "b").out


def test_reruns_count_until_they_are_retracted(lab, add):
    add("a", 1.0)
    add("b", 0.5)
    add("again", 0.7, "mp:challenges=b", type="replication", status="alive")
    found = lab.graph.compare("a", "b").contrast
    assert (found.basis, found.gain, found.n_a, found.n_b) == ("noise", 0.4, 1, 2)
    assert "from the noise of 2 measurements" in lab.cli("compare", "a", "b").out
    lab.graph.update("again", status="retracted")
    found = lab.graph.compare("a", "b").contrast
    assert (found.basis, found.gain, found.gain_se) == (None, 0.5, None)


def test_the_noise_of_one_series_says_nothing_of_another(lab, add):
    add("a", 1.0, own={"noise": 0.1})
    add("b", 0.5, series="other", repro="{cmd: train}")
    out = lab.cli("compare", "a", "b").out
    assert "different series" in out
    assert "unknown, and so is the standard error. To learn it: `knoten rerun b --seeds 3`" in out


def test_experiments_are_compared_by_their_seeds(lab, add):
    add("a", {0: 0.5, 1: 0.6}, type="experiment", status="alive", metric="acc")
    add("b", {0: 0.7, 1: 0.9}, type="experiment", status="alive", metric="acc")
    found = lab.graph.update("claim", from_runs=("a", "b")).contrast
    assert (found.metric, found.gain, found.gain_se, found.basis) == ("acc", 0.25, 0.05, "pairs")


def test_a_small_difference_between_large_means_survives_rounding(lab, add):
    add("a", {0: 1000000.001, 1: 1000000.003})
    add("b", {0: 1000000.002, 1: 1000000.006})
    assert lab.graph.compare("a", "b").contrast.difference == 0.002


def test_runs_that_give_no_gain_are_still_shown(lab, add):
    add("a", 1e308)
    add("b", 0.5, status="crashed")
    add("c", 0.5, metric="acc", series="other")
    add("d", -1e308)
    for other, why in (("b", "crashed"), ("c", "by acc"), ("d", "too large")):
        ran = lab.cli("compare", "a", other, "--json")
        assert (ran.code, "contrast" in ran.json) == (0, False)
        assert why in ran.json["notes"][-1]
    with pytest.raises(InvalidInput, match="is no run"):
        lab.graph.compare("a", "claim")
    with pytest.raises(InvalidInput, match="no number for los"):
        lab.graph.compare("a", "d", metric="los")


def test_parameters_come_from_earlier_keeps_and_from_old_values(code):
    def run(loss, depth, *words):
        code.write("train.py", f"LOSS = {loss}\nDEPTH = {depth}\nprint('loss:', LOSS)\n")
        command = ["python", "train.py", *words]
        return code.graph.run(command, metric="loss:min", capture={"loss": r"loss: (\S+)"}).node

    code.write("train.py", "LOSS = 1.0\nDEPTH = 2\nprint('loss:', LOSS)\n")
    code.save()
    first, keep, last = run(1.0, 2), run(0.9, 4), run(0.8, 4, "--lr", "0.1")
    result = code.graph.compare(first, last)
    assert [(row.name, row.a, row.b, row.a_from, row.b_from) for row in result.parameters] == [
        ("DEPTH", 2, 4, keep, keep),
        ("LOSS", 1.0, 0.8, keep, None),
        ("lr", None, 0.1, None, None),
    ]
    assert (result.a.inherited, result.b.inherited) == ([], [keep])
    assert "+LOSS = 0.8" in result.b.edit


def test_a_gate_judges_the_gain_and_the_claim_falls_with_a_run(lab, add):
    add("a", 1.0, own={"noise": 0.1})
    add("b", 0.9)
    add("c", 0.5)
    survived = {"kn:survivedGate": "clear"}
    with lab.refused("gain = 0.1, gain_se = 0.141"):
        lab.graph.update("claim", from_runs=("a", "b"), status="alive", links=survived)
    ran = lab.cli("update", "claim", "--from-runs", "a", "c", "--link", "kn:survivedGate=clear")
    assert "gain +0.5 ± 0.141" in ran.out
    assert lab.graph.show("claim").results == {"gain": 0.5, "gain_se": 0.141, "n": 1}
    assert lab.graph.update("claim", from_runs=("a", "c")).changed == []
    assert lab.graph.update("a", status="retracted").shaken == ["claim"]


def test_kill_if_judges_the_gain(lab, add):
    add("a", 1.0, own={"noise": 0.1})
    add("b", 0.9)
    lab.node("claim", type="hypothesis", status="open", kill_if="gain < 2 * gain_se")
    with lab.refused("It was to die"):
        lab.graph.update("claim", from_runs=("a", "b"), status="alive")


def test_unknown_noise_is_left_out_and_passes_no_check(lab, add):
    add("a", 1.0)
    add("b", 0.5)
    assert "gain_se is left out" in lab.cli("update", "claim", "--from-runs", "a", "b").out
    assert lab.graph.show("claim").results == {"gain": 0.5, "n": 1}
    with lab.refused("gain_se"):
        lab.graph.update("claim", links={"kn:survivedGate": "clear"})


def test_another_gain_needs_an_amendment_and_takes_the_old_error_away(lab, add):
    add("a", 1.0, own={"noise": 0.1})
    add("b", 0.5)
    add("c", 0.5, series="other")
    lab.graph.update("claim", from_runs=("a", "b"))
    with lab.refused("'gain_se' is on record"):
        lab.graph.update("claim", from_runs=("a", "c"))
    lab.graph.update("claim", from_runs=("a", "c"), amend="The wrong run.")
    assert lab.graph.show("claim").results == {"gain": 0.5, "n": 1}


@pytest.mark.parametrize(
    ("runs", "more", "why"),
    [
        (("a", "crash"), {}, "crashed"),
        (("a", "other"), {}, "measured by loss, and 'other' by acc"),
        (("a", "clear"), {}, "is no run"),
        (("a", "typed"), {}, "were typed"),
        (("a", "a"), {}, "twice"),
        (("a",), {}, "two runs"),
        (("a", "absent"), {}, "absent"),
        (("a", "other"), {"results": {"gain_se": 0}}, "cannot be given too"),
    ],
)
def test_what_gives_no_gain_is_refused(lab, add, runs, more, why):
    add("a", 1.0)
    add("crash", 0.5, status="crashed")
    add("other", 0.5, metric="acc", series="other")
    add("typed", 0.5, type="experiment", status="alive")
    with lab.refused(why):
        lab.graph.update("claim", from_runs=runs, **more)
