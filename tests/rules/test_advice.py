"""What a refusal or a warning tells its reader to type is typed here, and must be accepted."""

import re
import shlex

import pytest

from knoten.rules.demands import DEMANDS
from tests.lab import DEATHS, Lab, cli

WORDS = "node_types: [question, source, idea, finding, hypothesis, experiment, gate]\n"
WORDS += "statuses: [open, alive, dead, retracted, superseded, active]\n"
MEASURES = ["sh", "-c", """echo '{"gain": 2, "n": 40}' > $KNOTEN_RESULTS"""]
BLANKS = {
    r"=ID$": "=gate",
    r"=SOURCE_ID1?$": "=paper",
    r"=SOURCE_ID2$": "=book",
    r"=QUESTION_ID$": "=question",
    r"NEW_ID": "again",
    r"^cause=\.\.\.": "cause=no_signal",
    r"^count=\.\.\.": "count=3",
    r"^blind=\.\.\.": "blind=true",
    r"^type=\.\.\.": "type=finding",
    r"\.\.\.": "words",
}
BY_FLAGS = [
    "require_edge: kn:survivedGate",
    "require_sections: Setup, What it's for",
    "require_field: origin",
    "require_field: tags",
    "require_field: repro",
    "require_field: data.split",
    "require_field_one_of: {cause: [no_signal]}",
    "require_field_type: {count: integer, blind: boolean, who: text, setup: mapping}",
    "require_field_type: {count: number, authors: list, tags: list}\n    require_field: authors",
    "require_edge_target: {rel: prov:used, type: source}",
    "require_edge_target: {rel: prov:used, type: source, min: 2}",
]
BY_MEASURING = [
    "require_result: gain",
    "require_result_min: {n: 30}",
    "require_expr: gain > 1",
    "require_field: results",
    "require_field: results.gain",
    "require_field_type: {results.n: integer}",
]
WITHOUT_FLAGS = [
    "forbid_fields: created",
    "require_backlink: {rel: kn:testedBy}",
    "forbid_in_question: true",
]
WRITES = {
    "commit": "commit x --type idea --status open --title X",
    "update": "update draft --field type=idea",
    "idea": "idea 'Try it'",
    "new": "new idea x",
    "run": "run x --type idea -- true",
}


@pytest.fixture
def lab(lab):
    lab.config(WORDS)
    for name in ("question", "gate"):
        lab.node(name, type=name, status="active")
    for name in ("paper", "book"):
        lab.node(name, type="source", status="active")
    lab.node("draft", type="hypothesis", status="open")
    return lab


def demand(lab, key, of="idea"):
    lab.config(f"{WORDS}rules:\n  - id: rule\n    when_type: {of}\n    {key}\n")


def filled(line, **choices):
    """The words of a printed command, with something in each blank."""
    words = []
    for word in shlex.split(line)[1:]:
        for blank, text in BLANKS.items():
            word = re.sub(blank, text, word)
        choice = choices.get(words[-1].lstrip("-")) if words and word == "words" else None
        words += MEASURES if word == "COMMAND" else [choice or word]
    return words[2:] if words[0] == "-C" else words


def accepted(lab, *words):
    ran = lab.cli(*words)
    assert ran.code == 0, (words, ran)
    return ran


def follow(lab, ran, **choices):
    """Types each command that the output suggests, and expects a graph without a fault."""
    lines = re.findall(r"(?m)^ +(?:mend: )?(knoten .*)", ran.out + ran.err)
    assert lines, ran
    for line in dict.fromkeys(lines):
        last = accepted(lab, *filled(line, **choices))
    for line in re.findall(r"mend: (.*)", last.out):  # `idea` leaves a TODO where it may
        accepted(lab, *filled(line))
    assert (lab.broken(), [each for each in lab.warned() if each[1] == "rule"]) == ([], [])


