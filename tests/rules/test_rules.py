import jsonschema
import pytest
import yaml

from knoten import Graph, InvalidInput
from knoten.model.config import KEYS

VOCABULARY = "node_types: [finding, gate, experiment]\nstatuses: [open, alive, dead]\ntags: [a]\n"


def rule(text, vocabulary=""):
    return f"{vocabulary}rules:\n  - {{id: r, {text}}}\n"


@pytest.mark.parametrize(
    ("demand", "passing", "failing"),
    [
        ("require_field: origin", ["0", "false", "x"], ["", "' '", "TODO", ".nan", "[]", "{}"]),
        (
            "require_field_one_of: {origin: [no, 3]}",
            ["no", "'3'", "3"],
            ["", "yes", "TODO", "[no]"],
        ),
        ("forbid_fields: 'other, origin'", [None], ["x", "null"]),
    ],
)
def test_demands_on_fields(lab, demand, passing, failing):
    lab.config(rule(demand))
    for value in [*passing, *failing]:
        lab.node("a", origin=value)
        assert lab.broken() == [("a", "r")] * (value in failing), value


@pytest.mark.parametrize(
    ("demand", "passing", "failing"),
    [
        ("require_result: n", ["0", "false", "many"], ["", "TODO", ".nan", "NaN", "''"]),
        (
            "require_result_min: {n: 30}",
            ["30", "3e1", ".inf"],
            ["29.9", "true", "'30'", ".nan", "TODO"],
        ),
    ],
)
def test_demands_on_results(lab, demand, passing, failing):
    lab.config(rule(demand))
    for value in [*passing, *failing]:
        lab.node("a", results=f"{{n: {value}}}")
        assert lab.broken() == [("a", "r")] * (value in failing), value


@pytest.mark.parametrize(
    ("body", "passes"),
    [
        ("## Why it died\nNoise.", True),
        ("### WHY IT DIED (twice)\nNoise.", True),
        ("Why it died\n---\nNoise.", True),
        ("## Why it died\n\n## Next\nx", False),
        ("## Why it died\nTODO", False),
        ("## Why it died\n...", False),
        ("```sh\n## Why it died\nNoise.\n```", False),
        ("# Why it died\nA title is no section.", False),
    ],
)
def test_a_section_is_required_as_it_is_read(lab, body, passes):
    lab.config(rule("require_sections: Why it died"))
    lab.node("a", body=body)
    assert lab.graph.validate().valid == bool(lab.graph.show("a").why_it_died) == passes


def test_a_todo_is_only_a_warning_while_a_node_is_open(lab):
    lab.config(rule("require_sections: Plan, require_field: owner"))
    lab.node("a", status="open", owner="TODO", body="## Plan\nTODO")
    assert (lab.broken(), lab.warned(), lab.cli("validate").code) == ([], [("a", "r")] * 2, 0)
    with lab.refused("still TODO"):
        lab.graph.update("a", status="alive")
    lab.node("a", status="open", owner="", body="## Plan\n")
    assert lab.broken() == [("a", "r")] * 2


def test_selectors_are_anded(lab):
    lab.config(
        rule(
            "when_status: [alive], when_type: 'finding, x', unless_edge: prov:used, require_edge: kn:tests"
        )
    )
    lab.node("hit")
    lab.node("met", "kn:tests=hit")
    lab.node("excused", "prov:used=hit")
    lab.node("status", status="dead")
    lab.node("type", type="gate")
    (found,) = lab.graph.validate().violations
    assert (found.node, found.message, found.mend) == ("hit", "r", "--link kn:tests=ID")


def test_far_ends_count_distinct_existing_nodes_that_match(lab):
    lab.config(
        rule("when_type: claim, require_edge_target: {rel: prov:used, status: alive, min: 2}")
    )
    lab.node("x")
    lab.node("y")
    lab.node("z", status="dead")
    lab.node("a", "prov:used=x", "prov:used=x", "prov:used=z", "kn:tests=y", type="claim")
    lab.node("b", "prov:used=x", "prov:used=y", "prov:used=z", type="claim")
    assert lab.broken() == [("a", "r")]
    lab.config(
        rule(
            "when_status: alive, when_type: finding, require_backlink: {rel: kn:testedBy, type: claim}"
        )
    )
    assert lab.broken() == [("x", "r")]


@pytest.mark.parametrize(
    ("text", "hopeless"),
    [
        ("when_status: ded, require_field: x", True),
        ("when_type: [hyp, fnding], require_field: x", True),
        ("require_edge: kn:killdByGate", True),
        ("require_edge: kn:testedBy", True),
        ("require_edge_target: {rel: kn:tsts}", True),
        ("require_backlink: {rel: kn:testedBy, type: run}", True),
        ("when_status: 'dead, retracted', require_field: x", False),
        ("require_edge_target: {rel: kn:tests, status: [alive, active]}", False),
        ("when_status: dead", False),
    ],
)
def test_a_rule_that_cannot_work_is_reported_on_the_config(lab, text, hopeless):
    lab.config(rule(text, VOCABULARY))
    found = {("graph.yaml", "r")}
    assert (set(lab.broken()), set(lab.warned())) == (
        (found, set()) if hopeless else (set(), found)
    )


