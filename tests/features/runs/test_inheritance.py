"""The series of a new branch carries on from the one that last ran the same command."""

import pytest

COMMAND = "python train.py --epochs 1"


def attempt(code, loss, command=COMMAND, **options):
    code.set_loss(loss)
    return code.graph.run(command, **options)


@pytest.fixture
def keep(code):
    """The last keep of a first night. As in the skill's loop, it is not yet committed."""
    attempt(code, 1.0, metric="loss:min", capture={"loss": r"loss: (\S+)"}, noise=0.01)
    return attempt(code, 0.5).node


def branch(code, name="night2", *start):
    code.git("checkout", "-q", "-b", name, *start)


def test_it_inherits_and_builds_on_the_last_keep_until_it_has_its_own(code, keep):
    code.save()
    branch(code)
    worse = attempt(code, 0.9, "python train.py --epochs 2")
    assert (worse.node_status, worse.run.series, worse.run.step) == ("discarded", "night2", 1)
    assert (worse.run.built_on, worse.run.difference) == (keep, 0.4)
    assert worse.notes == [
        "This branch's series takes the metric loss:min, the captures and the noise 0.01 from "
        f"main. It builds on {keep}."
    ]
    better = attempt(code, 0.49)
    assert (better.node_status, better.run.built_on, better.notes) == ("kept", keep, [])
    assert better.run.within_noise
    assert attempt(code, 0.3).run.built_on == better.node


def test_the_first_edit_may_be_committed_before_it_runs(code, keep):
    code.save()
    branch(code)
    code.set_loss(0.6)
    code.save("A first edit")
    assert code.graph.run(COMMAND).run.built_on == keep


def test_the_keep_need_not_have_been_committed(code, keep):
    branch(code)
    assert code.graph.run(COMMAND).run.built_on == keep


def test_an_untracked_log_does_not_hide_the_keep(code, keep):
    code.write("train.log", "first\n")
    keep = attempt(code, 0.4).node
    code.git("commit", "-qam", "Keep")
    code.write("train.log", "second\n")
    branch(code)
    assert attempt(code, 0.6).run.built_on == keep


def test_from_other_code_it_inherits_the_settings_and_starts_afresh(code, keep):
    code.save()
    branch(code, "old", "HEAD^")
    first = attempt(code, 0.9)
    assert (first.node_status, first.run.built_on, first.results) == ("kept", None, {"loss": 0.9})
    assert f"its code is not that of {keep}" in str(first.notes)
    assert attempt(code, 0.89).run.within_noise


@pytest.mark.parametrize("other", [{"series": "night2"}, {"command": "python ./train.py"}])
def test_a_named_series_or_another_command_inherits_nothing(code, keep, other):
    code.save()
    branch(code)
    ran = attempt(code, 0.9, **other)
    assert (ran.results, ran.run.metric, ran.run.built_on) == ({}, None, None)


def test_another_metric_takes_only_the_captures(code, keep):
    code.save()
    branch(code)
    ran = attempt(code, 0.9, metric="warmup:min", capture={"warmup": r"warmup: (\S+)"})
    assert (ran.results, ran.run.built_on) == ({"loss": 0.9, "warmup": 0}, None)


def test_a_third_night_follows_the_second_even_if_that_kept_nothing(code, keep):
    code.save()
    branch(code, "a-second")
    attempt(code, 0.9, noise=0.2)
    branch(code, "third")
    ran = attempt(code, 0.8)
    assert (ran.run.built_on, "noise 0.2 from a-second" in str(ran.notes)) == (keep, True)


def test_an_inherited_keep_that_falls_gives_way_to_the_one_before_it(code, keep):
    code.save()
    branch(code)
    attempt(code, 0.9)
    code.graph.commit("bug", type="retraction", status="alive", links={"npx:retracts": keep})
    ran = attempt(code, 0.8)
    assert (ran.node_status, ran.run.difference) == ("kept", -0.2)
