"""What `run` says of earlier runs, and when it skips one."""

import sys

import numpy
import pytest

from knoten import InvalidInput
from tests.lab import files

TRAIN = 'LR = {}\nprint("started")\nprint("loss:", round(1 + LR, 3))\n'
COMMAND = ["--", sys.executable, "train.py"]


@pytest.fixture
def loop(code):
    """A baseline, and the discard of a higher rate."""

    def run(rate, *flags, tail=""):
        code.write("train.py", TRAIN.format(rate) + tail)
        return code.run("bash", "-c", 'knoten run "$@" 2>&1', "-", *flags, *COMMAND)

    run(0.1, "--metric=loss:min", r"--capture=loss=loss: (\S+)")
    code.save("Baseline")
    run.first = run(0.2, "--title=Raise it")
    run.discard = run.first.out.splitlines()[-1].split()[0]
    return run


def test_a_new_edit_hears_nothing(loop):
    assert loop.first.out.splitlines()[0] == "started"


def test_a_repeat_is_told_before_it_starts_and_still_runs(loop):
    lines = loop("2e-1  # bolder", "--title=Other words").out.splitlines()
    assert lines[0] == "This edit was tried:"
    assert (loop.discard in lines[1], lines[2], lines[-1].split()[1]) == (
        True,
        "started",
        "discarded",
    )


def test_skip_tried_runs_and_files_nothing(loop, code):
    before = files(code.graph.root)
    ran = loop(0.2, "--skip-tried")
    assert (ran.code, ran.out.splitlines()[-1].split()[:2]) == (1, [loop.discard, "skipped"])
    assert ("started" in ran.out, files(code.graph.root)) == (False, before)


def test_python_is_told_of_the_skip_too(loop, code):
    ran = code.graph.run(COMMAND[1:], skip_tried=True)
    assert (ran.status, ran.node, ran.exit_code, len(ran.tried)) == ("SKIPPED", loop.discard, 1, 2)


@pytest.mark.parametrize("flag", ["--param=width=2", "--seeds=2"])
def test_other_parameters_or_more_seeds_are_not_skipped(loop, flag):
    assert loop(0.2, "--skip-tried", flag).code == 0


def test_a_keep_since_makes_it_worth_another_try(loop, code):
    assert loop(0.1, tail='print("loss: 1.05")\n').out.splitlines()[-1].split()[1] == "kept"
    code.save("Kept")
    ran = loop(0.2, "--skip-tried", tail='print("loss: 1.05")\n')
    assert (ran.code, "1 keep since" in ran.out.splitlines()[1]) == (0, True)


def test_a_pile_of_discards_is_pointed_out_once_before_the_last_line(loop):
    outputs = [loop(rate, f"--title=Set LR to {rate}").out for rate in (0.3, 0.4, 0.5, 0.6)]
    assert ["LR has 4 discards and no lesson" in out for out in outputs] == [0, 0, 1, 0]
    assert outputs[2].splitlines()[-1].split()[1] == "discarded"
    assert not any("looks like" in out for out in outputs)


def test_an_experiment_keeps_its_parameters(code):
    code.graph.run("true", "exp-a", params={"width": 2})
    assert code.graph.show("exp-a").frontmatter["knoten"] == {"params": {"width": 2}}


def test_small_keeps_that_add_up_are_a_gain(lab):
    for step in range(12):
        with lab.graph.track(f"Try {step}", metric="loss:min", noise=1.0) as run:
            run.log(loss=20 - step)
    digest = lab.graph.digest()
    assert (len(digest.keeps_within_noise), digest.no_gain_for) == (11, 2)


def test_the_same_line_in_another_place_is_no_repeat_and_no_noise(code):
    config = "encoder:\n  dropout: {}\n  layers: 2\ndecoder:\n  dropout: {}\n  layers: 2\n"
    code.write("c.yaml", config.format(0.1, 0.1))
    code.save("Settings")
    for encoder, decoder in [(0.1, 0.1), (0.3, 0.1), (0.1, 0.3)]:
        code.write("c.yaml", config.format(encoder, decoder))
        score = {"acc": round(0.5 - encoder + decoder, 1)}
        ran = code.graph.run("true", metric="acc:max", results=score, keep="significant")
    assert (ran.node_status, ran.tried, code.graph.digest().noise) == ("kept", None, None)


def test_a_crash_is_never_the_best(lab):
    with lab.graph.track("Sound", metric="loss:min") as run:
        run.log(loss=0.5)
    with pytest.raises(ZeroDivisionError), lab.graph.track("Broken") as run:
        run.log(loss=0.01)
        run.log(loss=1 / 0)
    assert [row.title for row in lab.graph.index(sort="loss").nodes] == ["Sound", "Broken"]
    assert [row["value"] for row in lab.graph.runs()] == [0.5, None]


def test_a_type_as_a_parameter_is_named(lab):
    refused = pytest.raises(InvalidInput, match="dtype is a type")
    with refused, lab.graph.track("Narrow", params={"dtype": numpy.float32}):
        pytest.fail("the block ran")
