"""Which files are notes, and what their titles, tags and properties become."""

import os
import shlex

import pytest

from knoten import Graph, InvalidInput
from tests.lab import Lab, files, run

NOTE = "---\ntitle: Café\ntags: [a, b]\naliases: [C]\n---\nSee [[other]].\n"


@pytest.mark.parametrize(
    "saved",
    [
        NOTE,
        "\ufeff" + NOTE,
        NOTE.replace("\n", "\r\n"),
        NOTE.replace("\n", "\r"),
        NOTE.replace("---\n", "---  \n").rstrip(),
        "\n" + NOTE.replace("---\nSee", "...\nSee"),
        NOTE.replace("[a, b]", "a, b"),
        NOTE.replace("[a, b]", "a b"),
        NOTE.replace("[a, b]", "#a #b"),
        NOTE.replace("[a, b]", "[#a, #b]"),
        NOTE.replace(" [a, b]", '\n  - "#a"\n  - #b\n  -'),
        NOTE.replace("tags", "Tags").replace("aliases: [C]", "alias: C"),
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(vault, saved):
    vault.bring({"n.md": saved, "other.md": ""})
    node = vault.node("n")
    assert node.body == "# Café\n\nSee [other](note-other.md)."
    assert (node.frontmatter["tags"], node.frontmatter["aliases"]) == (["a", "b"], ["C"])


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("", "My note"),
        ("# Own\ntext", "Own"),
        ("Own\n===\n", "Own"),
        ("#tag\n\n# Own\n", "Own"),
        ("# Own\n# Second\n", "Own"),
        ("## Part\n# Later\n", "My note"),
        ("# 2026-01-05\nrain\n# 2026-01-06\nsun\n", "My note"),
        ("```\n# comment\n```\n", "My note"),
        ("---\ntitle: 1.10\n---\n# Own\n", "1.10"),
        ("---\ntitle: BERT: a review\n---\n", "BERT: a review"),
        ("# On [[My note|this]]\n", "On this"),
        ("---\nProse between rules.\n\n---\nMore", "My note"),
    ],
)
def test_titles(vault, text, title):
    vault.bring({"My note.md": text})
    assert vault.node("my-note").title == title


def test_a_note_s_own_keys_mean_nothing_to_knoten(vault, lab):
    own = (
        "type: gate\nstatus: dead\nid: 7\nlinks: none\nresults: good\nknoten: 1\ndate: 2025-02-03\n"
    )
    vault.bring({"n.md": f"---\n{own}---\n"})
    fields = vault.node("n").frontmatter
    assert (fields["type"], fields.get("status"), fields["created"]) == ("note", None, "2025-02-03")
    assert list(fields["properties"]) == [line.split(":")[0] for line in own.splitlines()]
    assert lab.broken() == []


@pytest.mark.parametrize("odd", ["day: {{date}}", "a: 1\na: 2", "a: 1 # from Ada", 'a: "open'])
def test_frontmatter_that_yaml_would_lose_is_kept_as_text(vault, odd):
    vault.bring({"n.md": f"---\ntags: [x]\n{odd}\n---\nText\n"})
    assert odd in vault.text("n")
    assert vault.node("n").frontmatter["tags"] == ["x"]


def test_conflict_markers_do_not_refuse_a_note(vault):
    vault.bring({"n.md": "<<<<<<< HEAD\na\n\n>>>>>>> theirs\n"})
    assert "<<<<<<< HEAD" in vault.text("n")


def test_every_name_gets_an_id_of_its_own(vault, lab):
    lab.node("note-taken")
    names = ["a/x", "b/x", "x", "X!", "実験", "結果", "taken", "README", "q" * 240]
    report = vault.bring({f"{name}.md": f"About {name}" for name in names})
    assert len(set(report.added)) == len(names)
    assert {"note-a-x", "note-b-x", "note-x", "note-readme"} < set(report.added)
    assert "実験" in lab.cli("query", "実験").out


