"""The audit, and the faults of claimgraph's that it must not have."""

import json

import pytest

from tests.features.lean.sums import RECORDED, edit
from tests.lab import cli, run


def audit(*words):
    """The kinds of the gaps and of the notes, by statement."""
    ran = cli("lean", "audit", "--axioms", "kernel.jsonl", "--json", *words)
    assert ran.code == (1 if ran.json["gaps"] else 0)
    return [{each["id"]: each["kind"] for each in ran.json[key]} for key in ("gaps", "notes")]


@pytest.fixture
def content(sums):
    return sums / "blueprint/src/content.tex"


@pytest.fixture
def honest(sums, content):
    """The project once the tick on the proof of thm:cubes is taken off."""
    edit(content, "\\leanok\n  By induction: the", "\n  By induction: the")
    return sums


def test_a_sorry_under_a_private_lemma_is_caught_through_an_input(sums):
    ran = run("claimgraph", "audit", "blueprint/src/web.tex", "--axioms", RECORDED, cwd=sums)
    assert (ran.code, ran.out.splitlines()[:3]) == (
        1,
        [
            "1 gap(s):",
            "    kernel-refutes-claim: thm:cubes  (claimed proved, kernel says math.open)",
            "      rests on sorry, through Sums.cubes → Sums.cube_step (private, in Sums.Cubes)",
        ],
    )


def test_stated_is_not_proved_and_a_proof_may_use_an_open_lemma(honest):
    assert audit() == [{}, {"cor:six": "rests-on-open-lemma", "lem:odds": "forgotten-tick"}]
    assert audit("--strict")[0] == {"cor:six": "rests-on-open-lemma"}


def test_an_open_lemma_does_not_excuse_a_second_sorry(honest):
    edit(honest / "kernel.jsonl", '"uses":["Sums.squares"', '"uses":["sorryAx","Sums.squares"')
    assert audit()[0] == {"cor:six": "kernel-refutes-claim"}
    assert "in Sums.six_dvd itself" in cli("lean", "audit", "--axioms", "kernel.jsonl").out


def test_an_open_lemma_does_not_excuse_a_sorry_in_another_library(honest, content):
    """`make lean` has Lean give these rows."""
    saved = honest / "kernel.jsonl"
    edit(saved, '"uses":["Sums.squares"', '"uses":["step","Sums.squares"')
    with saved.open("a") as rows:
        for name, used in [("step", "hole"), ("hole", "sorryAx")]:
            row = {"axioms": ["sorryAx"], "name": name, "outside": True, "uses": [used]}
            print(json.dumps(row), file=rows)
    assert audit()[0] == {"cor:six": "kernel-refutes-claim"}
    assert "Sums.six_dvd → step → hole" in cli("lean", "audit", "--axioms", saved).out
    assert len(cli("lean", "lean-graph", "--axioms", saved).json["nodes"]) == 7

    with content.open("a") as tex:
        tex.write(r"\begin{lemma}\label{lem:hole}\lean{hole}\leanok\uses{def:total}\end{lemma}")
    assert audit()[0] == {}
    assert "lem:hole -> def:total" not in cli("lean", "depcheck", "--lean-deps", saved).out


def test_an_open_lemma_does_not_excuse_what_is_drawn_as_fully_proved(honest, content):
    edit(content, r"\uses{lem:squares}", "")
    assert audit()[0] == {"cor:six": "kernel-refutes-claim"}


def test_without_dependencies_the_blueprint_s_own_are_used(sums, content):
    rows = map(json.loads, RECORDED.read_text().splitlines())
    printed = [f"'{row['name']}' depends on axioms: [{', '.join(row['axioms'])}]" for row in rows]
    (sums / "kernel.jsonl").write_text("\n".join(printed))
    assert audit()[0] == {"thm:cubes": "kernel-refutes-claim", "cor:six": "cannot-tell"}
    edit(content, "\\begin{proof}\n", "\\begin{proof}\\leanok\n")
    assert "as does lem:squares" in cli("lean", "audit", "--axioms", "kernel.jsonl").out


@pytest.mark.parametrize("dependencies", [None, "Sums.six_dvd :: Sums.squares", "Sums.odds ::"])
def test_data_that_would_hide_a_second_sorry_does_not_pass(honest, dependencies):
    rows = map(json.loads, RECORDED.read_text().splitlines())
    printed = [f"'{row['name']}' depends on axioms: [{', '.join(row['axioms'])}]" for row in rows]
    (honest / "printed.txt").write_text("\n".join(printed))
    words = ["--axioms", "printed.txt"]
    if dependencies:
        (honest / "rows.txt").write_text(dependencies)
        words += ["--lean-deps", "rows.txt"]
    ran, found = cli("lean", "audit", *words), cli("lean", "audit", *words, "--json").json
    assert (ran.code, found["ok"], audit(*words)[0]) == (1, False, {"cor:six": "cannot-tell"})
    assert ran.out.splitlines()[-1] == f"not passed: {found['undecided']}"
    assert "could not tell whether cor:six has a sorry" in found["undecided"]
    assert "--project DIR" in found["undecided"]
    assert found["undecided"] in cli("lean", "reconcile", *words).err
    assert audit("--axioms", "printed.txt", "--lean-deps", "kernel.jsonl")[0] == {}


