"""Gates, kill criteria and rules that look at the results."""

import pytest

from tests.lab import POST_MORTEM

SURVIVED = "kn:survivedGate=gate"


@pytest.fixture
def lab(lab):
    lab.node("gate", type="gate", status="active", check="gain > 0.01 and n >= 30")
    return lab


def test_self_consistency_does_not_get_past_a_compute_matched_baseline(lab):
    lab.node("matched", type="gate", check="acc_self_consistency >= acc_compute_matched + 0.01")
    results = {"acc_greedy": 0.741, "acc_self_consistency": 0.792, "acc_compute_matched": 0.788}
    with lab.refused(r"gate-not-passed.*consistency = 0\.792, acc_compute_matched = 0\.788"):
        lab.graph.commit(
            "h",
            type="hypothesis",
            status="alive",
            results=results,
            links={"kn:survivedGate": "matched"},
        )


def test_a_missing_result_is_named_with_the_command_that_measures_it(lab):
    ran = lab.cli("commit", "h", "--type", "finding", "--link", SURVIVED, "--result", "gain=1")
    assert (ran.code, "n is missing" in ran.err, "knoten run h --type finding" in ran.err) == (
        1,
        True,
        True,
    )


def test_without_results_of_its_own_each_alive_experiment_must_pass(lab):
    lab.node("h", SURVIVED, "prov:wasDerivedFrom=e1", type="hypothesis")
    lab.node("e1", type="experiment", results="{gain: 1, n: 30}")
    lab.node("planned", "kn:tests=h", type="experiment", status="open")
    assert lab.broken() == []
    lab.node("e2", "kn:tests=h", type="experiment", results="{gain: 0, n: 30}")
    assert "in e2, gain = 0" in lab.graph.validate().violations[0].message
    lab.node("oops", "npx:retracts=e2", type="retraction")
    assert lab.broken() == []
    lab.node("oops-again", "npx:retracts=e1", type="retraction")
    assert lab.broken() == [("h", "gate-not-passed")]


@pytest.mark.parametrize("how", ["own", "new experiment", "planned experiment"])
def test_the_result_that_kills_is_recorded_and_can_be_committed(lab, how):
    lab.config(
        "rules: [{id: r, when_type: hypothesis, when_status: alive, require_expr: gain > 0}]"
    )
    lab.node("h", SURVIVED, type="hypothesis", kill_if="gain < 0.01")
    lab.node("good", "kn:tests=h", type="experiment", results="{gain: 1, n: 30}")
    lab.node("plan", "kn:tests=h", type="experiment", status="open")
    lab.save()
    results = {"gain": -1, "n": 30}
    if how == "own":
        written = lab.graph.update("h", results=results)
    elif how == "new experiment":
        written = lab.graph.commit(
            "e", type="experiment", status="alive", results=results, links={"kn:tests": "h"}
        )
    else:
        written = lab.graph.update("plan", status="alive", results=results)
    rules = {"kill-criterion-met", "gate-not-passed", "r"}
    assert {found.rule for found in written.consequences} == rules
    assert {found.rule for found in lab.graph.sync().consequences} == rules
    lab.graph.update("h", status="dead", sections=POST_MORTEM)
    assert lab.broken() == []
    with lab.refused("kill-criterion-met"):
        lab.graph.update("h", status="alive")


def test_an_open_hypothesis_that_meets_its_criterion_is_pointed_out_and_cannot_come_alive(lab):
    lab.node("h", type="hypothesis", status="open", kill_if="gain < 0.01", results="{other: 1}")
    written = lab.graph.commit(
        "e", type="experiment", status="alive", results={"gain": 0}, links={"kn:tests": "h"}
    )
    assert written.notes == ["h has met its kill criterion (in e, gain = 0), and is still open."]
    assert "its kill criterion is met" in lab.cli("frontier").out
    with lab.refused("kill-criterion-met"):
        lab.graph.update("h", status="alive", results={"gain": 1})


def test_a_misspelt_result_leaves_a_criterion_undecided(lab):
    lab.node("h", kill_if="gian < 1", results="{gain: 0}")
    assert "is undecided: gian is missing" in lab.cli("check", "h").out


def test_kept_runs_speak_for_a_claim_that_has_no_experiment(lab):
    lab.node("r", type="run", status="kept", results="{gain: 1, n: 30}")
    lab.node("h", SURVIVED, "prov:wasDerivedFrom=r")
    assert lab.broken() == []


def test_a_kill_criterion_is_fixed_once_there_are_results(lab):
    lab.node("h", type="hypothesis", status="open", kill_if="gain < 0.02")
    lab.graph.update("h", fields={"kill_if": "gain < 0.01"})
    lab.node("e", "kn:tests=h", type="experiment", results="{gain: 0.005}")
    lab.graph.update("h", fields={"kill_if": "(gain<0.010)"})
    start = lab.save()
    with lab.refused("rewritten-result"):
        lab.graph.update("h", fields={"kill_if": "gain < 0"})
    lab.node("h", type="hypothesis", status="open")
    assert "rewritten-result" in lab.cli("sync").err
    lab.graph.sync(amend="It was meant for another hypothesis.")
    assert lab.graph.validate(against=start).valid
    assert lab.graph.log("h").events[-1].detail == "kill_if: (gain<0.010) → nothing"


def test_loosening_a_check_so_that_a_claim_passes_weakens_a_rule(lab):
    start = lab.save()
    lab.graph.update("gate", fields={"check": "gain > 0"})
    lab.graph.commit(
        "h", type="finding", results={"gain": 0.001}, links={"kn:survivedGate": "gate"}
    )
    lab.save()
    lab.save("Unrelated\n\nAmends-Record: another matter")
    (found,) = lab.graph.validate(against=start).violations
    assert (found.node, found.rule, "now pass: h" in found.message) == (
        "gate",
        "weakened-rule",
        True,
    )
    assert "gate.check edited" in lab.cli("diff", start).out


@pytest.mark.parametrize("text", ["9**9**9", "gain.__class__ == 1"])
@pytest.mark.parametrize("key", ["check", "kill_if"])
def test_a_malformed_expression_is_refused_when_it_is_written(lab, key, text):
    with lab.refused("malformed-check"):
        lab.graph.update("gate", fields={key: text})
    lab.config(f"rules: [{{id: r, require_expr: '{text}'}}]")
    assert "graph.yaml:1: in the rule 'r', `require_expr`" in lab.cli("validate").err


def test_require_expr_scaffolds_its_results(lab):
    lab.config("rules: [{id: r, when_type: finding, require_expr: n >= 30}]")
    assert lab.graph.new("finding", "f").prefilled == ["results.n"]
    with lab.refused("n = 3"):
        lab.graph.commit("g", type="finding", results={"n": 3})


def test_check_tries_every_gate(lab):
    lab.node("by-eye", type="gate", body="# G\n\n## The rule\nLook at it.\n")
    lab.node("cheap", type="gate", check="cost < 1")
    lab.node("large", type="gate", check="n > 100")
    lab.node("h", results="{gain: 1, n: 30}")
    ran = lab.cli("check", "h", "--json")
    assert [(gate["gate"], gate["outcome"], gate["missing"]) for gate in ran.json["gates"]] == [
        ("by-eye", "needs judgement", []),
        ("cheap", "lacks", ["cost"]),
        ("gate", "passes", []),
        ("large", "fails", []),
    ]
    assert (ran.code, "check        : cost < 1" in lab.cli("gates").out) == (1, True)
