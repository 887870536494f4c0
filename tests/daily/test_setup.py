"""init, the hook and the skill."""

import os
import re
from pathlib import Path

import pytest
import yaml

from knoten import Graph, InvalidInput, StorageError
from tests.lab import POST_MORTEM, REPOSITORY, Lab, cli, files, git, run


@pytest.fixture
def outer(tmp_path):
    folder = tmp_path / "code"
    (folder / "src").mkdir(parents=True)
    (folder / "src/train.py").touch()
    (folder / ".gitignore").write_text("*.pyc\n")
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    return folder


@pytest.fixture
def guarded(lab):
    lab.node("a")
    lab.save()
    lab.graph.hook()
    return lab


def started(parent, **options):
    return Lab(Path(Graph.init("notes", parent=parent, **options).path))


def rejected(folder, *arguments, **environment):
    ran = run("git", "commit", "-m", "Try", *arguments, cwd=folder, **environment)
    assert (ran.code != 0) == ("commit REJECTED" in ran.err), ran
    return ran.code != 0


@pytest.mark.parametrize("strict", [False, True])
def test_a_new_graph_is_valid_committed_and_guarded(tmp_path, strict):
    lab = started(tmp_path, question="Why: #1?", strict=strict)
    assert (lab.broken(), lab.warned(), lab.git("status", "--short")) == (
        [],
        [("question-notes", "unfinished")],
        "",
    )
    assert lab.graph.show("question-notes").title == "Why: #1?"
    assert lab.graph.hook(check=True).active
    with pytest.raises(InvalidInput, match="already exists"):
        started(tmp_path)


def test_the_default_rules_are_few_and_the_gate_rule_is_one_edit_away(tmp_path):
    lab = started(tmp_path, git=False)
    lab.graph.commit("a", type="hypothesis", status="alive", results={"n": 1})
    with lab.refused("crowding_decay"):
        lab.graph.update("a", status="dead", sections=POST_MORTEM)
    head, mark, tail = (lab.root / "graph.yaml").read_text().partition("  # - id: live")
    lab.config(head + re.sub(r"(?m)^  # ", "  ", mark + tail))
    assert lab.broken() == [("a", "live-claims-must-cite-their-gates")]
    assert not (lab.root / ".git").exists()


def test_a_strict_graph_walks_from_question_to_finding(tmp_path):
    lab = started(tmp_path, strict=True, git=False)
    graph, derived = lab.graph, "prov:wasDerivedFrom"
    idea = graph.idea("Sort first").node
    claim = {"The claim": "x", "What this does not test": "y"}
    graph.commit("hyp", type="hypothesis", status="open", links={derived: idea}, sections=claim)
    plan = {"Setup": "x", "How to reproduce": "y"}
    graph.commit("exp", type="experiment", status="open", links={"kn:tests": "hyp"}, sections=plan)
    with lab.refused("carries its numbers"):
        graph.update("exp", status="alive")
    graph.update("exp", status="alive", results={"gain": 2}, sections={"Result": "Twice."})
    with lab.refused("survived a gate"):
        graph.update("hyp", status="alive")
    links = {derived: "exp", "kn:survivedGate": "gate-example"}
    graph.commit("found", type="finding", status="alive", links=links)
    graph.idea("Sort twice", source="found")
    assert (lab.broken(), lab.warned()) == ([], [("question-notes", "unfinished")])


def test_a_nested_graph_survives_a_loop_and_is_found_from_every_worktree(outer, tmp_path):
    lab = started(outer / "src")
    lab.graph.idea("Uncommitted")
    before = files(lab.root)
    assert git(outer, "status", "--short") == ""
    git(outer, "reset", "-q", "--hard")
    git(outer, "clean", "-qfdx")
    assert files(lab.root) == before
    git(outer, "worktree", "add", "-q", tmp_path / "linked")
    assert {Graph(place).root for place in (outer, outer / "src", tmp_path / "linked/src")} == {
        lab.root
    }


def test_the_outer_repository_s_hook_environment_does_not_leak_in(outer):
    lab = started(outer)
    lab.node("bad", "prov:used=gone")
    lab.git("add", "nodes")
    leaked = {"GIT_DIR": str(outer / ".git"), "GIT_INDEX_FILE": str(outer / ".git/index")}
    assert "dangling-edge" in run("knoten", "validate", "--staged", cwd=outer, **leaked).out


def test_nothing_installs_knoten_by_bare_name(tmp_path):
    workflow = (started(tmp_path, git=False).root / ".github/workflows/knoten.yml").read_text()
    install = yaml.safe_load(workflow)["jobs"]["validate"]["steps"][2]
    assert re.findall(r"pip install (.*)", install["run"]) == [
        '"knoten-graph[govern] @ $KNOTEN_SOURCE"'
    ]
    assert "repository variable" in run("sh", "-c", install["run"], cwd=tmp_path).err


