"""`--valid-at` gives one answer, whatever a node is called and whichever members are read."""

import pytest

from knoten import NotFound
from tests.lab import Lab

OLD, NEW = "11111111-0000-4000-8000-000000000001", "22222222-0000-4000-8000-000000000002"
SCOPES = [(), "north", "self", "north,bio"]


@pytest.fixture
def offices(lab, tmp_path):
    bio = Lab(tmp_path / "bio", "packs: [kg]\n")
    bio.node("old-head", type="person", valid_to="2020", body="# Head\n")
    bio.node("new-head", type="person", valid_from="2020", body="# Head\n")
    bio.node("paper", status="retracted", valid_to="2020")
    lab.config("packs: [kg]\nmounts: {bio: ../bio}\n")
    lab.node("north/old", type="concept", uuid=OLD, valid_to="2020", knoten="{aliases: [older]}", body="# Annex\n")  # fmt: skip
    lab.node("north/new", "kn:tests=old", "kn:tests=shed", "prov:wasDerivedFrom=bio:paper",
             type="concept", uuid=NEW, valid_from="2020", body="# Tower\n")  # fmt: skip
    lab.node("south/shed", valid_to="2020")
    lab.node("south/hut", "kn:tests=shed")
    return lab


@pytest.mark.parametrize("within", SCOPES)
def test_id_name_and_uuid_find_the_same(offices, within):
    for name in ("new", "tower", NEW, NEW[:8]):
        assert offices.graph.show(name, valid_at="2024", within=within).id == "new"
    for name in ("old", "older", "annex", OLD, OLD[:8]):
        assert offices.graph.show(name, valid_at="2019", within=within).id == "old"
        with pytest.raises(NotFound, match="did not hold at 2024"):
            offices.graph.show(name, valid_at="2024", within=within)


def test_a_node_outside_the_members_stays_outside(offices):
    with pytest.raises(NotFound, match="'hut' is not in north"):
        offices.graph.show("hut", valid_at="2024", within="north")
    assert [n.id for n in offices.graph.index(valid_at="2024", within="north").nodes] == ["new"]


@pytest.mark.parametrize("within", SCOPES)
def test_what_did_not_hold_elsewhere_is_neither_linked_nor_a_cause_of_doubt(offices, within):
    def linked_and_doubted(when):
        asked = "SELECT ?to ?doubt { node:new :inQuestion ?doubt OPTIONAL { node:new kn:tests|prov:wasDerivedFrom ?to } }"
        rows = offices.graph.sparql(asked, valid_at=when, within=within).rows
        return {row["to"] for row in rows}, rows[0]["doubt"]

    assert linked_and_doubted(None) == ({"old", "shed", "bio:paper"}, True)
    assert linked_and_doubted("2024") == ({None}, False)


def test_a_shared_name_means_the_node_in_view(offices):
    graph = offices.graph
    assert graph.show("bio:head", valid_at="2019").id == "bio:old-head"
    assert graph.show("bio:head", valid_at="2024").id == "bio:new-head"
    offices.node("south/mast", type="concept", body="# Tower\n")
    assert graph.show("tower", within="south").id == "mast"
    assert graph.show("tower", valid_at="2019").id == "mast"
    assert "could be mast, new" in offices.cli("show", "tower").err
