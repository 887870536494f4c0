"""Several overlays of one parent, read together."""

import shutil

import pytest

from knoten import Graph, InvalidInput, KnotenError
from tests.features.governance.office import Office
from tests.lab import Lab, cli, files


@pytest.fixture
def start(ours, tmp_path):
    def start(name, **options):
        return Lab(tmp_path / Graph.init(name, parent=tmp_path, **options).path)

    return start


@pytest.fixture
def pair(start):
    return start("a", overlay="lab"), start("b", overlay="lab")


def ids(lab):
    return [row.id for row in lab.graph.index().nodes]


def test_the_nearer_overlay_wins_and_all_stay_live(ours, pair, start):
    a, b = pair
    ab, ba = start("ab", view=["a", "b"]), start("ba", view=["b", "a"])
    for overlay, mg, partition in ((a, 1, "north"), (b, 2, "south")):
        overlay.graph.update("dose", results={"mg": mg})
        overlay.graph.commit(f"only-{mg}", type="idea")
        overlay.graph.commit("both", type="idea", partition=partition)
    ours.node("later")
    assert ids(ab) == ids(ba) == ["both", "dose", "drug", "later", "only-1", "only-2"]
    assert [view.graph.show("dose").results["mg"] for view in (ab, ba)] == [1, 2]
    assert (ba.graph.show("both").path, ba.broken()) == ("nodes/south/both.md", [])
    assert ab.graph.show("bio:assay").id == "bio:assay"
    a.graph.discard("dose")
    assert ab.graph.show("dose").results == {"mg": 2}


def test_a_hidden_node_shows_only_through_a_nearer_amendment(ours, pair, start):
    a, b = pair
    ours.graph.attach("dose", [ours.write("../plot.txt", "x")])
    a.graph.hide("dose")
    b.graph.update("dose", tags="kept")
    assert ids(start("ab", view=["a", "b"])) == ["drug"]
    ba = start("ba", view=["b", "a"])
    assert (ba.graph.show("dose").attachments, ba.broken()) == (["attachments/dose/plot.txt"], [])


def test_a_renamed_node_shows_once(pair, start):
    a, b = pair
    a.graph.update("dose", results={"mg": 1})
    b.graph.rename("dose", "amount")
    assert ids(start("ab", view=["a", "b"])) == ["dose", "drug"]
    assert ids(start("ba", view=["b", "a"])) == ["amount", "drug"]


def test_doubt_and_broken_links_cross_overlays(pair, start):
    a, b = pair
    view = start("view", view=["a", "b"])
    a.graph.commit("plan", type="idea", status="open", links={"kn:dependsOn": "dose"})
    b.graph.update("drug", status="retracted")
    assert [lab.graph.show("plan").in_question for lab in (a, view)] == [False, True]
    b.graph.hide("dose")
    assert view.broken() == [("plan", "dangling-edge")]


def test_settings_are_joined_key_by_key(pair, start):
    a, b = pair
    a.graph.run("echo 'loss: 1'", metric="loss:min", series="a", folder=a.root)
    b.graph.run("echo 'loss: 1'", metric="loss:max", series="b", folder=b.root)
    b.graph.run("echo 'cost: 1'", metric="cost:min", series="c", folder=b.root)
    for order, goal in (("ab", "min"), ("ba", "max")):
        metrics = start(order, view=list(order)).graph.metric().metrics
        assert {each.name: each.goal for each in metrics} == {"loss": goal, "cost": "min"}


@pytest.mark.parametrize("is_governed", [False, True])
def test_a_view_is_read_only(ours, pair, start, tmp_path, is_governed):
    if is_governed:
        Office(ours.root).found()
    pair[0].graph.commit("new", type="idea")
    view = start("view", view=["a", "b"])
    before = [files(lab.root) for lab in (ours, *pair, view)]
    for command in (
        ["commit", "x", "--type", "idea"],
        ["hide", "dose"],
        ["discard", "new"],
        ["promote"],
        ["run", "--metric", "loss:min", "--", "touch", tmp_path / "ran"],
    ):
        ran = view.cli(*command)
        assert (ran.code, "is read-only" in ran.err, "../a, ../b" in ran.err) == (1, True, True)
    assert [files(lab.root) for lab in (ours, *pair, view)] == before
    assert not (tmp_path / "ran").exists()


def test_what_cannot_be_viewed(pair, start, tmp_path):
    view = start("view", view=["a", "b"])
    start("other", overlay="biology")
    for listed, said in (
        (["a", "other"], "a view has one parent"),
        (["lab"], "there is no overlay at"),
        (["a", "./a"], "twice"),
        (["view"], "a view itself"),
    ):
        with pytest.raises(KnotenError, match=said):
            start("bad", view=listed)
    assert "Leave out" in cli("-C", tmp_path, "init", "bad", "--view", "a", "--overlay", "lab").err
    view.node("stray")
    with pytest.raises(InvalidInput, match="no nodes of its own"):
        view.graph.index()
    shutil.rmtree(pair[1].root)
    assert "there is no overlay at" in view.cli("index").err
