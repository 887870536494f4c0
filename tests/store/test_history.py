"""Commit histories as graphs."""

import json
import re

import pytest

from knoten import Graph, NotFound
from tests.lab import DATA, REPOSITORY, Lab, cli, git, needs_data, run

A = "proof(a): first\n\nStatus: math.proved-informal"
B = "proof(b): second\n\nStatus: math.proved-informal\nDepends-On: a"
REFUTED = "refute(a)!: no\n\nA map breaks it.\n\nStatus: math.disproved\nDisproves: a"
FELL = {"a": "disproved", "b": "proved-informal?"}
CONJECTURAL = {"a": "conjectured", "b": "proved-informal>conjectured"}
STANDS = {"a": "proved-informal", "b": "proved-informal"}


def states(graph):
    """`status>effective`, with a question mark for doubt and without the profile's prefix."""

    def short(status):
        return re.sub(r"^\w+\.", "", str(status))

    return {
        claim.id: ">".join(dict.fromkeys(map(short, [claim.status, claim.effective_status])))
        + "?" * claim.in_question
        for claim in graph.status().claims
    }


class Repo:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        git(folder, "init", "-q")

    def commit(self, *messages, day=1):
        date = f"2026-01-{day:02}T12:00:00Z"
        for message in messages:
            name = f"{abs(hash(message))}.txt"
            (self.folder / name).write_text(message)
            self.git("add", name)
            self.git(
                "commit",
                "-q",
                "--allow-empty",
                "--cleanup=verbatim",
                "-F",
                "-",
                stdin=message,
                GIT_AUTHOR_DATE=date,
                GIT_COMMITTER_DATE=date,
            )
        return self.git("rev-parse", "HEAD")

    def git(self, *arguments, **settings):
        return git(self.folder, *arguments, **settings)

    @property
    def graph(self):
        return Graph(self.folder)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "proofs")


@pytest.fixture
def fixture(tmp_path):
    def graph(*messages, registry=None):
        (tmp_path / "h.commits").write_text("\n---\n".join(messages))
        (tmp_path / "claims.toml").write_text(registry or "")
        return Graph(fixture=tmp_path / "h.commits")

    return graph


@needs_data
@pytest.mark.parametrize("name", ["fermat", "four-color", "igl", "kepler", "paper-igl", "weak-pfr"])
def test_real_histories_match_claimgraph_as_fixtures_and_as_commits(name, repo):
    folder = DATA / "ckc" / name
    expected = json.loads((folder / "expected.json").read_text())["claims"]
    repo.commit(*re.split(r"(?m)^---\n", (folder / f"{name}.commits").read_text("utf-8")))
    (repo.folder / "claims.toml").write_bytes((folder / "claims.toml").read_bytes())
    claims = {
        key: state
        for key, state in expected.items()
        if ":" not in key and key != "IGL.fubini_factorization"
    }
    for graph in (
        repo.graph,
        Graph(fixture=folder / f"{name}.commits", claims=folder / "claims.toml"),
    ):
        keys = ("status", "effective_status", "in_question")
        assert {
            c.id: {key: getattr(c, key) for key in keys} for c in graph.status().claims
        } == claims
        built = {node["id"] for node in graph.build().nodes}
        assert built == expected.keys() - {"IGL.fubini_factorization"}


CASES = {
    **dict.fromkeys(
        "refute-no-status coauthor-own-paragraph coauthor-same-block wrapped-unindented cherry-pick-x trailing-space uppercase-value crlf crlf-file".split(),  # noqa: SIM905
        FELL,
    ),
    **dict.fromkeys(["retract-no-status", "bang-only"], FELL | {"a": "retracted"}),
    "assumes-relation": CONJECTURAL,
    "lowercase-keys": CONJECTURAL,
    "checked-counterexample": FELL | {"T.cex": "machine-checked"},
    "measured-refutation": {"h": "falsified"},
    "refute-with-witness": {"a": "disproved", "T.cex": "None"},
    "refutes-without-bang": {"a": "not-replicated", "b": "measured?"},
    "digit-in-key": {"a": "measured"},
    "closes-launders": {
        "rh": "conjectured",
        "g": "machine-checked>conjectured",
        "p": "machine-checked>conjectured",
    },
    "refuted-proof-closes": {
        "a": "disproved",
        "g": "conjectured?",
        "b": "proved-informal>conjectured?",
    },
    "closes-demotes": {"g": "machine-checked", "p": "proved-informal"},
    "multi-subject": {"a": "disproved", "T.one": "machine-checked?", "T.two": "machine-checked?"},
    "registry-alias": {"g": "machine-checked", "b": "proved-informal"},
    "lean-plus-claim-id": {"g": "machine-checked"},
    "assumes-marker": {"a": "measured"},
    "marker-only": {"a": "axiomatised", "b": "machine-checked"},
    "closes-issue": {"a": "machine-checked"},
    "cross-profile-tie": {
        "c": "conjectured",
        "h": "hypothesis",
        "t": "machine-checked>conjectured",
    },
    "cross-profile": {
        "m": "measured",
        "t": "machine-checked>measured",
        "p": "proved-informal",
        "r": "replicated>proved-informal",
    },
    "squash": {"a": "proved-informal", "b": "conjectured"},
    "no-scope": {"a": "disproved"},
    "bad-status": {"a": "None", "b": "proved-informal>None"},
    "cycle": dict.fromkeys("abs", "machine-checked"),
    "dangling": {"b": "machine-checked>None", "tpyo": "None"},
    "id-case": {"Lemma-A": "proved-informal", "lemma-a": "None", "b": "proved-informal>None"},
    "thm-prefix": {"a": "conjectured", "thm:a": "None", "b": "proved-informal>None"},
    "no-blank-line": {"a": "proved-informal"},
    "two-status": {"a": "machine-checked"},
    "reproof": STANDS,
    "route-around": FELL | {"c": "proved-informal"},
    "supersedes": STANDS | {"a2": "proved-informal"},
    "sorry-beats-paper": {"s": "open", "c": "proved-informal", "t": "machine-checked>open"},
    "wrapped-indented": {
        "a": "proved-informal",
        "c": "conjectured",
        "b": "proved-informal>conjectured",
    },
}
WARNED = {
    "bad-status",
    "bang-only",
    "closes-issue",
    "cycle",
    "dangling",
    "id-case",
    "no-scope",
    "thm-prefix",
}


