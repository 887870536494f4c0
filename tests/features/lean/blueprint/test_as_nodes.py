"""A blueprint's statements in every read, and the commands for its authors."""

import re
import shutil

import pytest

from knoten import Graph, NotFound, Refused
from knoten.engine.workspace import Workspace
from knoten.features.page.viz import page_state
from tests.features.lean.sums import EXAMPLE, RECORDED, edit
from tests.lab import POST_MORTEM, Lab, cli, run

ROOT = "blueprint/src/web.tex"
CONTENT, BERNOULLI = "blueprint/src/content.tex", "blueprint/src/bernoulli.tex"


@pytest.fixture
def project(tmp_path):
    project = Lab(shutil.copytree(EXAMPLE, tmp_path / "sums"))
    project.save_on(1)
    return Lab(project.root)


@pytest.fixture
def notes(project):
    return Lab(project.root / "notes", f"blueprint: ../{ROOT}\ncommits: ..\n")


def prove_the_last_lemma(project):
    edit(project.root / CONTENT, "\\begin{proof}\n", "\\begin{proof}\\leanok\n")


def test_effective_names_the_lemma_that_holds_a_theorem_back(project):
    found = project.graph.effective("Sums.six_dvd")
    assert (found.id, found.status) == ("cor:six", "lean.proved")
    assert (found.effective_status, found.weakest_dep) == ("lean.stated", "lem:squares")
    prove_the_last_lemma(project)
    assert project.graph.effective("cor:six").effective_status == "lean.fully-proved"


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(
    "words",
    [
        ["frontier"],
        ["status"],
        ["affected", "def:total"],
        ["query", "squares"],
        ["show", "cor:six"],
        ["match", "MATCH (a:theorem)-->(b:lemma) RETURN b.id"],
        ["report", "--json"],
        ["build"],
        ["viz", "-o", "/dev/stdout"],
        ["lean", "next"],
    ],
    ids=lambda words: words[0],
)
def test_it_is_found_where_there_is_no_graph(project, words, has_git, tmp_path):
    if not has_git:
        shutil.rmtree(project.root / ".git")
    page = tmp_path / "page.html"
    ran = cli(
        "-C", project.root / "blueprint", *(w.replace("/dev/stdout", str(page)) for w in words)
    )
    assert (ran.code, ran.err) == (0, "")
    assert "lem:squares" in (page.read_text() if page.exists() else ran.out)


def test_what_has_nodes_of_its_own_gets_none_unasked(project):
    project.save("conjecture(twins): there are many twin primes")
    assert [claim.id for claim in project.graph.status().claims] == ["twins"]
    assert project.cli("show", "def:bernoulli").code == 1
    assert project.cli("show", "def:bernoulli", "--blueprint", project.root / ROOT).code == 0
    assert project.cli("--blueprint", project.root / ROOT, "show", "twins").code == 0
    plain = Lab(project.root / "notes", "name: notes\n")
    assert plain.graph.validate().nodes == 0
    assert plain.graph.lean.status().theorems == 6
    assert (
        Graph(plain.root, blueprint=project.root / ROOT).show("def:bernoulli").title
        == "Bernoulli numbers"
    )


def test_the_past_is_read_from_git(project, notes):
    project.save_on(2)
    prove_the_last_lemma(project)
    project.save_on(3)
    for graph in (project.graph, notes.graph):
        assert graph.show("lem:squares").status == "lean.fully-proved"
        assert graph.show("lem:squares", as_of="HEAD~").status == "lean.stated"
        assert graph.lean.status(as_of="2026-01-02").proved == 3


def test_a_graph_with_a_repository_of_its_own_looks_back_by_date(project, notes):
    notes.save_on(2)
    project.write(".gitignore", "notes\n")
    prove_the_last_lemma(project)
    project.save_on(3)
    assert notes.graph.show("lem:squares", as_of="HEAD").status == "lean.stated"