@pytest.mark.parametrize("arguments", [["-a"], ["nodes/a.md"]])
def test_the_hook_judges_what_each_form_of_commit_records(guarded, arguments):
    guarded.node("gate")
    guarded.node("a", "prov:used=gate")
    assert rejected(guarded.root, *arguments)
    guarded.git("add", "nodes/gate.md")
    assert rejected(guarded.root, *arguments) == (arguments != ["-a"])


def test_the_hook_guards_every_worktree(lab, tmp_path):
    lab.node("a")
    lab.save()
    lab.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Lab(tmp_path / "linked")
    linked.graph.hook()
    for side in (linked, lab):
        side.node("a", "prov:used=gone")
        assert rejected(side.root, "-a")


def test_the_hook_works_from_an_environment_that_is_not_active(guarded):
    guarded.node("a", "prov:used=gone")
    assert rejected(guarded.root, "-a", PATH=os.defpath)


def test_two_graphs_in_one_repository_are_both_guarded(outer):
    labs = [Lab(outer / name, "") for name in ("one", "it's two")]
    for lab in labs:
        lab.node("a")
        lab.graph.hook()
    git(outer, "add", ".")
    assert not rejected(outer)
    for lab in labs:
        lab.node("a", type=None)
        assert rejected(outer, "-a")
        git(outer, "checkout", "-q", ".")


def test_the_health_check_sees_a_worktree_s_own_hooks_path(guarded):
    assert guarded.cli("hook", "--check").code == 0
    guarded.git("config", "extensions.worktreeConfig", "true")
    guarded.git("config", "--worktree", "core.hooksPath", "missing")
    ran = guarded.cli("hook", "--check")
    assert (ran.code, "not active here" in ran.out) == (1, True)


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_tracked_or_global_hooks_are_left_alone_even_by_force(lab, tmp_path, scope):
    folder = lab.root / ".githooks" if scope == "--local" else tmp_path / "hooks"
    hook = lab.write(folder / "pre-commit", "#!/bin/sh\n")
    lab.save()
    lab.git("config", scope, "core.hooksPath", folder)
    ran = lab.cli("hook", "--force")
    assert (ran.code, hook.read_text()) == (1, "#!/bin/sh\n")
    assert "knoten -C . validate --staged || exit 1" in ran.err
    assert "run `knoten hook` again, for the commit-msg hook" in ran.err
    lab.write(hook, "#!/bin/sh\nknoten -C . validate --staged || exit 1\n").chmod(0o755)
    assert 'knoten -C . validate --commit-msg "$1" || exit 1' in lab.cli("hook").err


def test_only_force_replaces_a_stranger_s_hook_and_never_the_framework_s(lab):
    lab.save()
    lab.write(".git/hooks/pre-commit", "# File generated by pre-commit: https://pre-commit.com\n")
    with pytest.raises(StorageError, match="framework"):
        lab.graph.hook(force=True)
    lab.write(".git/hooks/pre-commit", "#!/bin/sh\nmake lint\n")
    with pytest.raises(StorageError, match="another hook"):
        lab.graph.hook()
    assert lab.graph.hook(force=True).active
    lab.write(".git/hooks/pre-commit", "#!/bin/sh\n# knoten pre-commit gate\nknoten validate\n")
    assert lab.graph.hook().active


def test_the_published_pre_commit_hook_reads_the_index(lab):
    hook = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())[0]
    assert (hook["always_run"], hook["pass_filenames"]) == (True, False)
    lab.save()
    lab.node("a", type=None)
    assert lab.run(*hook["entry"].split()).code == 0
    lab.git("add", ".")
    assert lab.run(*hook["entry"].split()).code == 1


def test_the_skill_prints_and_installs(outer):
    text = (REPOSITORY / "skills/knoten/SKILL.md").read_text()
    about = yaml.safe_load(text.split("---\n")[1])
    assert (cli("skill").out, about["name"]) == (text, "knoten")
    assert len(about["description"]) <= 1024
    (outer / "AGENTS.md").write_text("Ours.\n")
    cli("skill", "--install")
    for _ in range(2):
        cli("-C", outer / "src", "skill", "--install", "--project")
    for base in (Path.home(), outer):
        for folder in (".agents", ".claude"):
            assert (base / folder / "skills/knoten/SKILL.md").read_text() == text
    agents = (outer / "AGENTS.md").read_text()
    assert (agents.startswith("Ours.\n"), agents.count("<!-- knoten -->")) == (True, 1)
