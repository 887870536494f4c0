"""Many clones, one graph."""

import contextlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from knoten import Conflict, Graph, Refused, StorageError
from tests.lab import Lab, clock, files, git

NEEDS_ALIVE = (
    "rules: [{id: r, when_type: idea, require_edge_target: {rel: prov:used, status: alive}}]"
)
WORKER = """
import sys
from knoten import Graph
graph, name = Graph(), sys.argv[1]
for number in range(int(sys.argv[2])):
    graph.commit(f"{name}-{number}", type="finding", status="alive", title=f"No. {number}")
    graph.sync()
    graph.update("shared", results={f"{name}_{number}": number})
    graph.sync()
"""


def at_once(jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job: job[0].run(*job[1:]), jobs))


def test_eight_clones_sync_after_each_write_and_end_identical(lab, team):
    each = int(os.environ.get("NODES_PER_CLONE", "3"))
    lab.node("shared")
    clones = [team(f"c{number}") for number in range(8)]
    jobs = [(clone, sys.executable, "-c", WORKER, clone.root.name, each) for clone in clones]
    assert at_once(jobs) == [(0, "", "")] * 8
    for clone in clones:
        assert clone.graph.sync().commit == team.tip()
        assert (files(clone.root), clone.git("status", "-s")) == (files(clones[0].root), "")
    first = clone.git("rev-list", "--max-parents=0", "HEAD")
    result = clone.graph.validate(against=first)
    assert (result.valid, result.nodes) == (True, 8 * each + 1)
    assert len(clone.graph.show("shared").results) == 8 * each


def test_without_a_remote_it_commits_the_graph_alone_and_says_what_it_means(lab):
    lab.node("a", status="open")
    lab.save()
    lab.graph.update("a", status="dead", fields={"cause": "no_signal"})
    lab.graph.commit("b", type="idea", title="Next")
    lab.write(".git/info/exclude", "*.log\nprivate.md\n")
    lab.graph.attach("b", lab.write("run.log", "kept"))
    lab.write("attachments/b/unlisted.log", "left out")
    for other in ("notes.txt", "nodes/.a.md.swp", "nodes/a.md~", "nodes/private.md"):
        lab.write(other, "---\ntype: x\n---\n")
    lab.git("add", "notes.txt")
    assert "Not committed" in lab.cli("frontier").out
    ran = lab.cli("sync")
    assert (ran.code, "nothing is backed up" in ran.out) == (0, True)
    assert lab.git("show", "--name-only", "--format=%s").split("\n") == [
        "a died: no_signal, and 1 more",
        "",
        "attachments/b/run.log",
        "nodes/a.md",
        "nodes/b.md",
    ]
    assert "A  notes.txt" in lab.git("status", "-s")
    assert lab.graph.frontier().uncommitted == ["nodes/private.md"]


def test_two_changes_that_are_invalid_together_are_not_pushed(lab, team):
    lab.config(NEEDS_ALIVE)
    lab.node("base")
    lab.node("other")
    ada, ben = team("ada"), team("ben")
    ada.graph.update("base", status="dead")
    ben.graph.commit("built", type="idea", links={"prov:used": "base"})
    pushed = ada.graph.sync().commit
    ran = ben.cli("sync")
    assert (ran.code, team.tip(), ben.graph.validate().valid) == (1, pushed, True)
    assert "needs 1 × prov:used alive, has 0" in ran.err
    assert "Together with origin/main" in ran.err
    ben.graph.update("built", links={"prov:used": "other"})
    assert ben.graph.sync().commit == team.tip() != pushed


def test_bad_news_is_pushed_whatever_was_built_meanwhile(lab, team):
    lab.config(NEEDS_ALIVE)
    lab.node("base")
    ada, ben = team("ada"), team("ben")
    ada.graph.update("base", status="dead")
    ben.graph.commit("built", type="idea", links={"prov:used": "base"})
    theirs = ben.graph.sync().commit
    assert [found.node for found in ada.graph.sync().consequences] == ["built"]
    assert ada.git("rev-parse", "HEAD^1") == theirs


