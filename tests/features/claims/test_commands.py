"""The commands on a history of commits."""

import json
import re

import pytest

from knoten import Graph, NotFound
from tests.features.claims.proofs import REFUTED, A, B, states
from tests.lab import REPOSITORY, Lab, cli, run


def test_every_read_works_on_a_history_and_leaves_nothing(repo):
    repo.commit(
        f"{A}\nCites: Kempe 1879\nASSUMES: no bridges",
        "conjecture(c): third\n\nStatus: math.conjectured",
    )
    assert repo.graph.effective("a").caveats == ["ASSUMES: no bridges"]
    assert repo.graph.query("bridges").total == 1
    repo.commit(B, REFUTED, "proof(d): better\n\nStatus: math.open\nSupersedes: b")
    graph = repo.graph
    shown = graph.show("a")
    assert [commit["subject"] for commit in shown.commits] == ["proof(a): first", "refute(a)!: no"]
    assert (shown.why_it_died, graph.show("b").superseded_by) == ("no. A map breaks it.", ["d"])
    assert "      Cites: Kempe 1879\n" in cli("-C", repo.folder, "show", "a").out
    assert [claim.id for claim in graph.query("map").claims] == ["a"]
    assert [row.id for row in graph.index(statuses="math.disproved").nodes] == ["a"]
    assert graph.path("d", "a").hops == 2
    frontier = graph.frontier()
    assert [[row.id for row in rows] for rows in (frontier.in_question, frontier.open)] == [
        ["b"],
        ["c", "d"],
    ]
    assert "Did you mean 'a'?" in cli("affected", "aa", repo.folder).err
    assert cli("-C", repo.folder, "update", "b", "--status", "dead").code == 1
    assert repo.git("status", "--short", "--ignored") == ""


@pytest.mark.parametrize(
    "command", [["status"], ["index"], ["build"], ["frontier"], ["commit", "a"], ["validate"]]
)
def test_with_neither_a_graph_nor_a_claim_a_command_says_so(repo, command):
    for _ in range(2):
        ran = cli("-C", repo.folder, *command)
        assert (ran.code, "no graph.yaml" in ran.err) == (1, True)
        repo.commit("fix(cli): a typo")


@pytest.mark.parametrize("nested", [False, True])
def test_files_and_commits_are_one_graph(repo, nested):
    repo.commit(
        A + "\nLean: T.a\nClaim-ID: a",
        "proof(c): c\n\nStatus: math.proved-informal\nDepends-On: hyp",
    )
    rule = "rules: [{id: r, when_type: finding, require_edge_target: {rel: kn:dependsOn, status: alive}}]"
    lab = Lab(
        repo.folder / "notes", f"commits: {'..' if nested else '.'}\nnode_types: [finding]\n{rule}"
    )
    if nested:
        lab.save()
    lab.graph.commit("hyp", type="finding", status="alive", links={"kn:dependsOn": "T.a"})
    assert (lab.broken(), lab.warned()) == ([], [])
    assert states(lab.graph)["hyp"] == "alive>proved-informal"
    repo.commit(REFUTED)
    assert states(lab.graph) == {
        "a": "disproved",
        "hyp": "alive>disproved?",
        "c": "proved-informal?",
    }
    assert (lab.broken(), lab.graph.show("T.a").backlinks[0]["to"]) == ([("hyp", "r")], "hyp")
    repo.commit("refute(hyp)!: no\n\nRefutes: hyp")
    assert "its file decides" in lab.graph.validate().warnings[0].message
    lab.config("")
    assert lab.broken() == [("hyp", "dangling-edge")]


def test_commits_must_be_those_of_a_repository_around_the_graph(lab, repo):
    repo.commit(A)
    lab.config("commits: ../proofs")
    lab.node("x")
    listed = lab.graph.index()
    assert ([row.id for row in listed.nodes], listed.unreadable[0].path) == (["x"], "graph.yaml")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"status": "dead"}, "disproved"),
        ({"status": "retracted"}, "retracted"),
        ({"status": "math.machine-checked"}, "machine-checked"),
        ({"status": "open"}, "conjectured"),
        ({"links": {"kn:dependsOn": "gone"}}, "proved-informal>None"),
    ],
)
def test_a_write_to_a_claim_is_refused_with_the_commit_that_does_it(repo, change, expected):
    repo.commit(A)
    lab = Lab(repo.folder, "commits: .")
    with lab.refused("made in commits"):
        lab.graph.commit("a", type="x")
    with lab.refused("made in commits") as caught:
        lab.graph.update("a", **change)
    message = caught.value.hint.partition("\n\n")[2]
    assert Graph.lint(message).valid
    repo.commit(message)
    assert states(lab.graph)["a"] == expected