def test_a_warm_read_parses_nothing_and_sees_an_input_appear(project):
    edit(project.root / ROOT, r"\input{bernoulli}", r"\input{bernoulli}\input{later}")
    assert "later is missing" in project.cli("validate").out
    project.graph.frontier()
    script = "import knoten, sys; knoten.Graph().frontier(); print(*sys.modules)"
    loaded = run("python", "-c", script, cwd=project.root).out
    assert "blueprint.version" in loaded
    assert "blueprint.scanner" not in loaded
    project.write("blueprint/src/later.tex", r"\begin{lemma}\label{new}\end{lemma}")
    assert project.graph.show("new").status == "lean.unstated"


@pytest.mark.parametrize("target", ["lem:squares", "Sums.squares", "the squares"])
def test_a_dead_approach_is_shown_with_its_lemma(project, notes, target):
    edit(project.root / CONTENT, r"\label{lem:squares}", r"\label{the squares}\label{lem:squares}")
    body = "# Induct\n" + "".join(f"\n## {key}\n{text}\n" for key, text in POST_MORTEM.items())
    notes.node("induct", f"kn:tests={target}", type="hypothesis", status="dead", body=body)
    notes.node("hope", f"kn:tests={target}", type="hypothesis", status="open")
    assert notes.broken() == []
    assert "induct: Induct\n    why it died  : No effect." in notes.cli("show", target).out
    assert notes.graph.lean.next().steps[0].dead_ends == ["induct"]
    assert notes.graph.lean.blockers("cor:six").blockers[0].dead_ends == ["induct"]


def test_a_statement_is_changed_only_in_its_tex(notes):
    with pytest.raises(Refused, match="a statement of the blueprint") as caught:
        notes.graph.update("lem:squares", status="dead")
    assert f"{CONTENT}:24" in caught.value.hint


def test_a_label_a_lean_name_and_a_claim_are_one_node(project, notes):
    project.save(
        "formalize(pyramid): by the induction\n\nStatus: math.machine-checked\n"
        "Claim-ID: pyramid\nLean: Sums.squares\nDepends-On: def:total, well-order"
    )
    node = notes.graph.show("pyramid")
    assert (node.id, node.status, len(node.commits)) == ("lem:squares", "math.machine-checked", 1)
    assert node.frontmatter["blueprint_status"] == "lean.stated"
    assert [link["to"] for link in node.links] == ["def:total", "well-order"]
    validation = notes.graph.validate()
    assert validation.nodes == 9
    assert [each.message[:12] for each in validation.warnings] == ["'well-order'"]
    project.save("refute(pyramid)!: it fails for 1\n\nRefutes: Sums.squares")
    assert notes.graph.show("lem:squares").why_it_died == "it fails for 1."
    assert notes.graph.effective("cor:six").in_question


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("../../outside.tex", "leads out of the project"),
        ("../link.tex", "leads out of the project"),
        ("/outside.tex", "leads out of the project"),
        ("../nothing.tex", "is no file"),
        ("[a]", "must be a path"),
    ],
)
def test_the_setting_names_a_file_in_the_project(project, notes, path, message):
    outside = project.write("../outside.tex", r"\begin{lemma}\label{outside}\end{lemma}")
    (project.root / "link.tex").symlink_to(outside)
    notes.config(f"blueprint: {path}\n")
    for words in (["index"], ["lean", "status"]):
        ran = notes.cli(*words)
        assert ran.code == 1
        assert message in ran.err


def test_a_commit_may_depend_on_a_statement(notes):
    message = "formalize(next): a step\n\nStatus: math.open\nDepends-On: lem:gauss, lem:gaus\n"
    ran = notes.cli("lint", notes.write("message", message))
    assert re.findall("'(lem:\\w+)', which no commit states", ran.out + ran.err) == ["lem:gaus"]


