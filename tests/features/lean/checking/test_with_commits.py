"""`blueprint`, `reconcile`, `depcheck`, `lean-graph` and the hook."""

import json

import pytest

from tests.features.lean.sums import RECORDED, edit
from tests.lab import cli, git, run

CHECKED = "Status: math.machine-checked"


def message(*footers):
    return "formalize: a step\n\n" + "\n".join(footers)


def commit(folder, *footers):
    git(folder, "init", "--quiet")
    git(folder, "commit", "--quiet", "--allow-empty", "-m", message(*footers))


def nodes(*words):
    return {node["id"]: node for node in cli("lean", *words, "--json").json["nodes"]}


def depcheck(*words):
    return cli("lean", "depcheck", "--lean-deps", "kernel.jsonl", *words)


def test_the_graph_has_the_edges_of_proofs(sums):
    ran = cli("lean", "blueprint", "--axioms", RECORDED, "-o", "out.json")
    assert ran == (0, "wrote out.json  (8 nodes, 9 edges)\n", "")
    graph = json.loads((sums / "out.json").read_text())
    assert graph["meta"]["sources"] == ["blueprint", "kernel"]
    assert ("cor:six", "lem:squares") in [
        (each["source"], each["target"]) for each in graph["edges"]
    ]


def test_labels_lean_names_and_slugs_are_one_node(sums):
    commit(sums, "Claim-ID: def:total", "Status: math.open")
    commit(sums, "Lean: Sums.total", CHECKED)
    commit(sums, "Lean: Sums.odds", "Claim-ID: conjecture:odd-sum", CHECKED)
    commit(sums, "Lean: Sums.six_dvd", CHECKED)
    commit(sums, "Claim-ID: later", "Status: math.proved-informal", "Depends-On: guess")
    commit(sums, "Claim-ID: guess", "Status: math.conjectured")
    found = nodes("reconcile", "--axioms", RECORDED)
    assert {id: node["agreement"] for id, node in found.items()} == {
        "def:total": "consistent",
        "lem:gauss": "undocumented",
        "lem:odds": "stale-blueprint",
        "lem:squares": "consistent",
        "cor:six": "kernel-refutes-claim",
        "thm:cubes": "kernel-refutes-claim",
        "def:bernoulli": "paper-only",
        "thm:faulhaber": "paper-only",
        "later": "paper-only",
        "guess": "paper-only",
    }
    assert (found["def:total"]["asserted"], found["lem:odds"]["aliases"]) == (
        "math.machine-checked",
        ["odd-sum"],
    )
    assert found["later"]["effective_status"] == "math.conjectured"


def test_the_audit_reads_commits_only_if_asked(sums):
    commit(sums, "Lean: Sums.squares", CHECKED)
    words = ("lean", "audit", "--axioms", RECORDED)
    refuted = "kernel-refutes-claim: lem:squares"
    assert (refuted in cli(*words).out, refuted in cli(*words, "--repo", ".").out) == (False, True)


def test_without_the_kernel_a_tick_is_ungrounded_or_stale(sums):
    commit(sums, "Lean: Sums.cubes", "Status: math.open")
    found = nodes("reconcile")
    assert [found[id]["agreement"] for id in ("thm:cubes", "lem:gauss")] == [
        "stale-blueprint",
        "ungrounded",
    ]


def test_uses_are_checked_but_not_those_of_an_unfinished_proof(sums):
    edit(
        sums / "blueprint/src/content.tex", "\\begin{proof}\n", "\\begin{proof}\\uses{lem:gauss}\n"
    )
    uses = depcheck("--json").json["uses"]
    assert (uses["missing"], uses["spurious"], uses["unjudged"]) == (
        [["thm:cubes", "lem:gauss"]],
        [["lem:odds", "lem:gauss"]],
        [
            ["def:bernoulli", "def:total"],
            ["lem:squares", "lem:gauss"],
            ["thm:faulhaber", "def:bernoulli"],
            ["thm:faulhaber", "lem:squares"],
        ],
    )
    assert (depcheck().code, depcheck("--strict").code) == (0, 1)


