"""`prime` says what matters most, as quoted facts, within its budget."""

import json
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knoten import Graph, InvalidInput
from knoten.features.agents.priming.quoting import name, quoted
from knoten.features.agents.priming.tokens import tokens
from tests.lab import DATA, REPOSITORY, Lab, cli, clock, needs_data, run
from tests.runs_by_hand import diff, file_run

QUOTATION = r'"(?:[^"\\]|\\.)*"'
ANY_TEXT = st.text(max_size=300) | st.text('"\\\n\r\x1b\u202e\u200b”<>/`a 漢😀', max_size=300)


def dead(lab, node_id, *links, title="It helps", reopen="More data.", **fields):
    body = f"# {title}\n\n## Why it died\nNoise.\n\n## What would reopen this\n{reopen}\n"
    usual = {"type": "hypothesis", "status": "dead", "cause": "no_signal", "created": "2026-01-01"}
    lab.node(node_id, *links, body=body, **usual | fields)


def under(text, heading):
    """The lines of a section, without their dashes."""
    found = re.search(rf"(?m)^{heading}.*\n((?:- .*\n)+)", text)
    return [line[2:] for line in found[1].splitlines()] if found else []


def ids(text, heading):
    return [line.split()[0] for line in under(text, heading)]


def least(graph, **arguments):
    with pytest.raises(InvalidInput, match="too small") as refusal:
        graph.prime(budget=0, **arguments)
    return int(refusal.value.message.split()[-1])


def held(by, until="2099-01-01T00:00:00Z"):
    return f"{{held: {{by: {by}, until: '{until}'}}}}"


def test_the_example_has_every_dead_end_with_its_cause_and_its_way_back(example):
    primer = example.graph.prime()
    assert example.cli("prime").out == primer.text
    assert example.cli("prime", "--json").json["text"] == primer.text
    lines = under(primer.text, "DEAD ENDS")
    assert len(lines) == 4
    assert all(" cause " in line and "; reopen if " in line for line in lines)
    assert ids(primer.text, "QUESTION") == ["question-short-tours"]
    assert ids(primer.text, "WHAT STANDS")[0] == "finding-repair-first"
    assert "Move stops first" in primer.text
    assert list(primer.left_out) == ["sources_and_notes"]


def test_an_empty_graph_has_the_frame_alone(lab):
    primer = lab.graph.prime()
    assert "0 nodes" in primer.text
    assert (len(under(primer.text, "THE LOOP")), primer.left_out) == (3, {})


def test_dead_ends_near_the_work_come_before_newer_ones(lab):
    for number in range(400):
        dead(lab, f"new-{number}", created="2026-06-01")
    for node_id in ("by-held", "by-open", "by-series", "wall"):
        dead(lab, node_id)
    dead(lab, "by-series", "prov:wasDerivedFrom=r1")
    dead(lab, "freed", "kn:blockedBy=wall")
    file_run(lab, 1, 1.0)
    lab.node("mine", "prov:wasDerivedFrom=by-held", status="open", knoten=held("Tester"))
    lab.node("next", "prov:wasDerivedFrom=by-open", status="open")
    text = lab.graph.prime().text
    order = ids(text, "DEAD ENDS")
    assert (order[0], set(order[1:3]), order[3]) == ("by-held", {"by-open", "by-series"}, "freed")
    assert 'UNBLOCKED: "its wall wall is dead"' in text


def test_a_general_dead_end_comes_before_those_that_it_covers(lab):
    dead(lab, "a", created="2026-06-01")
    dead(lab, "b", created="2026-06-01")
    dead(lab, "other", created="2026-05-01")
    dead(lab, "rule", "npx:supersedes=a", "npx:supersedes=b")
    assert ids(lab.graph.prime().text, "DEAD ENDS") == ["rule", "other", "a", "b"]