def quoted_commands(ran):
    assert "--result" not in ran.out + ran.err
    return re.findall(r"`(knoten (?:run|update) [^`]*)`", ran.out + ran.err)


def test_every_rule_key_is_tried_here():
    tried = {key.partition(":")[0] for key in [*BY_FLAGS, *BY_MEASURING, *WITHOUT_FLAGS]}
    assert tried == {kind.key for kind in DEMANDS}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("key", BY_FLAGS)
def test_the_suggested_flags_meet_the_rule(lab, key, write):
    demand(lab, key)
    ran = lab.cli(*shlex.split(WRITES[write]))
    if (key, write) == ("require_field: repro", "run"):  # which records that itself
        assert ran.code == 0
    else:
        follow(lab, ran)


@pytest.mark.parametrize("write", ["commit", "update", "new"])
@pytest.mark.parametrize("key", BY_MEASURING)
def test_a_missing_result_is_to_be_measured(lab, key, write):
    demand(lab, key, of="experiment")
    ran = lab.cli(*shlex.split(WRITES[write].replace("idea", "experiment")))
    accepted(lab, *filled(quoted_commands(ran)[0]))
    assert lab.broken() == []
    assert lab.graph.index(where=["gain=2"]).total == 1


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("key", WITHOUT_FLAGS)
def test_no_flag_is_suggested_that_the_command_lacks(lab, key, write):
    demand(lab, key)
    lab.node("fallen", status="retracted")
    words = shlex.split(WRITES[write])
    if write != "new":
        words[2:2] = ["--link", "prov:used=fallen"]
    ran = lab.cli(*words)
    if "in_question" in key and write == "update":
        assert "--despite" in ran.err
    else:
        assert "--despite" not in ran.err
        assert not re.search(r"(?m)^  knoten ", ran.err)


@pytest.mark.parametrize("line", ["update x --field type=idea", "validate"])
def test_a_forbidden_field_is_to_be_unset(lab, line):
    demand(lab, "forbid_fields: owner, tags, created")
    kind = "idea" if line == "validate" else "finding"
    lab.node("x", type=kind, owner="ada", tags="[a]", created="2026-01-01")
    follow(lab, lab.cli(*line.split()))
    assert lab.graph.index(types="idea").total == 1


@pytest.mark.parametrize("had", [None, "ben"])
def test_a_forbidden_field_that_the_write_sets_is_to_be_left_out(lab, had):
    demand(lab, "forbid_fields: owner")
    lab.node("x", owner=had)
    ran = lab.cli("update", "x", "--field", "type=idea", "--field", "owner=ada")
    assert (ran.code, "Leave it out." in ran.err, "--unset" in ran.err) == (1, True, False)


@pytest.mark.parametrize(
    "field", ["type", "status", "updated", "links", "attachments", "results", "knoten"]
)
def test_unset_is_not_suggested_for_a_field_that_it_would_refuse(lab, field):
    demand(lab, f"forbid_fields: {field}")
    lab.write("attachments/x/a.txt", "a")
    fields = {"updated": "2026-01-01", "results": "{n: 1}", "knoten": "{aliases: [y]}"}
    lab.node("x", "prov:used=paper", type="idea", attachments="[a.txt]", **fields)
    assert [found.mend for found in lab.graph.validate().violations] == [None]
    assert lab.cli("update", "x", "--unset", field).code == 1


def test_forbidden_fields_can_be_unset_one_at_a_time(lab):
    demand(lab, "forbid_fields: owner, due")
    lab.node("x", type="idea", owner="ada", due="May")
    accepted(lab, "update", "x", "--unset", "owner")


@pytest.mark.parametrize(
    "line",
    [
        "commit x",
        "commit x --type findng --status alve",
        "update draft --status alve --field type=findng",
        "new finding x --status alve",
        "run x --type findng --status alve -- true",
        "commit x --type finding --status superseded",
        "update draft --status superseded",
    ],
)
def test_the_suggested_flags_pass_the_built_in_checks(lab, line):
    ran = lab.cli(*shlex.split(line))
    assert not re.search(r"(?m)^  knoten .*(alve|findng|superseded)", ran.err)
    follow(lab, ran, type="finding", status="alive")