def test_no_read_speaks_of_commits_that_make_no_claim(project):
    primer = project.cli("prime").out
    assert ("lean next" in primer, "commits make" in primer) == (True, False)
    assert f"is written at {CONTENT}:24" in project.cli("log", "lem:squares").err


def test_the_live_page_notices_an_edit_of_the_tex(project, notes):
    def stamps():
        return [page_state.run(Workspace(lab.root)).stamp for lab in (project, notes)]

    before = stamps()
    assert stamps() == before
    prove_the_last_lemma(project)
    assert set(stamps()).isdisjoint(before)


def test_validate_names_problems(project, notes):
    edit(project.root / BERNOULLI, r"\uses{def:bernoulli}", r"\uses{def:bernouli}")
    for lab in (project, notes):
        ran = lab.cli("validate")
        assert ran.code == 0
        assert rf"{BERNOULLI}:7: \uses names def:bernouli, which is no label" in ran.out


def test_status_counts_and_finds_a_forgotten_tick(project):
    assert project.graph.lean.status().forgotten_ticks == []
    edit(project.root / CONTENT, r"\lean{Sums.cubes}\leanok", "")
    found = project.graph.lean.status()
    assert (found.theorems, found.stated, found.proved, found.fully_proved) == (6, 4, 3, 2)
    assert [tick.id for tick in found.forgotten_ticks] == ["thm:cubes"]


def test_next_ranks_by_what_waits(project):
    steps = project.graph.lean.next().steps
    assert [(row.step, row.id, row.waiting, row.at_once) for row in steps] == [
        ("prove", "lem:squares", 2, 1),
        ("state", "def:bernoulli", 1, 1),
        ("prove", "lem:odds", 0, 0),
    ]
    assert project.graph.lean.next(limit=1).total == 3


def test_the_frontier_has_work_under_way_and_then_what_is_ready(notes):
    notes.graph.commit("telescope", type="hypothesis", status="open", title="Telescope it")
    ready = [row.id for row in notes.graph.lean.next().steps]
    rows = notes.graph.frontier().open
    assert [row.id for row in rows] == ["telescope", *ready, "thm:faulhaber"]
    assert (rows[1].because, rows[-1].because) == ("ready to prove, and needed by 2", None)
    assert notes.graph.frontier(limit=2).open == rows[:2]


def test_a_theorem_is_not_its_own_blocker(project):
    found = project.graph.lean.blockers("thm:faulhaber")
    assert (found.total, found.itself.id) == (len(found.blockers), "thm:faulhaber")
    assert "thm:faulhaber" not in [row.id for row in found.blockers]
    assert project.cli("lean", "blockers", "lem:odds").out.splitlines() == [
        "lem:odds is lean.stated, with no blocker beneath it",
        f"The statement itself: ready to prove ({CONTENT}:16)",
    ]


def test_what_fell_is_ranked_last_and_marked(project, notes):
    notes.node("wrong", "npx:retracts=Sums.squares", type="retraction")
    steps = notes.graph.lean.next().steps
    assert [(row.id, row.doubt) for row in steps] == [
        ("def:bernoulli", None),
        ("lem:odds", None),
        ("lem:squares", "retracted by wrong"),
    ]
    ready = [row for row in notes.graph.frontier().open if row.because]
    assert [row.id for row in ready] == [row.id for row in steps]
    assert ready[-1].because == "retracted by wrong"
    assert notes.cli("lean", "next").out.endswith("\n    retracted by wrong\n")
    notes.node("wrong", "npx:retracts=def:total", type="retraction")
    assert "it rests on def:total" in notes.graph.lean.next().steps[-1].doubt
    assert [row.id for row in notes.graph.lean.blockers("lem:gauss").blockers] == ["def:total"]


def test_a_refuted_statement_is_marked(project, notes):
    project.save("refute(pyramid)!: it fails for 1\n\nRefutes: Sums.squares")
    last = notes.graph.lean.next().steps[-1]
    assert (last.id, last.doubt[:6]) == ("lem:squares", "fallen")