@pytest.mark.parametrize(
    ("axioms", "typed", "offered"),
    [
        (["A._native.native_decide.ax_1"], "native_decide", "A._native.native_decide.ax_1"),
        (["A.native_decide.ax", "B.native_decide.ax"], "native_decide", "'*native_decide*'"),
        (["Lean.ofReduceBool"], "native_decide", "Lean.ofReduceBool"),
        (["Cited.get?", "Other"], "Cited.get!", None),
    ],
)
def test_a_name_that_allows_nothing_is_told_what_to_type(honest, axioms, typed, offered):
    edit(
        honest / "kernel.jsonl",
        '[],"name":"Sums.total"',
        f'{json.dumps(axioms)},"name":"Sums.total"',
    )
    for command in ("audit", "reconcile", "blueprint", "lean-graph"):
        said = cli("lean", command, "--axioms", "kernel.jsonl", "--allow-axiom", typed).err
        assert "matches no axiom" in said
        assert said.endswith(f"--allow-axiom {offered or repr(axioms[0])}\n")
    if offered:
        ran = cli("lean", "audit", "--axioms", "kernel.jsonl", "--allow-axiom", offered.strip("'"))
        assert (ran.code, ran.err) == (0, "")


def test_no_wildcard_allows_sorry(sums):
    assert audit("--allow-axiom", "*")[0] == {"thm:cubes": "kernel-refutes-claim"}


def test_an_axiom_is_a_gap_until_it_is_allowed(honest):
    edit(honest / "kernel.jsonl", '[],"name":"Sums.total"', '["Cited"],"name":"Sums.total"')
    assert audit()[0] == {"def:total": "kernel-refutes-claim"}
    assert audit("--allow-axiom", "Cited")[0] == {}


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("Sums.gauss", "Sums.gaus", "unknown-declaration"),
        ("Sums.gauss", "Sums.gauss, Sums.other", "unknown-declaration"),
        (r"\uses{lem:gauss}", r"\uses{lem:gaus}", "unknown-label"),
        (r"\chapter", r"\input{more}\chapter", "missing-input"),
    ],
)
def test_what_could_not_be_checked_has_not_passed(honest, content, old, new, kind):
    edit(content, old, new)
    assert list(audit()[0].values()) == [kind]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "no kernel data"),
        ("Sums.lean --axioms kernel.jsonl", "has no statements"),
        ("--axioms Sums.lean", "the axioms of no declaration"),
        ("--axioms other.txt", "the axioms of none of Sums.cubes"),
        ("--axioms absent.txt", "absent.txt: No such file"),
        ("--axioms latin.txt", "latin.txt:1: the text is not UTF-8"),
        ("other.txt", "Give it as --axioms other.txt\n"),
        ("kernel.jsonl", "as --axioms kernel.jsonl or --lean-deps kernel.jsonl"),
        ("Sums", "give it as --project Sums"),
        ("absent.tex", "no blueprint at absent.tex"),
        ("--axiom-report no-such-program", "cannot find the program"),
        ("--repo Sums", "Sums is not a git repository"),
    ],
)
def test_an_audit_of_nothing_fails(honest, words, message):
    (honest / "other.txt").write_text("Other.lemma clean")
    (honest / "latin.txt").write_bytes(b"\xe9")
    ran = cli("lean", "audit", *words.split())
    assert (ran.code, ran.out, message in ran.err) == (1, "", True), ran.err


def test_late_ticks_own_environments_aliases_and_unlabelled_statements_count(sums):
    (sums / "own.tex").write_text(
        r"\usepackage[thms=lem]{blueprint}\newtheorem{lem}{Lemma}"
        "\n"
        r"\begin{lem}\label{old}\label{new}\notready Prose.\end{lem}"
        r"\begin{lem}\label{late}Prose. \lean{Sums.gauss}\uses{old}\leanok\end{lem}"
        "\n"
        r"\begin{lem}\lean{Sums.cubes}\leanok\end{lem}"
    )
    assert audit("own.tex") == [
        {"own.tex:3": "kernel-refutes-claim"},
        {"late": "blueprint-incomplete"},
    ]


def test_lean_architect_s_json_is_audited(sums):
    part = {"leanOk": True, "uses": [], "text": "Cubes.", "latexEnv": "theorem"}
    data = {"name": "Sums.cubes", "latexLabel": "cubes", "statement": part, "proof": part}
    (sums / "nodes.json").write_text(json.dumps([{"type": "node", "data": data}]))
    assert audit("nodes.json")[0] == {"cubes": "kernel-refutes-claim"}


def test_a_long_list_is_capped(sums):
    lemma = r"\begin{lemma}\label{l%d}\lean{Sums.cubes}\leanok\end{lemma}"
    (sums / "many.tex").write_text("\n".join(lemma % number for number in range(45)))
    words = ("lean", "audit", "many.tex", "--axioms", RECORDED)
    assert cli(*words).out.endswith("… and 5 more; --all lists them\n")
    assert cli(*words, "--all").out.count("kernel-refutes-claim") == 45
