import os

import pytest

from knoten import Graph, InvalidInput, KnotenError, NotFound
from tests.lab import DEATHS, Lab, cli, git

NODE = "---\ntype: finding\nstatus: dead\n---\n\n# Tïtle → x\n\n## Why it died\nOne.\nTwo.\n"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: f"\ufeff{text}",
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("---\n", "--- \t\n"),
    ],
)
def test_how_a_file_was_saved_changes_nothing(lab, saved):
    def answers():
        return lab.graph.show("a").to_json(), lab.graph.validate().to_json()

    lab.config(DEATHS)
    lab.write("nodes/a.md", NODE)
    expected = answers()
    lab.config(saved(DEATHS))
    lab.write("nodes/a.md", saved(NODE))
    assert answers() == expected


@pytest.mark.parametrize(
    ("content", "line", "message"),
    [
        ("---\ntype: x\nowner: [@lab]\n---\n", 3, "invalid YAML"),
        ("---\nstatus: dead\nstatus: alive\n---\n", 3, "repeated key 'status'"),
        ("---\ntype: x\n---\n<<<<<<< HEAD\n", 4, "unresolved merge conflict"),
        ("---\ntype: x\nlinks:\n  - {rel: a, to: b}\n  - {rel: a}\n---\n", 5, "a link needs"),
        ("---\n- a\n---\n", 2, "the frontmatter must be"),
        ("# No frontmatter\n", 1, "does not open with frontmatter"),
        ("---\ntype: x\n", 1, "never closed"),
        ("---\ntype: x\n---\ncafé".encode("cp1252"), 4, "not UTF-8"),
        ("---\n---\n" + "x" * 4 * 1024**2, 1, "4 MiB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_one_unreadable_file_is_named_and_the_rest_answers(lab, content, line, message):
    lab.node("a", "mp:supports=b")
    lab.write("nodes/b.md", content)
    for command in (
        ["show", "a"],
        ["query", "about"],
        ["index"],
        ["frontier"],
        ["gates"],
        ["validate"],
    ):
        ran = lab.cli(*command, "--json")
        (file,) = ran.json["unreadable"]
        assert (ran.code, file["path"], file["line"]) == (1, "nodes/b.md", line)
        assert message in file["message"]
    ran = lab.cli("show", "a")
    assert "About a" in ran.out
    assert f"nodes/b.md:{line}" in ran.err
    assert lab.broken() == []
    with lab.refused("taken"):
        lab.graph.commit("b", type="finding")
    with lab.refused(message):
        lab.graph.update("b", status="dead")
    assert lab.cli("update", "a", "--tag", "x").code == 0


def test_nodes_in_sub_folders_load_and_ids_are_unique_across_them(lab):
    lab.node("old/a")
    assert lab.graph.update("a", tags="x").changed == ["nodes/old/a.md"]
    with lab.refused("nodes/old/a.md already exists"):
        lab.graph.commit("a", type="finding")
    lab.node("a")
    (file,) = lab.graph.index().unreadable
    assert (file.path, file.message) == (
        "nodes/old/a.md",
        "duplicate id 'a': nodes/a.md has it too",
    )


def test_no_link_or_path_leads_out_of_the_graph(lab, tmp_path):
    outside = Lab(tmp_path / "outside", "")
    secret = outside.node("secret")
    lab.node("a", attachments="[../../../outside/graph.yaml, linked]")
    (lab.root / "nodes/file.md").symlink_to(secret)
    (lab.root / "nodes/folder").symlink_to(secret.parent)
    (lab.root / "attachments/a").mkdir(parents=True)
    (lab.root / "attachments/a/linked").symlink_to(secret)
    os.mkfifo(lab.root / "nodes/pipe.md")
    listed = lab.graph.index()
    assert [row.id for row in listed.nodes] == ["a"]
    assert [file.path for file in listed.unreadable] == [
        "nodes/file.md",
        "nodes/folder",
        "nodes/pipe.md",
    ]
    assert [file.missing for file in lab.graph.show("a").attachment_files] == [True, True]
    lab.graph.detach("a", "../../../outside/graph.yaml")
    assert (outside.root / "graph.yaml").exists()


def test_a_broken_config_stops_judging_but_not_reading(lab):
    lab.node("a")
    lab.config("name: x\nstatusses: [open]\n")
    shown = lab.cli("show", "a", "--json")
    assert (shown.code, shown.json["id"], shown.json["unreadable"][0]["line"]) == (1, "a", 2)
    with pytest.raises(InvalidInput, match=r"graph\.yaml:2: unknown key") as caught:
        lab.graph.validate()
    assert caught.value.hint == "Did you mean 'statuses'?"


def test_a_newer_format_is_refused_before_any_other_check(lab):
    lab.config("unheard_of: 1\nformat: 2\n")
    with pytest.raises(KnotenError, match="upgrade knoten"):
        lab.graph.index()


def test_the_order_in_which_a_graph_is_found(tmp_path, monkeypatch):
    flag, variable, above, named = (Lab(tmp_path / name, "") for name in "abcd")
    git(tmp_path, "init", "-q")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NotFound, match=r"no graph\.yaml"):
        Graph().index()
    git(tmp_path, "config", "knoten.graph", "d")
    assert Graph().root == named.root
    monkeypatch.chdir(above.node("deep/x").parent)
    assert Graph().root == above.root
    monkeypatch.setenv("KNOTEN_GRAPH", str(variable.root))
    assert Graph().root == variable.root
    flag.node("here")
    assert cli("-C", flag.root, "index", "--ids").out == "here\n"


def test_each_worktree_reads_its_own_files(lab, tmp_path):
    lab.node("a")
    lab.save()
    lab.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Lab(tmp_path / "linked")
    linked.graph.update("a", status="dead")
    assert (linked.graph.show("a").verdict, lab.graph.show("a").verdict) == ("DEAD", "ALIVE")