def test_a_topic_brings_old_nodes_to_the_front(lab):
    for number in range(400):
        dead(lab, f"new-{number}", created="2026-06-01")
    dead(lab, "old", title="Warm-up helps")
    lab.node("paper", type="source", body="# On warm-up\n")
    assert "old" not in ids(lab.graph.prime().text, "DEAD ENDS")
    text = lab.graph.prime(about="warm-up").text
    assert (ids(text, "DEAD ENDS")[0], ids(text, "SOURCES")) == ("old", ["paper"])
    assert 'No node shares a word with "zebra"' in lab.graph.prime(about="zebra").text


def test_nothing_stands_that_is_retracted_or_in_question(lab):
    lab.node("wrong")
    lab.node("correction", "npx:retracts=wrong")
    lab.node("built", "kn:dependsOn=wrong")
    text = lab.graph.prime().text
    assert ids(text, "WHAT STANDS") == ["correction"]
    assert under(text, "DEAD ENDS") == ['wrong "About wrong" retracted by correction']
    assert under(text, "IN QUESTION") == ['built "About built" rests on wrong']


def test_holds_are_told_apart_by_actor_and_run_out(lab):
    lab.node("a", status="open", knoten=held("ann"))
    lab.node("b", status="open", knoten=held("bob"))
    lab.node("c", status="open", knoten=held("bob", "2001-01-01T00:00:00Z"))
    text = Graph(lab.root, actor="ann", clock=clock).prime().text
    found = [ids(text, heading) for heading in ("HELD IN YOUR NAME", "HELD BY OTHERS", "OPEN")]
    assert found == [["a"], ["b"], ["c"]]


def test_failed_values_share_a_line_and_one_that_later_won_is_not_among_them(lab):
    lab.config("name: lab\nmetrics: {loss: {goal: min}}\n")
    file_run(lab, 1, 1.0)
    for step, value in enumerate((2, 3, 4), 2):
        file_run(lab, step, 1.5, 1, diff("LR = 1", f"LR = {value}"), status="discarded")
    file_run(lab, 5, 0.5, 1, diff("LR = 1", "LR = 4"))
    assert under(lab.graph.prime().text, "EDITS") == ['"LR: 3, 2 (best 4)"']


def test_thousands_of_sources_get_one_line(lab):
    for number in range(2000):
        lab.node(f"source-{number}", type="source", created="2026-06-01")
    lab.node("holds", created="2026-01-01")
    primer = lab.graph.prime()
    assert ids(primer.text, "WHAT STANDS") == ["holds"]
    assert (primer.left_out["sources_and_notes"].count, primer.tokens < 400) == (2000, True)


def test_no_section_starves_and_the_commands_list_the_rest(lab):
    for number in range(100):
        dead(lab, f"dead-{number}")
        lab.node(f"alive-{number}")
        lab.node(f"open-{number}", status="open")
        lab.node(f"shaken-{number}", f"kn:dependsOn=dead-{number}")
    primer = lab.graph.prime()
    headings = {"dead_ends": "DEAD", "standing": "WHAT", "open": "OPEN", "in_question": "IN Q"}
    for key, heading in headings.items():
        shown, rest = ids(primer.text, heading), primer.left_out[key]
        assert len(shown) >= 3
        assert len(shown) + rest.count == 100
        assert f"{rest.count}, in `{rest.command}`" in primer.text
        assert f"{shown[0].split('-')[0]}-99" in cli(*shlex.split(rest.command)[1:]).out
    assert primer.tokens > 1450


def test_commands_name_the_graph_only_where_it_would_not_be_found(tmp_path, monkeypatch):
    lab = Lab(tmp_path / "my notes", "name: lab\n")
    monkeypatch.chdir(tmp_path)
    assert "`knoten -C 'my notes' query IDEA`" in lab.graph.prime().text
    monkeypatch.chdir(lab.root)
    assert "`knoten query IDEA`" in lab.graph.prime().text


def test_it_says_what_it_could_not_read(lab):
    lab.config("name: lab\nmounts: {gone: ../gone}\n")
    lab.write("nodes/bad.md", "---\n[\n---\n")
    text = lab.graph.prime().text
    assert "INCOMPLETE: 1 file could not be read" in text
    assert "INCOMPLETE: 1 mount missing" in text


