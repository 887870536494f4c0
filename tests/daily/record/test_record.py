"""The past cannot be edited unnoticed."""

import pytest
import yaml

from knoten import Graph
from tests.lab import Lab, run

FLOOR = "rules:\n  - {{id: {}, when_type: finding, require_result_min: {{n: {}}}}}\n"
OFFENCES = {
    "rewritten-result": lambda lab: lab.node("a", results="{n: 41}"),
    "deleted-record": lambda lab: (lab.root / "nodes/a.md").unlink(),
    "weakened-rule": lambda lab: (
        lab.config(FLOOR.format("enough", 3)),
        lab.node("b", results="{n: 5}"),
    ),
}


@pytest.fixture
def lab(lab):
    lab.config(FLOOR.format("enough", 30))
    lab.node("a", results="{n: 40, later: TODO}")
    lab.save()
    lab.git("tag", "start")
    return lab


def fired(lab, against="start", **options):
    return [found.rule for found in lab.graph.validate(against=against, **options).violations]


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("check", OFFENCES)
def test_each_check_stops_a_real_commit_and_passes_with_the_trailer(lab, tmp_path, check, linked):
    lab.graph.hook()
    if linked:
        lab.git("worktree", "add", "-q", tmp_path / "linked")
        lab = Lab(tmp_path / "linked")
    OFFENCES[check](lab)
    assert fired(lab) == [check]
    lab.git("add", "-A")
    for message in ("Tidy", "Tidy\n\nAmends-Record:"):
        ran = lab.run("git", "commit", "-m", message)
        assert (ran.code, f"[{check}]" in ran.err, "Amends-Record: REASON" in ran.err) == (
            1,
            True,
            True,
        )
    lab.git("commit", "-m", "Tidy", "--trailer", "Amends-Record: a mix-up")
    result = lab.graph.validate(against="start")
    assert (result.valid, [found.rule for found in result.amended]) == (True, [check])
    assert "amends the record: a mix-up" in lab.cli("log").out


def test_the_linter_and_the_record_share_the_hook(lab):
    lab.graph.hook(lint=True)
    lab.graph.hook()
    lab.node("a", results="{n: 41}")
    codes = [
        lab.run("git", "commit", "-am", message).code
        for message in ("fix: n", "no type\n\nAmends-Record: why", "fix: n\n\nAmends-Record: why")
    ]
    lab.graph.update("a", tags="x")
    assert (codes, lab.graph.sync().committed) == ([1, 1, 0], ["docs: a edited: tags"])


@pytest.mark.parametrize(
    "innocent",
    [
        lambda lab: lab.node("a", results="\n  later: TODO\n  'n': 4.0e1"),
        lambda lab: lab.node("a", results="{n: 40, later: 7, more: 1}"),
        lambda lab: lab.graph.update("a", results={"n": 44}, amend="a slip"),
        lambda lab: lab.graph.rename("a", "b"),
        lambda lab: lab.git("mv", "nodes/a.md", "nodes/by-hand.md"),
        lambda lab: lab.config(FLOOR.format("enough", 3)),
        lambda lab: lab.config(FLOOR.format("enough", 30) + "tags: [x]\nstatuses: [alive, new]"),
    ],
)
def test_what_is_no_offence(lab, innocent):
    innocent(lab)
    assert fired(lab) == []


def test_a_plan_may_be_deleted_and_a_rule_renamed_while_a_node_still_fails_it(lab):
    lab.node("plan", type="idea", status="open")
    lab.node("b", results="{n: 5}")
    base = lab.save()
    (lab.root / "nodes/plan.md").unlink()
    lab.config(FLOOR.format("renamed", 30))
    assert "weakened-rule" not in fired(lab, base)
    lab.config("")
    assert fired(lab, base) == ["weakened-rule"]


def test_a_trailer_answers_for_its_own_commit_and_for_those_that_it_names(lab):
    lab.node("a", results="{n: 41}")
    lab.save("Honest\n\nAmends-Record: a slip")
    lab.node("a", results="{n: 99}")
    assert fired(lab) == ["rewritten-result"]
    lab.save("Quiet")
    assert (fired(lab), fired(lab, as_of="HEAD~1")) == (["rewritten-result"], [])
    assert lab.run("sh", "-c", lab.graph.validate(against="start").hint.split("\n")[1]).code == 0
    assert (fired(lab), lab.graph.log("a").events[-1].reason) == ([], "REASON")


def test_a_rule_loosened_in_one_commit_and_used_in_the_next_is_caught(lab):
    lab.config("")
    lab.save()
    lab.node("b")
    lab.save()
    assert (fired(lab, "HEAD~1"), fired(lab)) == ([], ["weakened-rule"])


def test_a_merge_answers_only_for_what_differs_from_all_its_parents(lab):
    lab.git("switch", "-qc", "side")
    lab.node("a", results="{n: 41}")
    lab.node("unsound", results="{n: 1}")
    lab.save("Mend\n\nAmends-Record: a slip")
    lab.git("switch", "-q", "main")
    lab.node("c", results="{n: 50}")
    before = lab.save()
    lab.graph.hook()
    lab.git("merge", "--no-edit", "side")
    assert fired(lab, before) == ["enough"]
    lab.git("reset", "-q", "--hard", before)
    lab.git("merge", "--no-commit", "side")
    lab.node("a", results="{n: 77}")
    assert "rewritten-result" in lab.run("git", "commit", "-a", "--no-edit").err


def test_an_amendment_keeps_the_old_values_and_the_reason(lab):
    lab.graph.update("a", sections={"Setup": "Two sedes.\n\n### Detail\nMore."})
    with lab.refused("--amend REASON.*retract"):
        lab.graph.update("a", results={"n": 44})
    flags = ["--result", "n=44", "--title", "Better", "--section", "Setup=Two seeds."]
    assert lab.cli("update", "a", *flags, "--amend", "typed in haste").code == 0
    shown = lab.graph.show("a")
    assert (shown.results["n"], shown.body) == (44, "# Better\n\n## Setup\nTwo seeds.")
    out = lab.cli("show", "a").out
    for old in ("n was '40'", "the title was 'About a'", "Setup was 'Two sedes. ### Detail More.'"):
        assert f"{old} until 2026-" in out
    assert out.count("typed in haste") == 3
    with lab.refused("below 30"):
        lab.graph.update("a", results={"n": 4}, amend="again")


def test_an_amendment_covers_one_change_and_cannot_be_struck_out(lab):
    lab.graph.update("a", results={"n": 44}, amend="a slip")
    lab.graph.update("a", results={"n": 45}, amend="another")
    amended, text = lab.save(), lab.text("a")
    assert fired(lab) == []
    lab.write("nodes/a.md", text.replace("{n: 45", "{n: 90"))
    assert fired(lab) == ["rewritten-result"]
    lab.node("a", results="{n: 45}")
    assert fired(lab, amended) == ["rewritten-result"]


@pytest.mark.parametrize(("before", "code"), [("start", 1), ("0" * 40, 1), ("HEAD", 0)])
def test_the_workflow_checks_each_push(lab, tmp_path, before, code):
    Graph.init("g", parent=tmp_path, git=False)
    workflow = yaml.safe_load((tmp_path / "g/.github/workflows/knoten.yml").read_text())
    lab.git("update-ref", "refs/remotes/origin/main", "start")
    lab.node("a", results="{n: 41}")
    lab.save()
    script = workflow["jobs"]["validate"]["steps"][-1]["run"]
    assert run("bash", "-ec", script, cwd=lab.root, BEFORE=before, TRUNK="main").code == code
