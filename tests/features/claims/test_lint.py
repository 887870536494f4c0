import pytest

from knoten import Graph
from tests.lab import cli, git, run

GOOD = "proof(a): a\n\nStatus: math.proved-informal"
CHECKED = "formalize(a): a\n\nLean: T.a\nStatus: math.machine-checked"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    git(tmp_path, "init", "-q")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("message", "errors", "warnings"),
    [
        (GOOD, "", ""),
        (f"{GOOD}\nAssumes: b\nCloses #12\nSHA256: abc", "", ""),
        ("PROOF(a): a\n\nstatus: Math.Proved-Informal ", "", ""),
        (
            f"# a comment\n{GOOD}\n# ------------------------ >8 ------------------------\ndiff",
            "",
            "",
        ),
        (
            "result(a)!~: a\n\nMethod: prose that\nruns on.\n\nStatus: sci.measured\nASSUMES: iid",
            "",
            "",
        ),
        ('Revert "proof(a): a"', "", ""),
        ("Merge branch 'x'", "", ""),
        ("fixup! anything", "", ""),
        ("docs: words", "", ""),
        (f"{CHECKED}\nAxioms: propext, Quot.sound", "", ""),
        (
            "formalize(a): a\n\nFormal-Statement: rocq:A\nStatus: math.machine-checked\nAxioms: those of Coq",
            "",
            "",
        ),
        ("proved it", "header", ""),
        ("proof(a):a", "header", ""),
        ("", "header", ""),
        ("prof(a): a", "type", ""),
        ("proof(a): a\n\nStatus: done", "status", ""),
        (f"{GOOD}\nStatus: math.open", "two-statuses", ""),
        (f"{GOOD}\nAxiom: x\nBreaking-Change: a", "capitals capitals", ""),
        (f"{GOOD}\n\nCo-authored-by: X <x@example.org>", "lost-footer", ""),
        (f"{GOOD}\nCites: a long\ntitle", "lost-footer", ""),
        ("proof(a): a\n\nProse, and then\nStatus: math.conjectured", "lost-footer", "no-status"),
        ("axiomatize(a): a\n\nStatus: math.axiomatised", "marker", ""),
        (f"{CHECKED}\nAxioms: sorryAx", "contradiction", ""),
        (f"{CHECKED}\nAxioms: propext\nOPEN: a hole", "contradiction", "tilde"),
        (f"{GOOD}\nDepends-On:", "empty-relation", ""),
        (f"{GOOD}\nImpact: huge", "impact", ""),
        ("proof~(a): a\n\nStatus: math.proved-informal", "", "tilde"),
        ("proof~(a): a\n\nStatus: math.proved-informal\nOPEN: a hole", "", "contradiction"),
        ("proof(a): a\n\nStatus: math.open", "", "marker"),
        (CHECKED, "", "axioms"),
        (f"{CHECKED}\nAxioms: Lean.ofReduceBool", "", "axioms"),
        (f"{GOOD}\nDepend-On: b", "", "near-miss"),
        (f"{GOOD}\nDepends-On: the old lemma", "", "not-an-id"),
        ("replicate(a): failed\n\nRefutes: a", "", "bang"),
        ("proof: a", "", "no-status no-subject"),
    ],
)
def test_findings(message, errors, warnings):
    result = Graph.lint(message)
    assert [[each.rule for each in found] for found in (result.errors, result.warnings)] == [
        errors.split(),
        warnings.split(),
    ]
    assert cli("lint", "-m", message).code == bool(errors)
    assert cli("lint", "--strict", "-m", message).code == bool(
        errors or warnings or message.startswith(("Merge", "fixup"))
    )


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["message.txt"], 0),
        (["feat", "fix", "message.txt"], 1),
        (["proof", "message.txt", "--force-scope", "--scopes", "a,b", "--no-color", "--quiet"], 0),
        (["--scopes", "b", "message.txt"], 1),
        (["--force-scope", "-m", "docs: x"], 1),
        (["--profile", "science", "message.txt"], 1),
        (["--profile", "science", "--profile", "proof", "message.txt"], 0),
        (["gone.txt"], 1),
        ([], 2),
    ],
)
def test_the_flags_and_exit_codes_of_ckc_lint(tmp_path, arguments, code):
    (tmp_path / "message.txt").write_bytes(f"\ufeff{GOOD}\n".replace("\n", "\r\n").encode())
    ran = run("ckc-lint", *arguments, cwd=tmp_path)
    assert (ran.code, ran.out, bool(ran.err)) == (code, "", bool(code))


@pytest.mark.parametrize(
    "settings", ['profiles = ["science"]', '[ckc]\nprofiles = ["science", "unknown"]']
)
def test_profiles_come_from_the_flag_then_the_environment_then_the_file(
    folder, monkeypatch, settings
):
    def has_proof(*flags):
        return "formalize" in cli("-C", folder / "sub", "lint", "--print-types", *flags).out.split()

    (folder / "sub").mkdir()
    assert has_proof()
    (folder / ".ckc.toml").write_text(settings)
    assert not has_proof()
    monkeypatch.setenv("CKC_PROFILES", "both")
    assert has_proof()
    assert not has_proof("--profile", "science")


def test_a_vocabulary_file_replaces_keys_of_the_pack(tmp_path, monkeypatch):
    (tmp_path / "v.json").write_text('{"plain_types": ["wip"]}')
    monkeypatch.setenv("CKC_VOCAB", str(tmp_path / "v.json"))
    assert (Graph.lint("wip: x").valid, Graph.lint("docs: x").valid) == (True, False)
    (tmp_path / "v.json").write_text('{"types": []}')
    assert "not a vocabulary" in cli("lint", "-m", "wip: x").err


def test_ids_are_checked_against_the_history_and_a_range_names_each_commit(folder):
    for message in (
        GOOD,
        "result(lemma): m\n\nStatus: sci.measured",
        "oops",
        "proof(b): b\n\nStatus: math.conjectured\nDepends-On: a",
    ):
        git(folder, "commit", "-q", "--allow-empty", "-m", message)
    found = [each.message for each in Graph.lint(f"{GOOD}\nDepends-On: b, lemma, lema").warnings]
    assert [
        ("cycle" in found[0]),
        ("not in claims.toml" in found[1]),
        ("mean 'lemma'" in found[2]),
    ] == [True] * 3
    result = Graph.lint(range="HEAD~3..HEAD")
    assert (result.messages, [each.commit for each in result.errors]) == (
        3,
        [git(folder, "rev-parse", "HEAD~1")],
    )
    assert cli("lint", "--range=--output=x").code == 1
    assert not (folder / "x").exists()


def test_the_hook_stops_a_real_commit_in_a_repository_with_no_graph(folder):
    assert cli("hook", "--lint").code == 0
    assert "REJECTED" in run("git", "commit", "--allow-empty", "-m", "proved it", cwd=folder).err
    git(folder, "commit", "--allow-empty", "-m", GOOD)
    assert git(folder, "log", "--format=%s") == "proof(a): a"


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        (f"{GOOD}\nDepends on: b", "because 'Depends on: b' is no footer"),
        ("refute(a): a counterexample", "a still stands. Add `Refutes: a`"),
    ],
)
def test_a_finding_names_its_cause(message, advice):
    assert advice in cli("lint", "-m", message).err
