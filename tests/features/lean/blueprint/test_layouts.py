"""A graph beside a blueprint: starting it, finding it and syncing it."""

import shutil

import pytest

from tests.lab import Lab, cli, git

ROOT = "blueprint/src/web.tex"


@pytest.fixture
def by_hand(sums):
    git(sums, "init", "-q")
    notes = Lab(sums / "notes", f"blueprint: ../{ROOT}\n")
    notes.graph.commit("simp", type="hypothesis", status="dead", title="By simp")
    return notes


@pytest.mark.parametrize("flags", [[], ["--no-git"]])
def test_init_makes_a_graph_that_is_found_from_anywhere(sums, flags):
    git(sums, "init", "-q")
    assert cli("init", "notes", "--blueprint", ROOT, *flags).code == 0
    if flags:
        assert cli("-C", "notes", "pointer").code == 0
    Lab(sums / "notes").node("simp", "kn:tests=lem:squares", type="hypothesis", status="dead")
    for folder in (".", "Sums", "blueprint/src", "notes"):
        ran = cli("-C", folder, "lean", "next")
        assert ("1 dead end: simp" in ran.out, ran.err) == (True, "")


def test_init_without_the_blueprint_says_how_to_read_it(sums, tmp_path):
    git(sums, "init", "-q")
    advice = cli("init", "notes").out.partition("delete notes and run this again with: ")[2]
    shutil.rmtree(sums / "notes")
    again = cli("init", "notes", *advice.splitlines()[0].split())
    assert (again.code, "--blueprint" in again.out) == (0, False)
    assert cli("show", "lem:squares").code == 0
    assert "blueprint" not in cli("-C", tmp_path, "init", "elsewhere").out


def test_init_refuses_a_blueprint_that_the_graph_could_not_read(sums, tmp_path):
    assert "no blueprint at" in cli("init", "notes", "--blueprint", "web.tex").err
    assert "in no project" in cli("-C", tmp_path, "init", "notes", "--blueprint", ROOT).err
    assert list(tmp_path.rglob("notes")) == []


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("words", ["lean next", "query simp", "show simp", "idea More"])
def test_a_graph_that_is_passed_over_is_named_once(sums, by_hand, words, has_git):
    if not has_git:
        shutil.rmtree(sums / ".git")
    for folder in (".", "blueprint/src"):
        assert cli("-C", folder, *words.split()).err.count("There is a graph in notes.") == 1
    assert "There is a graph" not in by_hand.cli(*words.split()).err


def test_sync_tells_what_it_committed_and_what_a_clone_would_lack(sums, by_hand):
    synced = by_hand.graph.sync()
    assert synced.committed == ["simp died, and 1 more"]
    assert "lem:" not in git(sums, "log")
    assert git(sums, "status", "--porcelain", "notes") == ""
    (note,) = synced.notes
    assert "Not committed: blueprint/src/bernoulli.tex" in note
    git(sums, *note.partition("To commit: git ")[2].partition(" && ")[0].split())
    git(sums, "commit", "-qm", "Add the blueprint")
    assert by_hand.graph.sync().notes == []
    git(sums, "clone", "-q", ".", "../clone")
    assert cli("-C", "../clone/notes", "validate").code == 0
    (sums / "blueprint/src/bernoulli.tex").write_text("")
    assert "Not committed: blueprint/src/bernoulli.tex." in by_hand.graph.sync().notes[0]
