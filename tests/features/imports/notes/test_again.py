"""Importing notes that were imported before."""

import re

import pytest

from tests.lab import files

NOTES = {
    "a.md": "---\ntags: [x]\nby: Ada\n---\nWarm-up helps the small model, says [[b]]. ![[p.png]]",
    "sub/b.md": "The loss fell for three seeds out of four. [[a]]",
    "sub/c.md": "Nothing else was tried that week. [[later]] [@key]",
    "p.png": b"PNG",
}


@pytest.fixture(autouse=True)
def imported(vault):
    vault.bring(NOTES)


def edit_in_graph(lab, name):
    lab.write(f"nodes/{name}.md", lab.text(name) + "Added in the graph.\n")


@pytest.mark.parametrize("path", ["", "sub", "sub/b.md", "a.md"])
@pytest.mark.parametrize("has_moved", [False, True])
def test_unchanged_notes_write_nothing(vault, lab, path, has_moved):
    before = files(lab.root)
    if has_moved:
        vault.root = vault.root.rename(vault.root.with_name("elsewhere"))
    assert (vault.bring(path=path).gone, files(lab.root)) == ([], before)


def test_edits_come_over(vault, lab):
    assert vault.bring({"p.png": b"NEW"}).updated == ["note-a"]
    assert (lab.root / "attachments/note-a/p.png").read_bytes() == b"NEW"
    assert vault.bring({"a.md": "---\nto: [Ben]\n---\n[[c]] #y"}).updated == ["note-a"]
    fields = vault.node("a").frontmatter
    assert (fields["tags"], fields["properties"]) == (["y"], {"to": ["Ben"]})
    assert (vault.targets("a"), list(lab.root.glob("attachments/*/*"))) == (["note-c"], [])
    assert vault.bring().unchanged == 3


def test_a_note_that_only_the_graph_changed_stays(vault, lab):
    edit_in_graph(lab, "note-a")
    before = files(lab.root)
    assert (vault.bring().conflicts, files(lab.root)) == ({}, before)


def test_a_note_that_both_changed_is_reported_until_it_is_settled(vault, lab):
    edit_in_graph(lab, "note-a")
    before = files(lab.root)
    assert vault.bring({"a.md": "New"}).conflicts == {"a.md": "nodes/note-a.md"}
    assert "both a.md and nodes/note-a.md have changed" in lab.cli("import", vault.root).out
    assert files(lab.root) == before
    lab.write("nodes/note-a.md", re.sub(r".*node_sum.*\n", "", lab.text("note-a")))
    assert (vault.bring().conflicts, vault.text("a")) == ({}, "New")


def test_a_status_and_links_given_in_the_graph_outlast_an_edit(vault, lab):
    lab.node("hyp")
    assert lab.cli("update", "note-a", "--status=open", "--link=mp:supports=hyp").code == 0
    vault.bring({"a.md": "New [[c]]"})
    assert (vault.node("a").frontmatter["status"], vault.targets("a")) == (
        "open",
        ["note-c", "hyp"],
    )


def test_a_renamed_node_still_takes_edits_and_so_do_its_neighbours(vault, lab):
    lab.graph.rename("note-a", "warm-up")
    assert vault.bring().unchanged == 3
    report = vault.bring({"a.md": "New ![[p.png]]", "sub/b.md": "Newer [[a]]"})
    assert (report.updated, vault.text("b")) == (["warm-up", "note-b"], "Newer [a](warm-up.md)")
    assert lab.broken() == []


@pytest.mark.parametrize(("path", "more"), [("c.md", ""), ("d.md", ""), ("new/c.md", " More.")])
def test_a_moved_note_keeps_its_node(vault, path, more):
    (vault.root / "sub/c.md").unlink()
    report = vault.bring({path: NOTES["sub/c.md"] + more})
    assert (report.added, report.updated, report.gone) == ([], ["note-c"], [])


def test_a_removed_note_stays_and_is_named(vault, lab):
    before = files(lab.root)
    (vault.root / "sub/b.md").unlink()
    assert (vault.bring().gone, files(lab.root)) == (["note-b"], before)


def test_a_removed_node_is_named_when_it_comes_back(vault, lab):
    lab.graph.remove("note-c")
    vault.write({"new.md": "Something else."})
    assert "removed earlier, and now added again: note-c\n" in lab.cli("import", vault.root).out
    assert vault.bring().returned == []


@pytest.mark.parametrize("frontmatter", ["knoten: false", 'knoten: "false"', "a: [\nknoten: no"])
def test_a_note_can_be_kept_out(vault, lab, frontmatter):
    lab.graph.remove("note-c")
    before = files(lab.root)
    report = vault.bring({"sub/c.md": f"---\n{frontmatter}\n---\nPrivate."})
    assert report.skipped == {"sub/c.md": "a note marked `knoten: false`"}
    assert lab.cli("import", vault.root / "sub/c.md").code == 1
    assert files(lab.root) == before


def test_a_moved_vault_takes_edits(vault):
    vault.root = vault.root.rename(vault.root.with_name("elsewhere"))
    report = vault.bring({"a.md": "All new"})
    assert (report.added, report.updated) == ([], ["note-a"])


def test_a_second_vault_of_the_same_name_overwrites_nothing(vault):
    other = vault.beside("ben/vault")
    report = other.bring(
        {"a.md": "Ben's own [[b]]", "sub/b.md": "His too", "sub/c.md": NOTES["sub/c.md"]}
    )
    assert (len(report.added), report.updated, report.gone) == (3, [], [])
    assert (vault.bring().unchanged, other.bring().unchanged) == (3, 3)


def test_a_file_and_then_the_folders_around_it(vault):
    other = vault.beside("work").write({"in/x.md": "[[y]]", "in/y.md": "", "z.md": ""})
    assert other.bring(path="in/x.md").added == ["note-x"]
    assert other.bring(path="in").added == ["note-y"]
    assert (other.bring().added, other.targets("x")) == (["note-z"], ["note-y"])
    assert other.bring(path="in").unchanged == 2


def test_a_target_that_has_since_appeared_is_linked(vault, lab):
    lab.node("paper", type="source", citekeys="[key]")
    assert vault.bring({"later.md": ""}).updated == ["note-c"]
    assert vault.targets("c") == ["note-later", "paper"]


def test_sync_accepts_the_loss_of_a_section_that_it_protects(vault, lab):
    vault.bring({"a.md": "## Why it died\nToo slow."})
    lab.save()
    for text in ("It lives.", "It still lives."):
        vault.bring({"a.md": text})
        assert (lab.cli("sync").code, vault.text("a")) == (0, text)
