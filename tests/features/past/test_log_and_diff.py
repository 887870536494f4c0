from datetime import datetime, timedelta

import pytest
from markdown_it import MarkdownIt

from knoten import NotFound
from tests.lab import DEATHS, POST_MORTEM, Lab


def life(lab, node=None, **options):
    return [event.phrase for event in lab.graph.log(node, **options).events]


def ids(nodes):
    return [node.id for node in nodes]


def test_a_node_s_life_with_author_date_and_commit(lab):
    lab.node("gate", type="gate")
    lab.graph.commit("a", type="hypothesis", status="open", title="Warm-up helps")
    first = lab.save_on(1)
    lab.graph.update("a", results={"gain": 0.1})
    second = lab.save_on(2)
    lab.graph.update(
        "a", status="dead", links={"kn:killedByGate": "gate"}, fields={"cause": "no_signal"}
    )
    assert lab.cli("log", "a").out == (
        f"2026-01-01 {first[:7]} Tester\n  opened: Warm-up helps\n"
        f"2026-01-02 {second[:7]} Tester\n  result recorded: gain=0.1\n"
        "not committed\n  killed by gate (no_signal)\n"
    )
    lab.save()
    capped = lab.graph.log(limit=2)
    assert (capped.earlier_commits, {event.node for event in capped.events}) == (1, {"a"})
    assert lab.graph.log("a", limit=1).earlier_commits == 2


def test_log_shows_a_changed_cause(lab):
    for cause, why in (("weak_baseline", "Untuned."), ("no_signal", "Noise.")):
        lab.node("h", status="dead", cause=cause, body=f"# Dropout\n\n## Why it died\n{why}\n")
        lab.save()
    assert life(lab, "h")[-1] == "edited: Why it died, cause (weak_baseline → no_signal)"


def test_what_other_nodes_did_to_it_is_part_of_its_life(lab):
    lab.node("q", type="question")
    lab.node("a", "prov:wasDerivedFrom=q")
    lab.save()
    lab.graph.commit(
        "b", type="finding", status="alive", links={"npx:supersedes": "a"}, sections={"Covers": "a"}
    )
    lab.save()
    lab.node("oops", "npx:retracts=a")
    lab.save()
    assert life(lab, "a")[-2:] == ["superseded by b", "retracted by oops"]


@pytest.mark.parametrize("folder", ["", "notes"])
def test_it_follows_renames_and_moves_and_finds_the_deleted(tmp_path, folder):
    Lab(tmp_path, "").git("init", "-q")
    lab = Lab(tmp_path / folder, "")
    lab.git("config", "log.follow", "true")

    def save():
        lab.git("add", "-A", "nodes", "graph.yaml")
        lab.git("commit", "-qm", "Save")

    lab.node("a", status="open")
    save()
    (lab.root / "nodes/sub").mkdir()
    lab.git("mv", "nodes/a.md", "nodes/sub/a.md")
    save()
    lab.graph.rename("a", "b")
    save()
    expected = ["opened: About a", "moved to nodes/sub/a.md", "renamed from a"]
    assert life(lab, "a") == life(lab, "b") == expected
    lab.git("rm", "-q", "nodes/sub/b.md")
    lab.git("commit", "-qm", "Drop")
    assert life(lab, "b")[-1] == "deleted: About a"
    with pytest.raises(NotFound):
        lab.graph.log("never")


def test_a_merge_tells_nothing_twice_and_credits_each_author(lab, team):
    lab.node("a", status="open")
    for number, member in enumerate([team("Ada"), team("Ben")]):
        member.graph.update("a", results={f"r{number}": 1})
        member.graph.sync()
    told = [(event.author, event.phrase) for event in member.graph.log("a").events]
    assert sorted(told[1:]) == [("Ada", "result recorded: r0=1"), ("Ben", "result recorded: r1=1")]


def test_an_unreadable_version_does_not_end_the_story(lab):
    for write in (
        lambda: lab.node("a"),
        lambda: lab.write("nodes/a.md", "x"),
        lambda: lab.node("a"),
    ):
        write()
        lab.save()
    assert [text[:20] for text in life(lab, "a")[2:]] == ["edited: one version "] * 2


@pytest.fixture
def week(lab):
    lab.node("base", results="{n: 1}")
    lab.node("top", "kn:dependsOn=base")
    lab.node("back", status="dead")
    lab.node("plan", status="open")
    lab.node("old-name", status="dead")
    lab.save_on(1)
    lab.graph.update("base", status="dead", sections=POST_MORTEM, fields={"cause": "no_signal"})
    lab.graph.update(["back", "plan"], status="alive", results={"acc": 0.9})
    lab.graph.rename("old-name", "new-name")
    lab.node("fresh", status="open", body="# ![x](u) <b>*it*</b> `c` snake_case _e_ &amp;\n")
    lab.config(DEATHS)
    lab.save_on(5)
    return lab


@pytest.mark.parametrize("span", [["HEAD~1"], ["HEAD~1..HEAD"], ["2026-01-04", "2026-01-05"]])
def test_diff_says_what_changed_in_what_we_know(week, span):
    found = week.graph.diff(*span)
    bands = [
        found.new,
        found.died,
        found.revived,
        found.confirmed,
        found.in_question,
        found.removed,
    ]
    assert list(map(ids, bands)) == [["fresh"], ["base"], ["back"], ["plan"], ["top"], []]
    assert (found.renamed, ids(found.rules_changed)) == ({"old-name": "new-name"}, ["deaths"])
    assert [(each.id, each.value) for each in found.results] == [("back", 0.9), ("plan", 0.9)]
    assert "NEWLY IN QUESTION (1)\n  top" in week.cli("diff", *span).out


def test_diff_from_before_the_first_commit_and_to_the_same_one(week):
    assert len(week.graph.diff("2020-01-01").new) == 6
    assert week.cli("diff", "HEAD").out == "Nothing changed.\n"


def test_the_markdown_report_has_the_post_mortem_and_keeps_text_as_text(week):
    page = MarkdownIt().render(week.cli("diff", "HEAD~1", "--format", "markdown").out)
    for fact in ("Results: n: 1", "Cause: no_signal", "Reopen if: More data."):
        assert f"<li>{fact}</li>" in page
    assert "<strong>![x](u) &lt;b&gt;*it*&lt;/b&gt; `c` snake_case _e_ &amp;amp;</strong>" in page


def test_diff_shows_a_death_whose_cause_or_post_mortem_was_replaced(lab):
    def die(cause, why):
        lab.node("h", status="dead", cause=cause, body=f"# Dropout\n\n## Why it died\n{why}\n")

    die("weak_baseline", "Untuned.")
    lab.save()
    die("no_signal", "Noise.")
    assert lab.cli("diff", "HEAD").out == (
        "RESULTS (2)\n"
        "  h: cause = no_signal (was weak_baseline)\n"
        "  h: Why it died = Noise. (was Untuned.)\n"
    )
    die("weak_baseline", "Untuned. Badly so.")
    assert lab.graph.diff("HEAD").results == []


def test_a_span_counts_back_from_today(lab):
    lab.node("old")
    long_ago = (datetime.now() - timedelta(days=10)).isoformat(timespec="seconds")
    lab.save(GIT_COMMITTER_DATE=long_ago)
    lab.node("young")
    lab.save()
    assert [node.id for node in lab.graph.diff("7d").new] == ["young"]
    assert {node.id for node in lab.graph.diff("2w").new} == {"old", "young"}
