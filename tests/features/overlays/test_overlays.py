import pytest

from knoten import Graph, InvalidInput, NotFound, Refused
from tests.features.governance.office import Office, key
from tests.lab import Lab, files


@pytest.fixture
def scratch(ours, tmp_path):
    return Lab(tmp_path / Graph.init("scratch", parent=tmp_path, overlay="lab").path)


def test_an_overlay_adds_amends_and_hides_and_the_parent_stays(ours, scratch):
    ours.graph.attach("drug", [ours.write("../plot.txt", "x")])
    before = files(ours.root)
    scratch.graph.commit("new", type="idea", links={"prov:used": ["dose", "bio:assay"]})
    scratch.graph.update("dose", results={"mg": 5})
    scratch.graph.hide("drug")
    assert [row.id for row in scratch.graph.index().nodes] == ["dose", "new"]
    assert (scratch.graph.show("dose").links, scratch.broken(), files(ours.root)) == (
        [],
        [],
        before,
    )
    ours.node("later")
    assert scratch.graph.show("later").id == "later"
    with ours.refused("only an overlay"):
        ours.graph.hide("later")
    with pytest.raises(NotFound, match="no history"):
        scratch.graph.sync()


def test_promotion_is_one_change_and_merges_what_both_changed(ours, scratch):
    ours.node("idle", status="open")
    scratch.graph.request(
        'knoten.update(nodes="dose", results={"mg": 5}) | knoten.rename(old="drug", new="cure") | knoten.hide(nodes="idle")'
    )
    scratch.graph.run("echo 'loss: 1'", metric="loss:min", folder=scratch.root)
    ours.graph.update("dose", tags="meanwhile")
    before = files(ours.root)
    assert ("+  mg: 5" in scratch.graph.promote(dry_run=True).diff, files(ours.root)) == (
        True,
        before,
    )
    scratch.graph.promote()
    dose = ours.graph.show("dose")
    assert (dose.results, dose.frontmatter["tags"], dose.links[0]["to"]) == (
        {"mg": 5},
        ["meanwhile"],
        "cure",
    )
    assert (ours.graph.index().total, ours.broken(), ours.graph.metric().metrics[0].name) == (
        3,
        [],
        "loss",
    )
    assert (set(files(scratch.root)), scratch.graph.promote().changed) == (
        {".gitignore", "graph.yaml", "overlay/parent"},
        [],
    )


def test_what_the_parent_s_gate_refuses(ours, scratch):
    def refused(said):
        before = files(scratch.root)
        with ours.refused(said):
            scratch.graph.promote()
        assert files(scratch.root) == before

    scratch.graph.commit("twin", type="idea")
    ours.node("twin")
    refused("filed another")
    (scratch.root / "nodes/twin.md").unlink()
    scratch.graph.update("dose", results={"mg": 5})
    ours.graph.update("dose", results={"mg": 6})
    refused("changed it too")
    scratch.graph.discard("dose")
    scratch.graph.hide("dose")
    refused("deleted-record")
    scratch.graph.discard("dose")
    assert scratch.graph.show("dose").results == {"mg": 6}


def test_promotion_to_a_governed_parent_is_signed(ours, scratch):
    office = Office(ours.root).found(nora="north")
    scratch.graph.commit("a", type="idea", partition="north")
    with pytest.raises(Refused, match=r"sam|No grant"):
        Graph(scratch.root, key=key("sam")).promote()
    assert Graph(scratch.root, key=key("nora")).promote().verdict_id
    assert (office.graph.show("a").sealed_by, office.is_sound()) == ("nora", True)


def test_an_overlay_is_bound_once(scratch, bio, tmp_path):
    assert Graph.init("scratch", parent=tmp_path, overlay="lab").files == []
    with pytest.raises(InvalidInput, match=r"is bound to ../lab, and cannot be bound to .*biology"):
        Graph.init("scratch", parent=tmp_path, overlay="biology")
    with pytest.raises(InvalidInput, match="an overlay itself"):
        Graph.init("other", parent=tmp_path, overlay="scratch")
    scratch.config("overlay: ../biology\n")
    with pytest.raises(InvalidInput, match=r"cannot be bound to ../biology"):
        scratch.graph.index()
    (scratch.root / "overlay/parent").unlink()
    assert "overlay/parent is gone" in scratch.cli("commit", "a", "--type", "idea").err


def test_the_parent_s_later_rules_and_labels_reach_an_overlay_that_has_its_own(ours, scratch):
    settings = (ours.root / "graph.yaml").read_text()
    scratch.graph.run("echo 'loss: 1'", metric="loss:min", folder=scratch.root)
    ours.config(settings + "labels: {self: {obligations: [no-export]}}\n")
    assert "no-export" in scratch.cli("export", "--format", "json").err
    scratch.graph.run("echo 'cost: 1'", metric="cost:min", series="b", folder=scratch.root)
    ours.config(settings + "metrics: {loss: {goal: max}}\n")
    assert "knoten discard graph.yaml" in scratch.cli("index").err
    ours.config(settings + "metrics: {size: {goal: max}}\n")
    assert scratch.cli("export", "--format", "json").code == 0
    scratch.graph.promote()
    assert {each.name for each in ours.graph.metric().metrics} == {"cost", "loss", "size"}


def test_the_parent_s_edit_follows_a_node_that_the_overlay_renamed(ours, scratch):
    scratch.graph.rename("drug", "cure")
    ours.graph.update("drug", results={"mg": 6})
    scratch.graph.promote()
    assert (ours.graph.show("cure").results, ours.graph.index().total) == ({"mg": 6}, 2)


@pytest.mark.parametrize("name", ["dose", "amount"])
def test_a_change_can_be_discarded_by_either_id(ours, scratch, name):
    scratch.graph.update("dose", results={"mg": 5})
    scratch.graph.rename("dose", "amount")
    scratch.graph.commit("kept", type="idea")
    ours.graph.update("dose", results={"mg": 6})
    with ours.refused("knoten discard amount"):
        scratch.graph.promote()
    assert "Still changed here: nodes/kept.md" in scratch.cli("discard", name).out
    assert scratch.graph.promote().changed == ["nodes/kept.md"]
    assert "has not changed 'dose'" in scratch.cli("discard", "dose").err