@pytest.mark.parametrize("as_of", [None, "HEAD"])
def test_a_refutation_counts_without_a_graph_as_it_does_in_frontier(project, as_of):
    project.save("refute(pyramid)!: it fails for 1\n\nRefutes: Sums.squares")
    graph = Graph(project.root, blueprint=project.root / ROOT)
    last = graph.lean.next(as_of=as_of).steps[-1]
    assert (last.id, last.doubt[:6]) == ("lem:squares", "fallen")


@pytest.mark.parametrize("words", [["lean", "blockers"], ["show"]])
def test_the_start_of_a_label_gets_the_labels(project, words):
    edit(project.root / CONTENT, "{lem:odds}", "{1-2-18-the-sum-of-the-first-odd-numbers}")
    edit(project.root / CONTENT, "{thm:cubes}", "{1-2-18-the-sum-of-the-first-cubes}")
    said = project.cli(*words, "1-2-18").err
    assert re.findall("'1-2-18-.*?-first-(.*?)'", said) == ["cubes", "odd-numbers"]
    assert "Did you mean 'cor:six'?" in project.cli(*words, "six").err


def test_blockers_survive_a_cycle(project):
    edit(
        project.root / CONTENT, r"squares}\leanok\uses{def:total}", r"squares}\uses{thm:faulhaber}"
    )
    found = project.graph.lean.blockers("cor:six")
    assert [row.id for row in found.blockers] == ["def:bernoulli", "lem:squares", "thm:faulhaber"]
    assert found.problems
    assert project.graph.lean.next().total == 2


@pytest.mark.parametrize(
    ("commits", "status"),
    [
        (["Claim-ID: lem:gauss=open", "Lean: Sums.gauss=machine-checked"], "machine-checked"),
        (["Lean: Sums.gauss=machine-checked", "Claim-ID: lem:gauss=open"], "open"),
        (["Lean: Sums.odds=open", "Lean: Sums.gauss=machine-checked"], "open"),
        (
            ["Lean: Sums.gauss=open", "Lean: Sums.odds=open", "Lean: lem:gauss=axiomatised"],
            "axiomatised",
        ),
    ],
)
def test_reads_and_reconcile_agree_on_what_commits_assert(project, notes, commits, status):
    edit(project.root / CONTENT, "Sums.gauss", "Sums.gauss, Sums.odds")
    for commit in commits:
        project.save("formalize: a step\n\n" + commit.replace("=", "\nStatus: math."))
    nodes = project.cli("lean", "reconcile", "--json").json["nodes"]
    asserted = {node["id"]: node["asserted"] for node in nodes if "asserted" in node}
    assert asserted == {id: notes.graph.show(id).status for id in asserted}
    assert asserted["lem:gauss"] == f"math.{status}"


@pytest.mark.parametrize(
    "words", [["status"], ["audit", "--axioms", RECORDED]], ids=["status", "audit"]
)
def test_every_command_finds_the_same_blueprint(project, notes, words, tmp_path):
    other = project.write(
        "other.tex", r"\begin{lemma}\label{a}\lean{Sums.gauss}\uses{typo}\end{lemma}"
    )
    assert "typo" not in notes.cli("lean", *words).out
    assert "typo" in notes.cli("lean", *words, "--blueprint", other).out
    assert "typo" in notes.cli("--blueprint", other, "lean", *words).out
    notes.config("blueprint: ../other.tex\n")
    assert "typo" in notes.cli("lean", *words).out
    assert f"no {ROOT} in" in cli("-C", tmp_path, "lean", *words).err


def test_no_blueprint_and_an_empty_one_are_errors(lab, project):
    with pytest.raises(NotFound, match=f"no {ROOT}"):
        lab.graph.lean.status()
    project.write(ROOT, r"\input{nowhere}")
    for words in (["frontier"], ["lean", "status"]):
        ran = project.cli(*words)
        assert ran.code == 1
        assert "has no statement with a label" in ran.err
