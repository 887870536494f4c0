"""Both sides of a merge filed a node under one id, and neither node's record may vanish."""

import pytest

from knoten import Refused
from tests.daily.record.test_detours import WHY, fork, life, merge_as_ours, verdict

LOST = [("x", "deleted-record", "namesake")]
UUID = "0b7e1c52-93ad-4f60-8a11-5c2d7e9f3b44"


def death(title, why="", **fields):
    post_mortem = f"\n## Why it died\n{why}\n" if why else ""
    return {"status": "dead", "body": f"# {title}\n{post_mortem}", **fields}


def measured(results, **fields):
    return {"body": "# Baseline\n", "results": results, **fields}


NAMESAKES = {
    "post-mortems": (death("Dropout", "Noise."), death("Mixup", "Too slow.")),
    "post-mortems under one title": (death("Dropout", "Noise."), death("Dropout", "Too slow.")),
    "deaths of one cause": (death("Dropout", "Noise."), death("Mixup", "Noise.")),
    "bare deaths": (death("Dropout"), death("Mixup")),
    "results": (measured("{acc: 0.7}"), measured("{acc: 0.9}")),
}


def file_both(lab, theirs, ours):
    return fork(lab, lambda: lab.node("x", **theirs), lambda: lab.node("x", **ours))


def passes(lab, starts):
    return [verdict(lab, start)[0] for start in starts] == [[]] * len(starts)


@pytest.mark.parametrize("what", NAMESAKES)
def test_keeping_only_one_needs_a_reason(lab, what):
    ends = (*file_both(lab, *NAMESAKES[what]), lab.git("rev-parse", "HEAD"))
    merge = merge_as_ours(lab)
    assert [verdict(lab, start) for start in ends] == [(LOST, [])] * 3
    assert life(lab, "x")[-1].endswith("(another node was filed under its id)")
    lab.save(f"{WHY}\nAmends-Commit: {merge}")
    assert verdict(lab, ends[0]) == ([], LOST)


@pytest.mark.parametrize("what", ["post-mortems", "results"])
@pytest.mark.parametrize("in_the_merge", [True, False])
def test_a_copy_under_another_id_keeps_the_record(lab, what, in_the_merge):
    theirs, ours = NAMESAKES[what]
    ends = file_both(lab, theirs, ours)
    lab.git("merge", "-s", "ours", "--no-commit", "theirs")
    if not in_the_merge:
        lab.save()
    lab.node("y", **theirs | {"body": theirs["body"].replace("# ", "# Ada's ", 1)})
    lab.save()
    assert passes(lab, ends)


def test_an_equal_result_of_another_node_keeps_nothing(lab):
    def ours():
        lab.node("x", **measured("{acc: 0.9}"))
        lab.node("other", results="{acc: 0.7}")

    _, theirs = fork(lab, lambda: lab.node("x", **measured("{acc: 0.7}")), ours)
    merge_as_ours(lab)
    assert verdict(lab, theirs)[0] == LOST


JOINED = {
    "both post-mortems": (
        death("Dropout", "No gain.\nNoise."),
        death("Mixup", "No gain.\nToo slow."),
        death("Mixup", "No gain.\nToo slow.\nNoise."),
    ),
    "one result renamed": (*NAMESAKES["results"], measured("{acc: 0.9, acc_ada: 0.7}")),
    "a plan": ({"status": "open"}, death("Mixup", "Too slow."), death("Mixup", "Too slow.")),
    "one uuid": (measured("{acc: 0.7}", uuid=UUID), *[measured("{acc: 0.9}", uuid=UUID)] * 2),
}


@pytest.mark.parametrize("what", JOINED)
def test_a_merge_that_loses_no_node_s_record_passes(lab, what):
    theirs, ours, merged = JOINED[what]
    ends = file_both(lab, theirs, ours)
    lab.git("merge", "-s", "ours", "--no-commit", "theirs")
    lab.node("x", **merged)
    lab.save()
    assert passes(lab, ends)


def test_a_node_that_was_copied_by_a_squash_is_one_node(lab):
    ends = file_both(lab, death("Dropout", "Nosie."), death("Dropout", "Nosie."))
    lab.node("x", **death("Dropout helps", "Noise."))
    lab.save()
    merge_as_ours(lab)
    assert passes(lab, ends)


@pytest.mark.parametrize(("what", "side"), [("post-mortems", "--ours"), ("results", "--theirs")])
def test_the_hook_and_sync_stop_it_and_say_how_to_keep_both(lab, team, what, side):
    ada, ben = team("Ada"), team("Ben")
    ada.node("x", **NAMESAKES[what][0])
    tip = ada.graph.sync().commit
    ben.node("x", **NAMESAKES[what][1])
    ben.save()
    ben.graph.hook()
    ben.run("git", "pull", "--no-rebase")
    ben.git("checkout", side, "nodes/x.md")
    ben.git("add", "-A")
    assert "knoten rename x NEW" in ben.run("git", "commit", "--no-edit").err
    ben.git("commit", "--no-edit", "--no-verify")
    with pytest.raises(Refused, match="knoten rename x NEW") as caught:
        ben.graph.sync()
    assert team.tip() == tip
    commands = caught.value.violations[0].message.split("`")[1::2]
    assert ben.run("bash", "-ec", "\n".join(commands).replace("NEW", "y")).code == 0
    assert ben.graph.sync().commit == team.tip()
    assert (ben.text("x") != ben.text("y"), passes(ben, [tip])) == (True, True)
