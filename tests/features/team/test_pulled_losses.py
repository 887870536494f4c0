"""`sync` says what a colleague's commits took from the record behind its back."""

from unittest import mock

import pytest

from tests.daily.record.test_detours import DEATH, PLAN, WHY


@pytest.fixture
def ben(lab, team):
    """A colleague. Both he and `lab` have a death, which is the last commit."""
    lab.node("h", status="open", body=PLAN)
    lab.node("e", results="{n: 40}")
    lab.save()
    lab.node("h", status="dead", body=DEATH)
    return team("Ben")


def push(clone):
    clone.git("push", "-q")
    return clone.git("rev-parse", "HEAD")


LOSSES = {
    "a reverted death": (
        lambda ben: ben.git("revert", "--no-commit", "HEAD"),
        "h: its post-mortem",
    ),
    "a deleted death": (lambda ben: ben.git("rm", "nodes/h.md"), "h: the node"),
    "a result": (lambda ben: ben.node("e", results="{n: 41}"), "e: the result 'n'"),
}


@pytest.mark.parametrize("what", LOSSES)
@pytest.mark.parametrize("has_work", [False, True])
def test_the_note_says_what_was_taken_by_whom_and_how_to_get_it_back(lab, ben, what, has_work):
    take, named = LOSSES[what]
    texts = lab.text("h"), lab.text("e")
    take(ben)
    ben.save()
    commit = push(ben)
    if has_work:
        lab.node("mine")
    synced = lab.graph.sync()
    (note,) = synced.notes
    assert synced.pulled == 1
    assert f"Ben ({commit[:7]})" in note
    assert named in note
    assert lab.graph.sync().notes == []
    assert lab.run("bash", "-ec", "\n".join(note.split("`")[1::2])).code == 0
    assert ben.graph.sync().notes == []
    assert (ben.text("h"), ben.text("e")) == texts


def test_a_death_that_came_and_went_between_two_syncs_is_named(lab, ben):
    ben.node("new", status="dead")
    ben.save()
    ben.git("revert", "--no-edit", "HEAD")
    push(ben)
    assert "new: the node" in lab.graph.sync().notes[0]


def test_a_weakened_rule_is_named(lab, team):
    lab.config("rules: [{id: enough, require_result: n}]\n")
    ben = team("Ben")
    ben.config("name: lab\n")
    ben.node("a")
    ben.save()
    push(ben)
    assert "graph.yaml: the rule 'enough'" in lab.graph.sync().notes[0]


def test_a_long_list_is_cut_short(lab, team):
    for number in range(8):
        lab.node(f"h{number}", status="dead")
    ben = team("Ben")
    ben.git("rm", "-rq", "nodes")
    ben.save()
    push(ben)
    *named, rest = lab.graph.sync().notes
    assert (len(named), "3 more" in rest, "validate --against" in rest) == (5, True, True)


def test_an_honest_pull_has_no_note_and_reads_no_whole_graph(lab, ben):
    ben.git("rm", "-q", "nodes/h.md")
    ben.save(WHY)
    ben.node("e", results="{n: 40, m: 1}")
    ben.save()
    push(ben)
    with mock.patch("knoten.store.store.Store.at", side_effect=AssertionError):
        synced = lab.graph.sync()
    assert (synced.pulled, synced.notes) == (2, [])