def test_what_is_no_note_is_skipped(vault, tmp_path):
    hidden = [".trash", ".git", ".venv", "node_modules/x", "env", "Forms"]
    vault.write({f"{folder}/n.md": "No" for folder in hidden})
    vault.write({"env/pyvenv.cfg": "", ".obsidian/templates.json": '{"folder": "Forms"}'})
    (tmp_path / "secret.md").write_text("Secret")
    (vault.root / "link.md").symlink_to(tmp_path / "secret.md")
    (vault.root / "up").symlink_to(tmp_path)
    os.mkfifo(vault.root / "pipe.md")
    report = vault.bring({"yes.MARKDOWN": "Yes", "old.md": "café".encode("cp1252")})
    assert report.added == ["note-yes"]
    assert report.skipped == {
        "Forms/n.md": "a template",
        "link.md": "a symbolic link",
        "old.md": "the text is not UTF-8",
        "up": "a symbolic link",
    }


def test_one_file_that_is_not_utf_8_is_an_error(vault):
    with pytest.raises(InvalidInput, match=r"old\.md:1: the text is not UTF-8"):
        vault.bring({"old.md": "café".encode("utf-16")}, "old.md")


def test_a_folder_that_holds_the_graph(lab, tmp_path):
    lab.node("a")
    lab.write("attachments/a/report.md", "Attached")
    (tmp_path / "plan.md").write_text("Plan")
    assert lab.graph.import_file(tmp_path).nodes == ["note-plan"]
    assert lab.graph.import_file(tmp_path).changed == []


def test_a_folder_without_notes_names_its_logs(vault, lab):
    vault.write({"my runs/results.tsv": "a\tb\n"})
    ran = lab.cli("import", vault.root)
    assert (ran.code, "no markdown notes" in ran.err) == (1, True)
    assert f"knoten import {shlex.quote(str(vault.root / 'my runs/results.tsv'))}" in ran.err


LINKED = {"a.md": "#new [[b]] ![[p.png]] quokka", "b.md": "## Why it died\nRain.", "p.png": b"PNG"}


@pytest.mark.parametrize("options", [[], ["--strict"], ["--pack", "kg"]])
def test_in_a_graph_from_init(vault, tmp_path, options):
    assert run("knoten", "init", "made", *options, cwd=tmp_path).code == 0
    vault.lab = lab = Lab(tmp_path / "made")
    frontier, source = lab.cli("frontier").out, files(vault.write(LINKED).root)
    assert lab.cli("import", vault.root).out.endswith("Next: knoten index --type note\n")
    assert (vault.node("a").frontmatter["status"], files(vault.root)) == ("active", source)
    assert "note-a" in lab.cli("query", "quokka").out
    vault.bring({"b.md": "The section is gone."})
    assert (lab.cli("sync").code, lab.broken()) == (0, [])
    assert lab.warned() == [("question-made", "unfinished")]
    assert "note-" not in lab.cli("frontier").out + frontier
    assert str(tmp_path).encode() not in b"".join(files(lab.root).values())


def test_tags_are_declared_where_the_graph_lists_them(vault, example):
    vault.lab = example
    vault.bring({**LINKED, "c.md": "#Repair"})
    assert (vault.node("c").frontmatter["tags"], example.broken()) == (["repair"], [])
    assert "tags: [construction, repair, new]" in (example.root / "graph.yaml").read_text()


def test_in_a_governed_graph(vault, lab, tmp_path):
    key = tmp_path / "key"
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key, cwd=tmp_path)
    assert lab.cli("govern", "init", "--as", "ada", "--key", key).code == 0
    graph = Graph(lab.root, key=key)
    assert graph.import_file(vault.write(LINKED).root).verdict_id
    assert graph.import_file(vault.write({"b.md": "Edited"}).root).nodes == ["note-b"]
    assert lab.cli("govern", "audit").code == 0


@pytest.mark.parametrize("command", [["sync"], ["validate"], ["import", "nodes/Ada's note.md"]])
@pytest.mark.parametrize("text", ["# Plain\n", "---\ntags: [x]\n---\n# Plain\n"])
def test_the_error_for_a_note_in_nodes_has_commands_that_work(lab, command, text):
    lab.save()
    lab.write("nodes/Ada's note.md", text)
    ran = lab.run("knoten", *command)
    (advice,) = [line for line in (ran.out + ran.err).splitlines() if "mkdir" in line]
    assert (ran.code, lab.run("sh", "-c", advice).code, lab.cli("sync").code) == (1, 0, 0)
    assert lab.graph.show("note-ada-s-note").title == "Plain"
