"""Asking Lean, or a program. `make lean` does so with a real Lean."""

import json
import os

import pytest

from knoten.features.requests.verb_registry import all_verbs
from tests.features.lean.sums import RECORDED, edit, program
from tests.lab import cli


def calls(folder):
    return [json.loads(line) for line in (folder / "lake.log").read_text().splitlines()]


def test_lean_is_asked_once_the_build_is_found_fresh(sums):
    ran = cli("lean", "audit", "-p", ".")
    assert (ran.code, "Sums.cube_step (private, in Sums.Cubes)" in ran.out) == (1, True)
    (check, _), (query, request) = calls(sums)
    assert (check, query[:3]) == (["build", "--no-build", "+Sums"], ["env", "lean", "--run"])
    assert "Sums.cubes" in json.loads(request)["names"]


@pytest.mark.parametrize(
    ("command", "code"), [("audit -p", 1), ("depcheck -p", 2), ("lean-graph", 2)]
)
@pytest.mark.parametrize(
    ("call", "its_code", "message"),
    [
        ("build", "3", "the build is stale"),
        ("build", "1", "it went wrong"),
        ("env", "1", "it went wrong"),
    ],
)
def test_a_stale_build_or_a_failure_gives_no_answer(sums, command, code, call, its_code, message):
    (sums / f"{call}.code").write_text(its_code)
    ran = cli("lean", *command.split(), ".")
    assert (ran.code, ran.out, message in ran.err) == (code, "", True)


def test_what_is_missing_is_named(sums, monkeypatch):
    assert "no folder nowhere" in cli("lean", "lean-graph", "nowhere").err
    assert "no lakefile" in cli("lean", "lean-graph", "Sums").err
    monkeypatch.setenv("CKC_LAKE", "no-such-lake")
    assert "cannot find no-such-lake" in cli("lean", "lean-graph").err


def test_a_name_reaches_lean_only_as_data(sums):
    name = 'x"; #eval $(touch ran)'
    edit(sums / "blueprint/src/content.tex", "Sums.gauss", name)
    assert f"does not know {name}" in cli("lean", "audit", "-p", ".").out
    words, request = calls(sums)[1]
    assert (name in json.loads(request)["names"], "touch" in " ".join(words)) == (True, False)


def test_only_the_default_libraries_of_a_lakefile_in_lean_are_loaded(sums):
    (sums / "lakefile.lean").write_text(
        "@[default_target]\nlean_lib «Sums» where\nlean_lib Tests\n"
    )
    (sums / "Tests.lean").touch()
    cli("lean", "lean-graph")
    request = json.loads(calls(sums)[1][1])
    assert (request["imports"], set(request["libraries"])) == (["Sums"], {"Sums", "Tests"})


def test_nothing_is_run_without_a_flag_or_with_saved_output(sums, monkeypatch):
    monkeypatch.setenv("CKC_AXIOM_REPORT", os.environ["CKC_LAKE"])
    assert "no kernel data" in cli("lean", "blueprint").err
    assert "thm:cubes" in cli("lean", "audit", "-p", ".", "--axioms", RECORDED).out
    assert not (sums / "lake.log").exists()
    assert [name for name in all_verbs() if "depcheck" in name or "axiom" in name] == []


@pytest.mark.parametrize("named_by", ["flag", "variable", "path"])
def test_a_reporter_gets_the_names_and_no_flag_among_them(sums, monkeypatch, named_by):
    source = (
        "import sys\nassert '--tex' not in sys.argv\nfor name in sys.argv[2:]: print(name, 'clean')"
    )
    reporter = program(sums / "axiom-report", source)
    edit(sums / "blueprint/src/content.tex", "Sums.gauss", "--tex")
    flags = ["--axiom-report", "./axiom-report"] if named_by == "flag" else []
    if named_by == "variable":
        monkeypatch.setenv("CKC_AXIOM_REPORT", str(reporter))
    if named_by == "path":
        monkeypatch.setenv("PATH", str(sums), prepend=os.pathsep)
        (sums / "lakefile.toml").unlink()
    found = cli("lean", "audit", "-p", ".", "--json", *flags).json
    assert (found["checked"], [gap["id"] for gap in found["gaps"]]) == (5, ["lem:gauss"])
