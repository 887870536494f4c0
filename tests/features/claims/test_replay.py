"""What a history of commits says."""

import json
import re
from collections import defaultdict

import pytest

from knoten import Graph
from tests.features.claims.proofs import CONJECTURAL, FELL, REFUTED, STANDS, A, B, states
from tests.lab import DATA, git, needs_data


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


CHECKED = "formalize(g): done\n\nFormal-Statement: rocq:Maps.main\nStatus: math.machine-checked\n"


def test_a_checked_theorem_vouches_for_a_declaration_that_no_commit_states(fixture):
    proof = CHECKED + "Depends-On: Maps.lemma\nCloses: conjecture:g"
    graph = fixture(proof)
    assert states(graph) == dict.fromkeys(["Maps.main", "Maps.lemma", "g"], "machine-checked")
    assert "counts as machine-checked with Maps.main" in graph.status().warnings[0]
    assert "No commit states it" in graph.effective("Maps.lemma").caveats[0]
    stated = "formalize(l): a hole\n\nLean: Maps.lemma\nStatus: math.open"
    assert states(fixture(proof, stated))["g"] == "machine-checked>open"
    demoted = "fix(g)!: a hole\n\nLean: Maps.main\nStatus: math.open"
    assert states(fixture(proof, demoted))["Maps.lemma"] == "None"


@pytest.mark.parametrize(
    "footer", ["Depends-On: riemann", "Depends-On: Other.lemma", "Assumes: Maps.lemma"]
)
def test_it_vouches_for_nothing_else(fixture, footer):
    assert states(fixture(CHECKED + footer))["Maps.main"] == "machine-checked>None"


@needs_data
def test_the_two_commits_of_claimgraph_s_introduction_leave_nothing_unset(fixture):
    page = next((DATA.parent / "background").glob("002*")).read_text()
    messages = re.findall(r"(?m)^(?:formalize|refute)\(.*\n\n(?:.+\n)+", page)
    found = states(fixture(*messages))
    assert (found.pop("kempe"), found["four-color"]) == ("disproved", "machine-checked")
    assert set(found.values()) == {"machine-checked"}


MORE_AFFECTED = {
    # Two goals have one proof each, and fall with it.
    "fermat": {"frey-curve": 2, "modularity": 2, "ribet": 2, "taylor-wiles": 4, "wiles-flt": 2},
    # Two commits with dependencies name six and three declarations, and all of those depend.
    "paper-igl": {"igl_separable_factorization": 9, "IGL.fubini_dfold": 2, "master-formula": 2},
}


@needs_data
@pytest.mark.parametrize("name", ["fermat", "four-color", "igl", "kepler", "paper-igl", "weak-pfr"])
def test_affected_adds_to_claimgraph_s_only_later_subjects_and_goals(name):
    folder = DATA / "ckc" / name
    expected = json.loads((folder / "expected.json").read_text())
    graph = Graph(fixture=folder / f"{name}.commits", claims=folder / "claims.toml")
    dependents = defaultdict(set)
    for edge in expected["edges"]:
        if edge["relation"] in ("Depends-On", "Assumes"):
            dependents[graph.show(edge["target"]).id].add(edge["source"])
    added = {}
    for claim in graph.status().claims:
        theirs, waiting = set(), [claim.id]
        while waiting:
            found = dependents[waiting.pop()] - theirs
            theirs |= found
            waiting += found
        ours = {row.id for row in graph.affected(claim.id).affected}
        standing = {key for key in theirs if graph.show(key).why_it_died is None}
        assert standing <= ours, claim.id
        if extra := ours - theirs:
            added[claim.id] = len(extra)
    assert added == MORE_AFFECTED.get(name, {})