@pytest.mark.parametrize("keep", [1, 2])
def test_a_conflict_loses_nothing_and_its_commands_settle_it(lab, team, keep):
    lab.node("a", status="open")
    ada, ben = team("ada"), team("ben")
    ada.graph.update("a", results={"n": 1})
    ben.graph.update("a", results={"n": 2}, tags="mine")
    theirs, before = ada.graph.sync().commit, files(ben.root)
    with pytest.raises(Conflict) as caught:
        ben.graph.sync()
    assert (caught.value.paths, files(ben.root)) == (["nodes/a.md"], before)
    _, merge, _, *rest = caught.value.hint.split("\n")
    ben.run("sh", "-c", merge)
    assert "a git merge is under way" in ben.cli("sync").err
    lines = ben.text("a").splitlines(keepends=True)
    unwanted = ("<<<", "===", ">>>", f"  n: {3 - keep}")
    ben.write("nodes/a.md", "".join(line for line in lines if not line.startswith(unwanted)))
    assert ben.run("sh", "-ec", "\n".join(rest)).code == 0
    ada.graph.sync()
    shown = ada.graph.show("a")
    assert (shown.results, shown.frontmatter["tags"]) == ({"n": keep}, ["mine"])
    assert ada.git("rev-parse", "HEAD^1") == theirs


def test_a_reason_for_a_pushed_commit_is_not_dropped_silently(lab, team):
    lab.node("a")
    ada = team("ada")
    before = team.tip()
    (ada.root / "nodes/a.md").unlink()
    ada.save()
    ada.git("push", "-q")
    (note,) = ada.graph.sync(amend="filed twice").notes
    assert not ada.graph.validate(against=before).valid
    assert ada.run("sh", "-c", note.split("`")[1].replace("HASH", team.tip())).code == 0
    assert ada.graph.validate(against=before).valid


@pytest.mark.parametrize("committed", [False, True])
def test_the_record_is_amended_only_with_a_reason(lab, team, committed):
    lab.node("a")
    ada = team("ada")
    before = team.tip()
    (ada.root / "nodes/a.md").unlink()
    if committed:
        ada.save()
    with pytest.raises(Refused, match="deleted-record"):
        ada.graph.sync()
    assert team.tip() == before
    synced = ada.graph.sync(amend="filed twice")
    assert (synced.commit, synced.notes) == (team.tip(), [])
    assert (ada.graph.validate(against=before).valid, ada.graph.log("a").events[-1].reason) == (
        True,
        "filed twice",
    )


def test_a_write_during_a_sync_is_kept(lab, team):
    lab.node("a")
    ada, ben = team("ada"), team("ben")
    ada.graph.update("a", results={"ada": 1})
    ada.graph.sync()
    ben.graph.update("a", results={"ben": 1})
    ben.write(".git/hooks/pre-push", "#!/bin/sh\nknoten update a --result late=1\n").chmod(0o755)
    assert ben.graph.sync().commit == team.tip()
    assert (set(ben.graph.show("a").results), ben.git("status", "-s")) == (
        {"ada", "ben", "late"},
        "",
    )


def test_a_graph_in_a_code_repository_never_pushes_the_code(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "hub.git")
    git(tmp_path, "clone", "-q", "hub.git", "code")
    lab = Lab(tmp_path / "code/my notes", "")
    lab.node("a")
    lab.write("../train.py", "")
    assert lab.graph.sync().pushed == 1
    assert lab.git("check-attr", "merge", "nodes/a.md").endswith("knoten")
    lab.git("add", "../train.py")
    lab.git("commit", "-qm", "Code")
    with pytest.raises(StorageError, match=r"outside the graph, such as train\.py"):
        lab.graph.sync()
    assert git(tmp_path / "hub.git", "rev-list", "--count", "main") == "1"