@pytest.mark.parametrize("fields", [{"type": None}, {"status": None}, {"tags": "a"}])
def test_the_mends_of_a_node_written_by_hand_are_flags_of_update(lab, fields):
    lab.node("x", **fields)
    follow(lab, lab.cli("validate"), status="alive")


def test_a_gate_of_the_former_type_is_mended(lab):
    lab.node("old", type="method")
    lab.node("x", "kn:survivedGate=old")
    follow(lab, lab.cli("validate"))


def test_the_suggested_command_keeps_the_prose_that_was_right(lab):
    for name in "ab":
        lab.node(name, "prov:wasDerivedFrom=question", "kn:survivedGate=gate")
    line = "commit x --type finding --status alive --link npx:supersedes=a --link npx:supersedes=b"
    follow(lab, lab.cli(*line.split(), "--section", "Covers=a: on small maps"))
    assert "a: on small maps" in lab.text("x")


def test_a_command_that_mends_only_a_part_says_so(lab):
    ran = lab.cli("commit", "x", "--type", "finding", "--link", "prov:used=nothing")
    assert "Flags mend only some of this" in ran.err


def test_a_demand_for_a_link_names_the_nodes_that_would_do(lab):
    demand(lab, "require_edge_target: {rel: prov:used, type: source}")
    assert re.search("Choose from: (book, paper|paper, book)", lab.cli("idea", "Try it").err)
    demand(lab, "require_edge_target: {rel: prov:used, type: idea}", of="finding")
    assert "`knoten idea TEXT`" in lab.cli("commit", "x", "--type", "finding").err


@pytest.mark.parametrize("way", [0, 1])
@pytest.mark.parametrize("by_link", [False, True])
def test_after_a_retraction_the_claim_is_measured_again_or_retracted(lab, way, by_link):
    lab.config(WORDS + DEATHS)
    lab.node("gate", type="gate", status="active", check="gain > 1")
    lab.node("claim", "kn:survivedGate=gate", type="hypothesis")
    lab.node("exp", "kn:tests=claim", type="experiment", results="{gain: 3}")
    if by_link:
        line = "knoten commit r --type finding --status alive --link npx:retracts=exp"
    else:
        line = lab.cli("update", "exp", "--status", "retracted").err.splitlines()[-1]
    ways = quoted_commands(accepted(lab, *filled(line)))
    assert [command.split()[1] for command in ways] == ["run", "update"]
    assert quoted_commands(lab.cli("validate")) == ways
    accepted(lab, *filled(ways[way]))
    assert lab.broken() == []


def test_a_new_claim_is_told_to_cite_an_experiment(lab):
    lab.node("gate", type="gate", status="active", check="gain > 1")
    line = "commit x --type finding --status alive --link kn:survivedGate=gate"
    ran = lab.cli(*line.split())
    accepted(lab, *filled(quoted_commands(ran)[0]))
    accepted(lab, *filled(f"knoten {line} {re.findall('`(--link .*)`', ran.err)[0]}"))


@pytest.mark.parametrize("cause", ["worse", "leakage", "bug", "not_reproduced", "crowding_decay"])
def test_a_new_graph_has_causes_that_fit_experiments(tmp_path, cause):
    cli("-C", tmp_path, "init", "new", "--no-git")
    lab = Lab(tmp_path / "new")
    ran = lab.cli("commit", "x", "--type", "finding", "--status", "dead", "--field", "cause=luck")
    assert "add it to this rule in graph.yaml" in ran.err
    accepted(lab, *filled(ran.err.splitlines()[-1].replace("cause=...", f"cause={cause}")))