def test_a_mount_is_summed_up_when_it_is_asked_for(lab, example):
    lab.config("name: lab\nmounts: {tours: ../tours}\n")
    assert "It mounts 1 other graph" in lab.graph.prime().text
    primer = lab.graph.prime(within="tours")
    assert "tours:hyp-restarts" in ids(primer.text, "DEAD ENDS")
    assert primer.left_out["sources_and_notes"].command.endswith("--in tours")


def test_the_past_is_named_as_such(example):
    commit = example.save()
    dead(example, "later")
    text = example.graph.prime(as_of="HEAD").text
    assert (f"as of commit {commit[:7]}" in text, "later" in text) == (True, False)


def test_a_history_of_commits(tmp_path):
    run("sh", REPOSITORY / "examples/four-color/replay.sh", "proof", cwd=tmp_path)
    text = Graph(tmp_path / "proof").prime().text
    assert "(math.disproved)" in under(text, "DEAD ENDS")[0]
    assert "commits make the claims" in text


@needs_data
def test_a_real_night(lab):
    lab.graph.import_file(DATA / "logs/autoresearch/results.tsv")
    primer = lab.graph.prime()
    assert "0.9979 to 0.969686" in primer.text
    assert primer.left_out["failed_runs"].count < 50
    assert "softcap" in under(lab.graph.prime(about="softcap").text, "EDITS")[0]


def test_the_least_budget_is_named_and_is_enough(example):
    budget = least(example.graph)
    assert example.graph.prime(budget=budget).tokens <= budget
    refused = example.cli("prime", "--budget", budget - 1)
    assert (refused.code, refused.out, f"is {budget}" in refused.err) == (1, "", True)
    with pytest.raises(InvalidInput, match="whole number"):
        example.graph.prime(budget="many")
    assert example.graph.prime(budget=10**30).text == example.graph.prime(budget=9000).text


@given(ANY_TEXT)
def test_no_text_leaves_its_quotation(text):
    quotation = quoted(text, 10_000)
    assert re.fullmatch(QUOTATION, quotation)
    assert quotation.isprintable()
    assert not re.search(r"”|</|<a", quotation)
    assert json.loads(quotation) == " ".join(text.split())
    assert re.fullmatch(rf"{QUOTATION}|[\w.:/@+-]+", name(text))


def test_what_shows_nothing_is_spelt_out():
    assert quoted("a\u200b\ufe0f\U000e0041\x7f", 100) == r'"a\u200b\ufe0f\udb40\udc41\u007f"'


NODES = st.lists(
    st.tuples(
        st.sampled_from(["question", "hypothesis", "experiment", "source", "run"]),
        st.sampled_from(["open", "alive", "dead", "retracted", "kept", "discarded"]),
        ANY_TEXT,
    ),
    max_size=25,
)


@settings(max_examples=40)
@given(NODES, st.integers(0, 2000), st.none() | ANY_TEXT)
def test_the_budget_holds_and_every_line_is_knoten_s_own(tmp_path_factory, nodes, spare, about):
    lab = Lab(tmp_path_factory.mktemp("any"), "name: lab\n")
    for step, (kind, status, text) in enumerate(nodes, 1):
        marked = f"§{text}§"
        value = json.dumps(marked, ensure_ascii=text.isascii() or not text.isprintable())
        fields = {"cause": value, "series": value, "step": step, "knoten": held(value)}
        dead(lab, f"n{step}", title=marked, reopen=marked, type=kind, status=status, **fields)
    budget = least(lab.graph, about=about) + spare
    primer = lab.graph.prime(budget=budget, about=about)
    assert tokens(primer.text) == primer.tokens <= budget
    assert len(primer.text.encode("utf-16-le")) / 2 <= 4 * budget
    for line in primer.text.splitlines():
        assert line.isprintable()
        assert not re.search('[§"]', re.sub(QUOTATION, "", line))
