"""What a write says about the evidence beneath a claim."""

import pytest


@pytest.fixture
def lab(lab):
    lab.node("hyp", type="hypothesis", status="open", body="# Ramps help\n")
    lab.node(
        "exp", "kn:tests=hyp", type="experiment", results="{n: 1}", body="# Warm-up against none\n"
    )
    return lab


def retract(lab, name):
    return lab.graph.commit("oops", type="retraction", status="alive", links={"npx:retracts": name})


def test_confirming_a_claim_suggests_the_link_that_lets_it_fall(lab):
    (note,) = lab.graph.update("hyp", status="alive").notes
    assert lab.cli(*note.partition("knoten ")[2].split()).code == 0
    retracted = retract(lab, "exp")
    assert (retracted.shaken, retracted.notes) == (["hyp"], [])


def test_a_claim_that_has_the_link_gets_no_note(lab):
    assert lab.graph.update("hyp", status="alive", links={"prov:wasDerivedFrom": "exp"}).notes == []


def test_retracting_the_last_experiment_of_a_claim_names_the_claim(lab):
    lab.graph.update("hyp", status="alive")
    assert retract(lab, "exp").notes[0].startswith("hyp is still alive, and exp was its last")
    assert "every experiment that tested it has been withdrawn" in lab.cli("report").out


def unsupported(lab):
    return [row.id for row in lab.graph.frontier().unsupported]


@pytest.mark.parametrize("by_link", [False, True])
def test_the_frontier_lists_a_claim_whose_last_experiment_was_retracted(lab, by_link):
    lab.graph.update("hyp", status="alive")
    assert unsupported(lab) == []
    if by_link:
        retract(lab, "exp")
    else:
        lab.graph.update("exp", status="retracted")
    assert unsupported(lab) == ["hyp"]
    assert "Ramps help\n    every experiment that tested it was retracted: exp\n" in (
        lab.cli("frontier").out
    )


def test_the_report_tells_why_a_death_stands_although_its_experiment_was_retracted(lab):
    lab.graph.update("hyp", status="dead")
    retract(lab, "exp")
    assert "Retracted, and so no part of its evidence: “Warm-up" in lab.graph.report().markdown
    lab.graph.update("hyp", despite={"exp": "The rerun is worse too."})
    said = "**This verdict stands although “Warm-up against none” fell.** The rerun is worse too."
    assert said in lab.graph.report().markdown


def test_prime_and_the_report_agree_with_the_frontier_on_a_claim_that_has_results(lab):
    lab.graph.update("hyp", status="alive", results={"gain": 2})
    retract(lab, "exp")
    assert unsupported(lab) == ["hyp"]
    assert 'hyp "Ramps help" UNSUPPORTED, retracted tests: exp' in lab.graph.prime().text
    assert "every experiment that tested it has been withdrawn" in lab.cli("report").out


@pytest.mark.parametrize(
    "line",
    [
        "commit again --type experiment --status alive --link kn:tests=hyp --result n=2",
        "update hyp --status open",
        "update hyp --despite exp=Known.",
        "update hyp --link prov:wasDerivedFrom=exp",  # now it is in question instead
        "update oops --status retracted",
    ],
)
def test_an_unsupported_claim_leaves_its_group_once_it_is_settled(lab, line):
    lab.graph.update("hyp", status="alive")
    retract(lab, "exp")
    assert unsupported(lab) == ["hyp"]
    assert lab.cli(*line.split()).code == 0
    assert unsupported(lab) == []


def test_a_death_after_a_retraction_says_how_to_make_it_final(lab):
    retract(lab, "exp")
    (note,) = lab.graph.update("hyp", status="dead").notes
    assert lab.cli(*note.partition("knoten ")[2].replace("...", "Leak").split()).code == 0
    assert lab.graph.show("hyp").unblocked is None


def test_a_reason_names_all_that_it_clears_and_reaches_the_report(lab):
    lab.graph.update("hyp", status="alive", links={"prov:wasDerivedFrom": "exp"})
    lab.node("later", "prov:wasDerivedFrom=hyp")
    lab.node("doomed", "prov:wasDerivedFrom=hyp")
    retract(lab, "exp")
    assert lab.graph.update("doomed", status="retracted").cleared is None
    assert lab.graph.update("hyp", despite={"exp": "Measured again."}).cleared == ["hyp", "later"]
    assert "although “Warm-up against none” fell.** Measured again." in lab.cli("report").out


def test_a_look_alike_that_another_node_retracts_is_not_shown_as_alive(lab):
    retract(lab, "exp")
    again = ("again", "--type=experiment", "--status=alive", "--title=Warm-up against none")
    assert "RETRACTED, filed as ALIVE] exp" in lab.cli("commit", *again).out


def test_an_experiment_whose_capture_matches_nothing_can_be_run_again(lab):
    def run(pattern):
        lab.cli("run", "exp-2", "--capture", f"gain={pattern}: (.+)", "--", "echo", "gain: 2")
        shown = lab.graph.show("exp-2")
        return shown.status, shown.results

    assert [run("Gain"), run("gain")] == [("open", None), ("alive", {"gain": 2})]
