"""A policy that asks for approval of a change of status, and of no other edit."""

import pytest

from knoten import KnotenError
from knoten.resources import resource
from tests.features.governance.test_policies import asks

STARTER = resource("features/governance/starter.yaml").splitlines()
RECIPE = "\n".join(line[2:] for line in STARTER[2:] if line.startswith("# "))


def settle(office, name="f"):
    nora = office.by("nora")
    nora.commit(name, type="finding", status="open", partition="north")
    request = asks(office, lambda: nora.update(name, status="alive"))
    office.by("keeper").govern.approve(request)
    nora.govern.retry(request)
    return nora


def test_the_starter_s_recipe_gates_a_change_of_status_alone(office):
    office.enact(RECIPE)
    nora = settle(office)
    nora.update("f", tags="later", results={"n": 3})
    nora.commit("g", type="idea", partition="north", links={"prov:used": "f"})
    nora.rename("f", "renamed")
    asks(office, lambda: nora.update("renamed", status="retracted"))
    asks(office, lambda: nora.commit("born", type="finding", status="alive", partition="north"))
    assert office.is_sound()


def test_a_change_of_type_is_no_way_round(office):
    office.enact(RECIPE)
    office.by("nora").commit("f", type="idea", status="alive", partition="north")
    office.node("north/f", type="finding")
    asks(office, office.by("nora").govern.seal)


def test_nested_fields_and_selectors(office):
    office.enact(
        "policies: [{id: frozen, targets: finding, when_status: alive,"
        " when_changed: [results.loss, title], require_field: reviewer}]"
    )
    nora = office.by("nora")
    nora.commit("f", type="finding", status="open", partition="north", title="T")
    with office.denied("frozen"):
        nora.update("f", status="alive")
    nora.update("f", status="alive", fields={"reviewer": "sam"})
    nora.update("f", unset="reviewer", results={"cost": 1})
    with office.denied("frozen"):
        nora.update("f", results={"loss": 1})
    with office.denied("frozen"):
        nora.update("f", title="Other", amend="Slip.")


def test_an_approval_follows_a_rename_through_a_join(office, team):
    office.enact(RECIPE)
    one, other = team("one"), team("other")
    settle(one).rename("f", "renamed")
    other.by("sam").commit("s", type="idea", partition="south")
    other.by("sam").sync()
    one.by("nora").sync()
    assert (one.graph.show("s").id, one.is_sound()) == ("s", True)


def test_a_misspelt_or_empty_list_is_pointed_out(office):
    sealed = office.enact(RECIPE.replace("when_changed: status", "when_changed: staus"))
    assert "Did you mean status?" in " ".join(sealed.notes)
    with pytest.raises(KnotenError, match="needs for `when_changed` a field"):
        office.enact(RECIPE.replace("when_changed: status", "when_changed: []"))