def test_the_stray_key_of_the_original_starter_is_a_warning_with_the_mend(lab):
    lab.config(
        rule("require_edge_target: {rel: prov:wasDerivedFrom, type: source, finding, min: 1}")
    )
    result = lab.graph.validate()
    assert result.valid
    assert 'Write `type: "source, finding"`' in result.warnings[0].message


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (rule("require_feld: x"), "unknown key 'require_feld'"),
        (rule("max_alive: {count: 3}"), "unknown key 'max_alive'"),
        (rule("require_edge_target: {rel: kn:tests, mni: 2}"), "unknown key 'mni'"),
        (rule("require_backlink: {rel: kn:testedBy, type: source, finding}"), "unknown key"),
        (rule("require_edge_target: {rel: kn:testedBy}"), "names the inverse"),
        (rule("require_backlink: {rel: kn:tests}"), "written on the other node"),
        (rule("require_edge_target: [{rel: kn:tests}]"), "takes one mapping"),
        (rule("require_edge_target: {rel: kn:tests, min: true}"), "whole number"),
        (rule("require_result_min: {n: many}"), "takes a number"),
        (rule("require_field_one_of: {cause: []}"), "takes a list"),
        (rule("require_field: [a, b]"), "takes one name"),
        (rule("unless_edge: kn:nope"), "unknown relation"),
        ("rules: [{id: dangling-edge}]", "built-in check"),
        ("rules: [{message: x}]", "needs an `id`"),
        ("rules: {id: x}", "list of rules"),
        ("node_types: [{a: b}]", "list of words"),
        ("node_types: {a: }", "needs its meaning"),
        ("node_types: [a]\ncompressible: [b]", "not in `node_types`"),
        ("compressible: []", "at least one"),
        ("metrics: {acc: }", "malformed"),
        ("metrics: {acc: {goal: up}}", "malformed"),
        ("format: one", "whole number"),
        ("- a", "key: value"),
    ],
)
def test_a_config_that_cannot_be_understood_is_an_error(lab, config, message):
    lab.config(config)
    with pytest.raises(InvalidInput, match=message) as caught:
        lab.graph.validate()
    assert caught.value.path == "graph.yaml"


def test_the_built_in_checks_fire_in_their_order(lab):
    lab.config(VOCABULARY + "rules: [{id: r, when_status: open, require_field: x}]")
    lab.node("a", status="open")
    lab.node("b", type=None, status=None, id="other", results="[1]", repro="x", tags="a")
    links = [
        "prov:used=gone",
        "kn:tets=a",
        "kn:testedBy=a",
        "kn:survivedGate=a",
        "npx:supersedes=c",
    ]
    lab.node("c", *links, type="x", status="y", tags="[a, z]", attachments="[f]")
    assert lab.broken() == [
        *(("b", name) for name in ["mismatched-id", "malformed-results", "malformed-repro"]),
        *(("b", name) for name in ["missing-type", "malformed-tags", "missing-status"]),
        *(("c", name) for name in ["unknown-type", "unknown-tag", "unknown-status"]),
        *(("c", name) for name in ["authored-backlink", "unknown-relation", "dangling-edge"]),
        *(("c", name) for name in ["missing-attachment", "not-a-gate"] + ["supersession"] * 2),
        ("a", "r"),
    ]


@pytest.mark.parametrize(
    ("types", "target", "broken", "gates"),
    [
        ("[finding, gate]", "gate", [], ["g"]),
        ("[finding, gate]", "finding", [("a", "not-a-gate")], []),
        ("[finding, gate, method]", "method", [("g", "not-a-gate")], []),
        ("[finding, method]", "method", [], ["g"]),
        ("[finding, method]", "finding", [("a", "not-a-gate")], []),
        ("[]", "finding", [], []),
    ],
)
def test_a_gate_link_points_at_a_gate_if_the_graph_has_them(lab, types, target, broken, gates):
    lab.config(f"node_types: {types}")
    lab.node("g", type=target)
    lab.node("a", "kn:killedByGate=g")
    assert (lab.broken(), [gate.id for gate in lab.graph.gates().gates]) == (broken, gates)


def test_a_node_is_not_its_own_gate(lab):
    lab.node("g", "kn:survivedGate=g", type="gate")
    assert lab.broken() == [("g", "not-a-gate")]


def test_names_that_another_platform_cannot_hold_are_violations(lab):
    for name in ("Hyp-A", "hyp-a", "con", "idea:001", "Other Stem"):
        lab.node(name)
    assert lab.broken() == [(name, "unportable-id") for name in ("Hyp-A", "con", "idea:001")]


def test_a_second_frontmatter_block_is_a_warning(lab):
    lab.write("nodes/a.md", "---\ntype: hypothesis\n---\n\n---\nstatus: dead\n---")
    assert (lab.broken(), lab.warned()) == ([], [("a", "second-frontmatter")])


def test_the_schema_accepts_the_strict_starter_and_refuses_a_slip(tmp_path):
    Graph.init("g", strict=True, git=False, parent=tmp_path)
    config = yaml.safe_load((tmp_path / "g/graph.yaml").read_text())
    jsonschema.validate(config, Graph.schema())
    assert set(Graph.schema()["properties"]) == set(KEYS)
    config["rules"][0]["require_feld"] = "x"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(config, Graph.schema())


def test_slips_that_have_no_effect_are_warned_of(lab):
    lab.config("metrics: {us: {goal: min}}")
    lab.node("a", link="[{rel: kn:dependsOn, to: b}]")
    lab.node("b", results="{us: '40,617'}")
    assert (lab.broken(), lab.warned()) == ([], [("a", "misspelt-key"), ("b", "not-a-number")])
