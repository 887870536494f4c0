"""Bringing in a colleague's commits leaves the old graph or the new one, whatever interrupts it."""

import itertools
import shutil
import signal
import sys

import pytest

from knoten import StorageError
from tests.lab import Lab, files, git

# Kills itself just before its Nth step, counted from where it first looks at the files to move.
DOOMED = """
import os, signal, sys
from knoten import Graph
steps, moving = int(sys.argv[1]), False
def countdown(event, arguments):
    global steps, moving
    moving = moving or (event == "subprocess.Popen" and "read-tree" in arguments[1])
    changes_git = event == "subprocess.Popen" and {"update-index", "merge"} & {*arguments[1]}
    if moving and (changes_git or event in ("os.rename", "os.remove")):
        steps -= 1
        if steps < 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(countdown)
Graph().sync()
"""
NOTES = "A line of notes.\n" * 20_000
OLD, NEW = {"long": "open", "old": "open"}, {"long": "alive", "new": "open"}


@pytest.fixture
def behind(lab, team):
    """A clone that has yet to pull an edit, a rename and a file of git's own."""
    lab.node("long", status="open", body=f"# Long\n\n{NOTES}")
    lab.node("old", status="open")
    ben = team("ben")
    lab.graph.update("long", status="alive")
    lab.graph.rename("old", "new")
    lab.write(".gitattributes", "*.csv text\n")
    lab.save()
    lab.graph.sync()
    return ben


def statuses(lab):
    return {row.id: row.status for row in lab.graph.index(all=True).nodes}


def assert_catches_up(clone, lab, team):
    tip = team.tip()
    synced = clone.graph.sync()
    assert (synced.committed, synced.commit, team.tip()) == ([], tip, tip)
    assert (files(clone.root), clone.git("status", "-s")) == (files(lab.root), "")


def stopped_before_the_branch_moves(clone):
    hook = clone.write(".git/hooks/reference-transaction", "#!/bin/sh\n! grep -q refs/heads/main\n")
    hook.chmod(0o755)
    with pytest.raises(StorageError):
        clone.graph.sync()
    hook.unlink()
    assert statuses(clone) == NEW


def test_a_pull_killed_at_any_step_leaves_the_old_graph_or_the_new(lab, team, behind, tmp_path):
    seen = []
    for steps in itertools.count():
        clone = Lab(shutil.copytree(behind.root, tmp_path / str(steps)))
        code = clone.run(sys.executable, "-c", DOOMED, steps).code
        seen.append(statuses(clone))
        assert seen[-1] in (OLD, NEW)
        assert_catches_up(clone, lab, team)
        if code == 0:
            break
        assert code == -signal.SIGKILL
    assert min(seen.count(OLD), seen.count(NEW)) > 3


def test_a_file_that_does_not_fit_is_never_cut_off(lab, team, behind):
    before = files(behind.root)
    ran = behind.run("bash", "-c", "ulimit -f 250; knoten sync")
    assert (ran.code, "nodes/long.md" in ran.err, files(behind.root)) == (1, True, before)
    assert_catches_up(behind, lab, team)


def test_code_that_git_cut_off_is_written_again(tmp_path):
    git(tmp_path, "init", "-q", "--bare", "hub.git")
    git(tmp_path, "clone", "-q", "hub.git", "ada")
    ada = Lab(tmp_path / "ada/memory", "name: lab\n")
    ada.graph.sync()
    git(tmp_path, "clone", "-q", "hub.git", "ben")
    ada.write("../train.py", NOTES)
    ada.node("a")
    ada.git("add", "-A", "../train.py", "nodes")
    ada.git("commit", "-qm", "Code")
    ada.git("push", "-q")
    ben = Lab(tmp_path / "ben/memory")
    assert ben.run("bash", "-c", "ulimit -f 250; knoten sync").code == 1
    assert ben.graph.sync().committed == []
    assert ((tmp_path / "ben/train.py").read_text(), statuses(ben)) == (NOTES, {"a": "alive"})


def test_the_next_write_finishes_the_pull(team, behind):
    stopped_before_the_branch_moves(behind)
    behind.graph.update("long", tags="mine")
    assert (behind.git("rev-parse", "HEAD"), behind.git("status", "-s")) == (
        team.tip(),
        "M nodes/long.md",
    )


def test_an_edit_by_hand_after_an_interrupted_pull_is_the_only_thing_committed(team, behind):
    tip = team.tip()
    stopped_before_the_branch_moves(behind)
    behind.write("nodes/long.md", behind.text("long") + "Mine.\n")
    behind.graph.sync()
    assert behind.git("diff", "--numstat", tip, "HEAD") == "1\t0\tnodes/long.md"


def test_a_reset_after_an_interrupted_pull_undoes_nobody_s_work(lab, team, behind):
    stopped_before_the_branch_moves(behind)
    behind.git("reset", "-q", "--hard")
    assert_catches_up(behind, lab, team)


@pytest.mark.parametrize("ignored", [False, True])
def test_a_file_of_your_own_is_never_overwritten(lab, team, ignored):
    ben = team("ben")
    lab.write("notes.txt", "Theirs")
    lab.save()
    lab.graph.sync()
    ben.write("notes.txt", "Mine")
    ben.write(".git/info/exclude", "notes.txt\n" if ignored else "")
    ran = ben.cli("sync")
    assert (ran.code, "notes.txt" in ran.err, "move those files" in ran.err) == (1, True, True)
    assert files(ben.root)["notes.txt"] == b"Mine"


def test_files_arrive_as_git_would_check_them_out(lab, team):
    lab.write("tools/folder/inside.txt", "a\n")
    lab.write("tools/file", "b\n")
    ben = team("ben", "core.autocrlf=true")
    shutil.rmtree(lab.root / "tools")
    lab.write("tools/folder", "now a file\n")
    lab.write("tools/file/inside.txt", "now a folder\n")
    lab.write("tools/run.sh", "true\n").chmod(0o755)
    (lab.root / "tools/link").symlink_to("run.sh")
    lab.write(".gitattributes", "*.sh eol=lf\n")
    lab.node("a")
    lab.save()
    lab.graph.sync()
    ben.graph.sync()
    assert files(ben.root) == files(team("fresh", "core.autocrlf=true").root)
    assert (ben.git("status", "-s"), "\r\n" in ben.text("a")) == ("", True)


def test_a_sparse_checkout_stays_sparse(lab, team):
    lab.node("a")
    ben = team("ben")
    ben.git("sparse-checkout", "set", "nodes")
    lab.write("data/big.csv", "1\n")
    lab.node("b")
    lab.save()
    lab.graph.sync()
    assert ben.graph.sync().pulled == 1
    assert (sorted(statuses(ben)), (ben.root / "data").exists()) == (["a", "b"], False)