@needs_data
@pytest.mark.parametrize(
    "file", sorted((DATA / "ckc/cases").glob("*.commits")), ids=lambda file: file.stem
)
def test_every_case_gives_its_right_answer(file):
    registry = file.with_suffix(".claims.toml")
    graph = Graph(fixture=file, claims=registry if registry.exists() else None)
    assert states(graph) == CASES[file.stem]
    assert bool(graph.status().warnings) == (file.stem in WARNED)


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        (f"{REFUTED}\n\nCo-authored-by: X <x@example.org>", FELL),
        (
            "refute(a)!: no\n\nBREAKING CHANGE: it is\ngone\nDisproves: claim:a (see the map), #4",
            FELL,
        ),
        ("Drop the lemma (#3)\n\n* refute(a)!: no\n\nDisproves: a\n\n* docs: say so", FELL),
        ("refute(a)!: no\n\n* fix(x): a list in prose\n\nDisproves: a", FELL),
        ("Merge branch 'x'\n\nClaim-ID: a\nStatus: math.disproved", FELL),
        ("Merge branch 'x'\n\nDisproves: a", STANDS),
        ("no header at all\n\nDisproves: a", STANDS),
        ("fix(cli): a typo", STANDS),
        ("data(x)!: bad labels\n\nInvalidates: a", FELL),
        (
            "proof: by induction\n\nStatus: math.machine-checked\nCloses: a",
            STANDS | {"a": "machine-checked"},
        ),
    ],
)
def test_ways_to_write_a_message(fixture, last, expected):
    assert states(fixture(A, B, last)) == expected


def test_a_goal_stands_while_any_proof_does_and_a_new_proof_revives_it(fixture):
    goal = "conjecture(g): g\n\nStatus: math.conjectured"
    first, second = f"{A}\nCloses: g", "proof(c): c\n\nStatus: math.proved-informal\nProves: g"
    assert [row.id for row in fixture(goal, first).affected("a").affected] == ["g"]
    assert fixture(goal, first, second).affected("a").affected == []
    assert states(fixture(goal, first, second, REFUTED))["g"] == "proved-informal"
    assert fixture(goal, first, REFUTED).show("g").chains[0].relations == ["ckc:closedBy"]
    broken = "refute(g)!: no\n\nDisproves: g"
    assert states(fixture(goal, first, broken))["g"] == "disproved"
    assert states(fixture(goal, broken, second))["g"] == "proved-informal"


def test_a_revert_cancels_and_its_revert_restores(repo):
    repo.commit(A, B, REFUTED)
    for expected in (STANDS, FELL, STANDS):
        repo.git("revert", "--no-edit", "HEAD")
        assert states(repo.graph) == expected


def test_reverting_a_merge_cancels_the_branch_that_it_merged(repo):
    repo.commit(A)
    repo.git("switch", "-qc", "side")
    repo.commit(REFUTED)
    repo.git("switch", "-q", "main")
    repo.commit(B)
    repo.git("merge", "-q", "--no-edit", "side")
    assert (states(repo.graph), repo.graph.status().warnings) == (FELL, [])
    repo.git("revert", "--no-edit", "-m", "1", "HEAD")
    assert states(repo.graph) == STANDS


def test_a_child_dated_before_its_parent_still_comes_after_it(repo):
    repo.commit(A, day=10)
    repo.git("switch", "-qc", "side")
    repo.commit(REFUTED, day=2)
    repo.git("switch", "-q", "main")
    repo.commit(B, day=11)
    repo.git("merge", "-q", "--no-edit", "side")
    assert states(repo.graph) == FELL


@pytest.mark.parametrize(("day", "winner"), [(3, "machine-checked"), (7, "disproved")])
def test_between_parallel_branches_the_later_date_wins_with_a_warning(repo, day, winner):
    repo.commit(A)
    repo.git("switch", "-qc", "side")
    repo.commit(REFUTED, day=day)
    repo.git("switch", "-q", "main")
    repo.commit("formalize(a): checked\n\nStatus: math.machine-checked", day=5)
    repo.git("merge", "-q", "--no-edit", "side")
    assert states(repo.graph) == {"a": winner}
    (warning,) = repo.graph.status().warnings
    assert "parallel branch" in warning


def test_a_shallow_clone_is_named_until_it_is_deepened(repo, tmp_path):
    repo.commit(A, B)
    git(tmp_path, "clone", "-q", "--depth=1", repo.folder.as_uri(), "cut")
    assert "shallow" in Graph(tmp_path / "cut").status().warnings[0]
    git(tmp_path / "cut", "fetch", "-q", "--unshallow")
    assert (states(Graph(tmp_path / "cut")), Graph(tmp_path / "cut").status().warnings) == (
        STANDS,
        [],
    )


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
    assert (shown.why_it_died, graph.show("b").superseded_by) == ("no A map breaks it.", ["d"])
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