def test_a_remote_that_refuses_or_is_gone_is_named_at_once(lab, team, tmp_path):
    ada = team("ada")
    ada.node("a")
    lab.write(tmp_path / "hub.git/hooks/pre-receive", "#!/bin/sh\necho frozen; exit 1").chmod(0o755)
    assert "frozen" in ada.cli("sync").err
    (tmp_path / "hub.git").rename(tmp_path / "away")
    ran = ada.cli("sync")
    assert (ran.code, "Your work is committed here" in ran.err) == (1, True)


@pytest.mark.parametrize("names", ["abcdef", "aaaaaa"])
def test_exactly_one_of_several_racing_clones_takes_it(lab, team, names):
    lab.node("job", status="open")
    clones = [team(f"c{number}") for number in range(6)]
    jobs = [
        (clone, "env", f"KNOTEN_ACTOR={name}", "knoten", "take", "job")
        for clone, name in zip(clones, names, strict=True)
    ]
    codes = [ran.code for ran in at_once(jobs)]
    assert sorted(codes) == [0, 1, 1, 1, 1, 1]
    for clone in clones:
        assert (clone.git("status", "-s"), clone.git("rev-parse", "HEAD")) == ("", team.tip())
        assert f"held by {names[codes.index(0)]} until" in clone.cli("frontier").out


def test_a_hold_lapses_is_released_and_ends_with_the_verdict(lab):
    lab.node("job", status="open")
    ada = Graph(lab.root, actor="ada", clock=clock)
    assert ada.take("job", span="1h30m").until == "2026-03-14T11:00:00Z"
    ben = Graph(lab.root, actor="ben", clock=clock)
    for release in (False, True):
        with lab.refused("held by ada"):
            ben.take("job", release=release)
    later = Graph(lab.root, actor="ben", clock=lambda: clock() + timedelta(hours=2))
    assert (ben.frontier().open[0].held_by, later.frontier().open[0].held_by) == ("ada", None)
    later.take("job")
    later.take("job", release=True)
    assert "knoten" not in lab.text("job")
    ada.take("job")
    ada.update("job", status="dead")
    assert "knoten" not in lab.text("job")
    with lab.refused("only open work"):
        ada.take("job")
    assert "not a span" in lab.cli("take", "job", "--for", "12").err


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
def test_the_log_keeps_the_side_of_a_conflict_that_was_overruled(lab, team, side):
    lab.node("a", status="open")
    ada, ben = team("ada"), team("ben")
    ada.graph.update("a", results={"n": 1})
    ben.graph.update("a", results={"n": 2})
    ada.graph.sync()
    with pytest.raises(Conflict):
        ben.graph.sync()
    ben.run("git", "merge", "--no-ff", "origin/main")
    ben.git("checkout", side, "nodes/a.md")
    ben.save()
    for told in (ben.graph.log("a"), ben.graph.log()):
        assert {"n=1", "n=2"} <= {event.detail for event in told.events}


def test_two_nodes_filed_under_one_id_can_both_be_kept(lab, team):
    ada, ben = team("ada"), team("ben")
    ada.graph.commit("exp", type="experiment", title="Ada's", results={"n": 1})
    ben.graph.commit("exp", type="experiment", title="Ben's", results={"n": 2})
    ada.graph.sync()
    assert "knoten rename exp NEW" in ben.cli("sync").err
    ben.graph.rename("exp", "exp-2")
    ben.graph.sync()
    assert [ben.graph.show(key).title for key in ("exp", "exp-2")] == ["Ada's", "Ben's"]
    assert "n=1" not in ben.cli("log", "exp-2").out


def test_the_commands_settle_two_renames_of_one_node(lab, team):
    lab.node("a", body="# A claim\n\n" + "Long enough for git to follow.\n" * 9)
    ada, ben = team("ada"), team("ben")
    ada.graph.rename("a", "b")
    ben.graph.rename("a", "c")
    ada.graph.sync()
    with pytest.raises(Conflict) as caught:
        ben.graph.sync()
    _, merge, advice, *rest = caught.value.hint.split("\n")
    assert "delete the file" in advice
    ben.run("sh", "-c", merge)
    (ben.root / "nodes/c.md").unlink()
    assert ben.run("sh", "-ec", "\n".join(rest)).code == 0
    assert [row.id for row in ben.graph.index().nodes] == ["b"]


