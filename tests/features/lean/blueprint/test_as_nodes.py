"""A blueprint's statements in every read, and the commands for its authors."""

import shutil

import pytest

from knoten import Graph, NotFound, Refused
from tests.lab import POST_MORTEM, REPOSITORY, Lab, cli, run

ROOT = "blueprint/src/web.tex"
EUCLID, GAPS = "blueprint/src/euclid.tex", "blueprint/src/gaps.tex"


@pytest.fixture
def project(tmp_path):
    project = Lab(shutil.copytree(REPOSITORY / "examples/primes", tmp_path / "primes"))
    project.save_on(1)
    return Lab(project.root)


@pytest.fixture
def notes(project):
    return Lab(project.root / "notes", f"blueprint: ../{ROOT}\ncommits: ..\n")


def edit(project, path, old, new):
    text = (project.root / path).read_text()
    assert old in text
    project.write(path, text.replace(old, new))


def prove_the_last_lemma(project):
    edit(project, EUCLID, "\\begin{proof}\n", "\\begin{proof}\\leanok\n")


def test_effective_names_the_lemma_that_holds_a_theorem_back(project):
    found = project.graph.effective("Primes.infinite")
    assert (found.id, found.status) == ("thm:euclid", "lean.proved")
    assert (found.effective_status, found.weakest_dep) == ("lean.stated", "lem:factor")
    prove_the_last_lemma(project)
    assert project.graph.effective("thm:euclid").effective_status == "lean.fully-proved"


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(
    "words",
    [
        ["frontier"],
        ["status"],
        ["affected", "def:prime"],
        ["query", "factor"],
        ["show", "thm:euclid"],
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
    assert "lem:factor" in (page.read_text() if page.exists() else ran.out)


def test_what_has_nodes_of_its_own_gets_none_unasked(project):
    project.save("conjecture(twins): there are many twin primes")
    assert [claim.id for claim in project.graph.status().claims] == ["twins"]
    assert project.cli("show", "def:gap").code == 1
    assert project.cli("show", "def:gap", "--blueprint", project.root / ROOT).code == 0
    assert project.cli("--blueprint", project.root / ROOT, "show", "twins").code == 0
    plain = Lab(project.root / "notes", "name: notes\n")
    assert plain.graph.validate().nodes == 0
    assert plain.graph.lean.status().theorems == 4
    assert Graph(plain.root, blueprint=project.root / ROOT).show("def:gap").title == "Gap"


def test_the_past_is_read_from_git(project, notes):
    project.save_on(2)
    prove_the_last_lemma(project)
    project.save_on(3)
    for graph in (project.graph, notes.graph):
        assert graph.show("lem:factor").status == "lean.fully-proved"
        assert graph.show("lem:factor", as_of="HEAD~").status == "lean.stated"
        assert graph.lean.status(as_of="2026-01-02").proved == 2


def test_a_graph_with_a_repository_of_its_own_looks_back_by_date(project, notes):
    notes.save_on(2)
    project.write(".gitignore", "notes\n")
    prove_the_last_lemma(project)
    project.save_on(3)
    assert notes.graph.show("lem:factor", as_of="HEAD").status == "lean.stated"


def test_a_warm_read_parses_nothing_and_sees_an_input_appear(project):
    edit(project, ROOT, r"\input{gaps}", r"\input{gaps}\input{later}")
    assert "later is missing" in project.cli("validate").out
    project.graph.frontier()
    script = "import knoten, sys; knoten.Graph().frontier(); print(*sys.modules)"
    loaded = run("python", "-c", script, cwd=project.root).out
    assert "blueprint.version" in loaded
    assert "blueprint.scanner" not in loaded
    project.write("blueprint/src/later.tex", r"\begin{lemma}\label{new}\end{lemma}")
    assert project.graph.show("new").status == "lean.unstated"


@pytest.mark.parametrize("target", ["lem:factor", "Primes.exists_factor", "a prime factor"])
def test_a_dead_approach_is_shown_with_its_lemma(project, notes, target):
    edit(project, EUCLID, r"\label{lem:factor}", r"\label{a prime factor}\label{lem:factor}")
    body = "# Induct\n" + "".join(f"\n## {key}\n{text}\n" for key, text in POST_MORTEM.items())
    notes.node("induct", f"kn:tests={target}", type="hypothesis", status="dead", body=body)
    notes.node("hope", f"kn:tests={target}", type="hypothesis", status="open")
    assert notes.broken() == []
    assert "induct: Induct\n    why it died  : No effect." in notes.cli("show", target).out
    assert notes.graph.lean.next().steps[0].dead_ends == ["induct"]
    assert notes.graph.lean.blockers("thm:euclid").blockers[0].dead_ends == ["induct"]


def test_a_statement_is_changed_only_in_its_tex(notes):
    with pytest.raises(Refused, match="a statement of the blueprint") as caught:
        notes.graph.update("lem:factor", status="dead")
    assert f"{EUCLID}:18" in caught.value.hint


def test_a_label_a_lean_name_and_a_claim_are_one_node(project, notes):
    project.save(
        "formalize(factor): by the least divisor\n\nStatus: math.machine-checked\n"
        "Claim-ID: factor\nLean: Primes.exists_factor\nDepends-On: def:prime, well-order"
    )
    node = notes.graph.show("factor")
    assert (node.id, node.status, len(node.commits)) == ("lem:factor", "math.machine-checked", 1)
    assert node.frontmatter["blueprint_status"] == "lean.stated"
    assert [link["to"] for link in node.links] == ["def:prime", "well-order"]
    validation = notes.graph.validate()
    assert validation.nodes == 8
    assert [each.message[:12] for each in validation.warnings] == ["'well-order'"]
    project.save("refute(factor)!: it fails for 1\n\nRefutes: Primes.exists_factor")
    assert notes.graph.show("lem:factor").why_it_died == "it fails for 1."
    assert notes.graph.effective("thm:euclid").in_question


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


def test_validate_names_problems(project, notes):
    edit(project, GAPS, r"\uses{def:gap}", r"\uses{def:gapp}")
    for lab in (project, notes):
        ran = lab.cli("validate")
        assert ran.code == 0
        assert rf"{GAPS}:7: \uses names def:gapp, which is no label" in ran.out


def test_status_counts_and_finds_a_forgotten_tick(project):
    found = project.graph.lean.status()
    assert (found.theorems, found.stated, found.proved, found.fully_proved) == (4, 2, 2, 1)
    assert [tick.id for tick in found.forgotten_ticks] == ["lem:divides"]


def test_next_ranks_by_what_waits(project):
    steps = project.graph.lean.next().steps
    assert [(row.step, row.id, row.waiting, row.at_once) for row in steps] == [
        ("prove", "lem:factor", 3, 1),
        ("state", "def:gap", 1, 1),
    ]
    assert project.graph.lean.next(limit=1).total == 2


def test_blockers_survive_a_cycle(project):
    edit(project, EUCLID, r"\leanok\uses{def:prime}" + "\n  Every", r"\uses{thm:gaps} Every")
    found = project.graph.lean.blockers("thm:euclid")
    assert [row.id for row in found.blockers] == ["def:gap", "lem:factor", "thm:gaps"]
    assert found.problems
    assert project.graph.lean.next().total == 1


def test_no_blueprint_and_an_empty_one_are_errors(lab, project):
    with pytest.raises(NotFound, match=f"no {ROOT}"):
        lab.graph.lean.status()
    project.write(ROOT, r"\input{nowhere}")
    for words in (["frontier"], ["lean", "status"]):
        ran = project.cli(*words)
        assert ran.code == 1
        assert "has no statement with a label" in ran.err