def test_an_indirect_dependency_on_a_label_with_a_prefix_is_confirmed(sums):
    edit(sums / "kernel.jsonl", '["Sums.squares","Sums.total"]', '["Sums.squares"]')
    commit(sums, "Lean: Sums.six_dvd", "Depends-On: def:total, Sums.gauss")
    commit(sums, "Lean: Sums.odds, Sums.cubes", "Assumes: lem:gauss")
    found = depcheck("--json").json["commits"]
    assert (found["confirmed"], found["spurious"]) == (
        [["cor:six", "def:total"], ["thm:cubes", "lem:gauss"]],
        [["cor:six", "lem:gauss"]],
    )


def test_lean_s_dependencies_become_trailers_and_edges(sums):
    ran = depcheck("--populate", "-o", "out.json")
    assert "Depends-On: lem:gauss    # in the commit for thm:cubes\n" in ran.out
    assert ran.out.endswith("wrote out.json  (8 nodes, 16 edges)\n")


def test_a_depcheck_of_nothing_fails(sums):
    (sums / "kernel.jsonl").write_text("Other.a :: Other.b")
    assert (depcheck().code, cli("lean", "depcheck").code) == (1, 2)


def test_the_graph_of_declarations_has_proofs_and_private_lemmas(sums):
    graph = cli("lean", "lean-graph", "-n", "Sums", "--save", "saved.jsonl").json
    used = {edge["target"] for edge in graph["edges"] if edge["source"] == "Sums.cubes"}
    assert used == {"Sums.gauss", "Sums.total", "_private.Sums.Cubes.0.Sums.cube_step"}
    assert (sums / "saved.jsonl").read_bytes() == RECORDED.read_bytes()
    assert cli("lean", "lean-graph", "--axioms", RECORDED).json == graph
    assert "no declarations in Sum" in cli("lean", "lean-graph", "-n", "Sum").err


def test_generated_declarations_in_a_saved_report_are_passed_through(sums):
    (sums / "deps.txt").write_text("T ::\nT.casesOn :: T\nf.match_1 :: T.casesOn\nf :: f.match_1")
    graph = cli("lean", "lean-graph", "--lean-deps", "deps.txt").json
    assert [node["id"] for node in graph["nodes"]] == ["T", "f"]
    assert [(edge["source"], edge["target"]) for edge in graph["edges"]] == [("f", "T")]


@pytest.mark.parametrize(
    ("footers", "code", "said"),
    [
        (["Lean: Sums.gauss", CHECKED], 0, ""),
        (["Lean: Sums.cubes", "Status: math.open"], 0, ""),
        (["Lean: Sums.gauss", "Lean: Sums.cubes", "Lean: Sums.odds", CHECKED], 1, "Sums.cube_step"),
        (["Formal-Statement: lean:Sums.cubes", CHECKED], 1, "rests on sorry"),
        (["Lean: Sums.cubes", "Status: math.axiomatised"], 1, "is math.open"),
        (
            ["Lean: Sums.gauss", "Status: math.axiomatised"],
            1,
            "finds Sums.gauss math.machine-checked",
        ),
        (["Lean: Sums.gaus", CHECKED], 0, "warning: the kernel does not know Sums.gaus"),
    ],
)
def test_the_hook(sums, footers, code, said):
    ran = cli("lean", "axiom-check", "-", stdin=message(*footers))
    assert (ran.code, said in ran.err, bool(ran.err)) == (code, True, bool(said))


def test_the_hook_passes_without_lean_unless_it_is_required(sums, tmp_path):
    (tmp_path / "MESSAGE").write_text(message("Lean: Sums.gauss", CHECKED))

    def hook(*flags, **variables):
        return run("ckc-axiom-check", "MESSAGE", *flags, cwd=tmp_path, **variables).code

    assert (hook(), hook("--require"), hook("--require", CKC_PROJECT=str(sums))) == (0, 1, 0)
    (sums / "build.code").write_text("3")
    assert hook("--project", sums) == 1