def test_the_registry_s_cache_is_checked_and_refreshed_in_place(repo):
    repo.commit(A, B, REFUTED)
    text = '\ufeff# ours\r\n[claims.a]\r\nstatus   = "math.open"  # cached\r\ncreated = 2026-01-01\r\n\r\n[claims."b"]\r\nkind="x"\r\n'
    (file := repo.folder / "claims.toml").write_bytes(text.encode())
    ran = cli("status", repo.folder, "--check")
    assert (ran.code, "a: math.open → math.disproved" in ran.out) == (1, True)
    assert cli("status", repo.folder, "--refresh").code == 0
    assert file.read_bytes().decode() == text.replace("math.open", "math.disproved")
    assert cli("status", repo.folder, "--check").code == 0
    assert "gone.toml: No such file" in cli("status", repo.folder, "-c", "gone.toml").err
    file.write_text("[claims.a\n")
    assert "invalid TOML" in cli("status", repo.folder).err


def check_format(document):
    assert {"nodes", "edges"} <= document.keys() <= {"$schema", "meta", "nodes", "edges"}
    assert [node["id"] for node in document["nodes"]] == sorted(
        node["id"] for node in document["nodes"]
    )
    for node in document["nodes"]:
        assert all(
            node[key] is None or node[key].startswith(("math.", "sci."))
            for key in ("status", "effective_status")
        )
    for edge in document["edges"]:
        assert (
            {"source", "target", "relation"}
            <= edge.keys()
            <= {"source", "target", "relation", "breaking"}
        )
        assert re.fullmatch(
            "Depends-On|Assumes|Proves|Closes|Refutes|Disproves|Retracts|Invalidates|Supersedes|Uses",
            edge["relation"],
        )


def test_build_writes_claimgraph_json_with_events_and_a_timeline(repo, tmp_path):
    repo.commit(A, B, "docs: words", "retract(a)!: withdrawn\n\nRetracts: a")
    assert run("claimgraph", "build", repo.folder, "-t", "-o", "out.json", cwd=tmp_path) == (
        0,
        "",
        "",
    )
    document = json.loads((tmp_path / "out.json").read_text())
    check_format(document)
    nodes = [(node["id"], node["status"], node["in_question"]) for node in document["nodes"]]
    assert nodes == [
        ("a", "math.disproved", False),
        ("b", "math.proved-informal", True),
        ("retract:a", None, False),
    ]
    assert document["edges"][1] == {
        "source": "retract:a",
        "target": "a",
        "relation": "Retracts",
        "breaking": True,
    }
    frames = document["meta"]["timeline"]
    assert [(f["i"], f["event"], f["focus"], len(f["present"])) for f in frames] == [
        (0, "asserted", "a", 1),
        (1, "asserted", "b", 2),
        (2, None, None, 2),
        (3, "refuted", "a", 3),
    ]
    assert [frame["state"]["b"]["in_question"] for frame in frames[1:]] == [False, False, True]
    assert (frames[1]["edges"], frames[0]["date"][:10]) == (["b|Depends-On|a"], "2026-01-01")


def test_build_writes_node_files_in_the_format_s_words():
    document = Graph(REPOSITORY / "examples/tours").build().to_json()
    check_format(document)
    assert document["meta"]["omitted_links"] > 0


def test_a_fixture_with_no_claim_says_so(fixture):
    with pytest.raises(NotFound, match="makes a claim"):
        fixture("docs: words").status()


def test_a_dependency_made_in_a_commit_cannot_be_excused(repo):
    repo.commit(A, B, REFUTED)
    ran = cli("-C", repo.folder, "update", "b", "--despite", "a=not needed")
    assert (ran.code, "Closes: GOAL" in ran.err) == (1, True)


def test_a_weakened_claim_no_longer_shows_its_refuted_statement(repo):
    repo.commit(A, REFUTED, "weaken(a)!: first, for odd n\n\nStatus: math.proved-informal")
    assert repo.graph.show("a").title == "first, for odd n"


def test_the_linter_knows_what_has_fallen(repo):
    repo.commit(A, B, REFUTED)

    def warned(message=None, **more):
        return [found.rule for found in Graph.lint(message, folder=repo.folder, **more).warnings]

    assert (warned(A), warned(A.replace("):", ")!:")), warned(B)) == (["revival"], [], ["fallen"])
    assert warned(range="HEAD") == []
    (error,) = Graph.lint("proof(x): y\n\nStatus: proved", folder=repo.folder).errors
    assert "'math.proved-informal'" in error.message


def test_a_diff_tells_what_a_commit_supersedes(repo):
    start = repo.commit(A)
    repo.commit("proof(c): better\n\nStatus: math.proved-informal\nSupersedes: a")
    assert [node.id for node in repo.graph.diff(start).superseded] == ["a"]


def test_without_files_the_hook_to_check_is_the_linter(repo):
    repo.commit(A)
    assert not repo.graph.hook(check=True).active
    repo.graph.hook(lint=True)
    assert repo.graph.hook(check=True).active
