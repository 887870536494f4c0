"""Two clones extend one series."""

import pytest

from knoten import Refused
from tests.lab import team_of


def measure(clone, value, metric="loss:min"):
    name = (metric or "loss").partition(":")[0]
    return clone.graph.run(
        f"echo {value}", series="s", metric=metric, capture={name: r"(\S+)"}, folder=clone.root
    )


@pytest.fixture
def clones(lab, tmp_path):
    clone = team_of(lab, tmp_path)
    return clone("ann"), clone("bob")


def join(*clones):
    return [clone.graph.sync() for clone in (*clones, clones[0])]


def test_the_next_run_is_judged_against_the_best_head(clones):
    ann, bob = clones
    measure(ann, 10)
    join(ann, bob)
    best = measure(bob, 3).node
    for value in (9, 8, 7):
        measure(ann, value)
    join(ann, bob)
    for clone in clones:
        ran = measure(clone, 5)
        assert (ran.node_status, ran.run.built_on, ran.run.difference) == ("discarded", best, 2)
        assert "2 heads" in str(ran.notes)
    better = measure(ann, 2)
    assert (better.node_status, measure(ann, 2.5).run.built_on) == ("kept", better.node)


def test_a_worse_run_that_was_kept_by_hand_is_still_the_head(lab):
    measure(lab, 1)
    simpler = measure(lab, 2).node
    lab.graph.update(simpler, status="kept")
    ran = measure(lab, 1.5)
    assert (ran.node_status, ran.run.built_on) == ("kept", simpler)


def test_a_spoiled_head_gives_way_to_the_keep_before_it(clones):
    ann, bob = clones
    sound, spoiled = (measure(bob, value).node for value in (4, 1))
    join(bob)
    bob.graph.commit("bug", type="retraction", status="alive", links={"npx:retracts": spoiled})
    for value in (9, 8, 7):
        measure(ann, value)
    join(ann, bob)
    assert measure(ann, 5).run.built_on == sound


@pytest.fixture
def mixed(clones):
    ann, bob = clones
    loss = measure(ann, 0.5).node
    measure(bob, 70, "acc:max")
    measure(bob, 80, "acc:max")
    return ann, loss, join(ann, bob)


def test_a_run_in_a_series_of_two_metrics_must_choose_and_is_judged_by_its_own(mixed):
    ann, loss, _ = mixed
    with pytest.raises(Refused, match="measured by acc and by loss"):
        measure(ann, 0.6, None)
    ran = measure(ann, 0.6, "loss")
    assert (ran.node_status, ran.run.built_on, ran.results) == ("discarded", loss, {"loss": 0.6})
    assert "measured by acc and by loss" in str(ran.notes)


def test_sync_and_validate_say_that_metrics_were_mixed_and_how_to_part_them(mixed):
    ann, _, synced = mixed
    assert ["by acc and by loss" in str(each.notes) for each in synced] == [False, True, True]
    validation = ann.graph.validate()
    assert (validation.valid, [w.rule for w in validation.warnings]) == (True, ["mixed-series"])
    assert ann.run("sh", "-ec", validation.warnings[0].message.partition("own: ")[2]).code == 0
    assert (ann.warned(), measure(ann, 0.4, None).node_status) == ([], "kept")