def test_what_sync_refuses_is_undone_by_git_restore(lab):
    lab.node("a", status="open", body="# Opened again\n\n## Why it died\nNoise.\n")
    lab.save()
    (lab.root / "nodes/a.md").unlink()
    assert "deleted-record" in lab.cli("sync").err
    lab.git("restore", "nodes/a.md")
    assert lab.git("status", "-s") == ""


def test_sync_makes_the_first_commit_that_init_could_not(tmp_path, monkeypatch):
    with monkeypatch.context() as nameless:
        nameless.setenv("GIT_AUTHOR_NAME", "")
        assert not Graph.init("g", parent=tmp_path).committed
        lab = Lab(tmp_path / "g")
        assert "\\n" not in lab.cli("sync").err
    lab.graph.sync()
    assert lab.git("status", "-s") == ""


def test_the_first_imports_of_two_clones_merge(lab, team):
    lab.config("# Ours\nstatuses: [open]\n")
    one, two = team("one"), team("two")
    for clone, metric in ((one, "loss"), (two, "acc")):
        log = clone.write(f"../{metric}.csv", f"{metric},status,description\n1,keep,start\n")
        clone.graph.import_file(log, metric=f"{metric}:min")
        clone.graph.sync()
    assert ({m.name for m in two.graph.frontier().shape.metrics}, two.broken()) == (
        {"acc", "loss"},
        [],
    )
    assert (two.root / "graph.yaml").read_text().startswith("# Ours\n")


@pytest.mark.parametrize(
    "edit",
    [
        "rules: [{id: r, message: %s, require_field: x}]\n",
        "name: %s\n",
        "# %s\n",
        "ranks: [open, %s, alive]\n",
    ],
)
def test_two_edits_of_one_setting_are_left_to_a_person(lab, team, edit):
    lab.config(edit % "old")
    one, two = team("one"), team("two")
    one.config(edit % "one")
    two.config(edit % "two")
    one.graph.sync()
    with pytest.raises(Conflict, match=r"graph\.yaml"):
        two.graph.sync()


@pytest.mark.parametrize(
    ("top", "end", "joins"),
    [
        ("- {id: r, require_field: a}\n", "- {id: r, require_field: a}\n", True),
        ("- {id: r, require_field: a}\n", "- {id: r, require_field: b}\n", False),
    ],
)
def test_a_rule_that_both_sides_add_is_never_doubled(lab, team, top, end, joins):
    others = "".join(f"- {{id: {name}, require_field: x}}\n" for name in "abcd")
    lab.config(f"rules:\n{others}")
    one, two = team("one"), team("two")
    one.config(f"rules:\n{top}{others}")
    two.config(f"rules:\n{others}{end}")
    one.graph.sync()
    with contextlib.nullcontext() if joins else pytest.raises(Conflict):
        two.graph.sync()
    assert (two.root / "graph.yaml").read_text().count("id: r,") == 1


def test_a_key_that_both_sides_add_with_comments_is_a_conflict(lab, team):
    middle = "name: x\nstatuses: [open]\ntags: [a]\n"
    lab.config(middle)
    one, two = team("one"), team("two")
    one.config(f"# one\nmetrics: {{a: {{goal: min}}}}\n{middle}")
    two.config(f"{middle}# two\nmetrics: {{b: {{goal: min}}}}\n")
    one.graph.sync()
    with pytest.raises(Conflict, match=r"graph\.yaml"):
        two.graph.sync()


def test_without_hooks_or_a_remote_it_sees_through_an_unreadable_version(lab):
    lab.node("e", results="{n: 40}")
    lab.save()
    lab.write("nodes/e.md", "x")
    lab.save()
    lab.node("e", results="{n: 41}")
    with pytest.raises(Refused, match="rewritten-result"):
        lab.graph.sync()
