"""Hooks and history under git as people have it set up."""

import sys

import pytest
import yaml

from knoten import NotFound
from knoten.features.team.merge_bodies import join_bodies
from tests.lab import REPOSITORY, Lab, git

WHY = "Tidy\n\nAmends-Record: a mix-up"


@pytest.mark.parametrize("folder", ["", "notes"])
def test_the_hooks_let_a_branch_without_the_graph_commit(tmp_path, folder):
    lab = Lab(tmp_path / "top" / folder, "")
    lab.node("a")
    top = tmp_path / "top"
    git(top, "init", "-q")
    git(top, "add", ".")
    git(top, "commit", "-qm", "Start")
    lab.graph.hook()
    lab.write("left-over.txt", "")
    git(top, "switch", "-q", "--orphan", "pages")
    for _ in range(2):
        git(top, "commit", "--allow-empty", "-m", "Publish")
    git(top, "switch", "-q", "main")
    lab.git("rm", "-q", "graph.yaml")
    assert lab.run("git", "commit", "-m", "Drop the rules").code == 1


def test_validate_staged_still_fails_where_no_branch_has_a_graph(lab):
    (lab.root / "graph.yaml").unlink()
    lab.save()
    assert "no graph.yaml" in lab.cli("validate", "--staged").err


def commit_by_editor(lab, setting, subject):
    """A verbose commit, in which the editor adds a subject to git's own comments."""
    editor = lab.write(".git/editor", f'#!/bin/sh\nsed -i.bak "1s/^/{subject}/" "$1"\n')
    editor.chmod(0o755)
    command = ["git", "-c", f"core.commentChar={setting}", "commit", "-av", "-e"]
    if setting == "auto":  # this makes git choose another character than the usual
        command += ["-m", " ", "-m", "#12 is related"]
    return lab.run(*command, GIT_EDITOR=str(editor))


@pytest.mark.parametrize("setting", [";", "$", "auto"])
def test_the_diff_below_the_scissors_gives_no_reason(lab, setting):
    lab.node("a", results="{n: 40}")
    lab.write("HOWTO", "Amends-Record: is the trailer to use\nold\n")
    lab.save()
    lab.graph.hook()
    lab.node("a", results="{n: 41}")
    lab.write("HOWTO", "Amends-Record: is the trailer to use\nnew\n")
    assert "rewritten-result" in commit_by_editor(lab, setting, "Tidy").err


def test_the_linter_skips_the_repository_s_own_comments(lab):
    lab.save()
    lab.git("config", "core.commentChar", ";")
    assert lab.cli("lint", "-m", "; a comment\nfix: mend it\n").code == 0
    assert lab.cli("lint", "-m", "# no comment\nfix: mend it\n").code == 1


def test_the_published_hooks_check_the_whole_graph_when_no_commit_is_made(lab):
    hooks = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
    assert [hook["stages"] for hook in hooks[:2]] == [["pre-commit"], ["commit-msg"]]
    lab.node("a", type=None)
    lab.save()
    message = lab.write(".git/message", "Tidy")
    for command in (hooks[0]["entry"].split(), [*hooks[1]["entry"].split(), message]):
        assert "missing-type" in lab.run(*command, PRE_COMMIT="1").out
        assert lab.run(*command, PRE_COMMIT="1", GIT_INDEX_FILE=".git/index").code == 0


@pytest.fixture
def shallow(lab, tmp_path):
    lab.node("a", results="{n: 40}")
    lab.save_on(1)
    lab.node("a", results="{n: 41}")
    lab.save_on(2)
    lab.node("b")
    lab.save_on(3, WHY)
    git(tmp_path, "clone", "-q", "--depth=1", lab.root.as_uri(), "cut")
    return Lab(tmp_path / "cut")


def test_a_shallow_clone_s_first_commit_is_not_told_as_filing_everything(shallow):
    for node in (None, "a"):
        told = shallow.graph.log(node)
        assert (told.events, told.shallow) == ([], True)
    assert "--unshallow" in shallow.cli("log").out
    with pytest.raises(NotFound, match="shallow"):
        shallow.graph.validate(against="2026-01-01")
    shallow.git("fetch", "-q", "--unshallow")
    assert not shallow.graph.log().shallow


def test_a_shallow_clone_s_first_commit_excuses_only_its_own_change(lab, shallow):
    first, second = lab.git("rev-parse", "HEAD~2", "HEAD~1").split()
    shallow.git("fetch", "-q", "--depth=1", "origin", first)
    found = shallow.graph.validate(against=first)
    assert ([each.rule for each in found.violations], "--unshallow" in found.hint) == (
        ["rewritten-result"],
        True,
    )
    shallow.git("fetch", "-q", "--depth=1", "origin", second)
    assert [event.node for event in shallow.graph.log(limit=1).events] == ["b", "b"]


def test_log_in_a_selection_shows_what_was_deleted_there(lab):
    lab.config("datasets: {all: [self]}\n")
    for name in ("north/stays", "north/gone", "north/going", "south/lost", "top"):
        lab.node(name, status="open")
    lab.save()
    lab.git("rm", "-q", "nodes/north/gone.md", "nodes/south/lost.md")
    lab.save()
    lab.git("rm", "-q", "nodes/north/going.md")

    def deleted(*arguments, **scope):
        return [e.node for e in lab.graph.log(*arguments, **scope).events if e.event == "deleted"]

    for everything in ("self", "all"):
        assert lab.graph.log(within=everything).events == lab.graph.log().events
    assert (deleted(within="north"), deleted(within="root")) == (["gone", "going"], [])
    assert deleted("gone", within="north") == ["gone"]


def work_of(job):
    """How many calls it makes and lines it runs."""
    count = 0

    def tally(*_):
        nonlocal count
        count += 1
        return tally

    earlier = sys.gettrace()
    sys.settrace(tally)
    try:
        job()
    finally:
        sys.settrace(earlier)
    return count


def diary(days):
    return "# Diary\n" + "".join(f"\n## Day {day}\nTried a thing.\n" for day in days)


@pytest.mark.parametrize(
    "content",
    [
        lambda size: {"body": diary(range(size))},
        lambda size: {
            "knoten": str({"amended": [{"section": f"s{n}", "was": "x"} for n in range(size)]})
        },
    ],
    ids=["sections", "amendments"],
)
def test_the_work_of_log_and_sync_grows_in_step_with_a_node(tmp_path, content):
    work = []
    for size in (1, 150, 600):  # the first round loads the code
        lab = Lab(tmp_path / f"of{size}", "")
        lab.node("d", **content(size))
        lab.save()
        lab.node("d", **content(size), results="{n: 1}")
        work.append(work_of(lambda lab=lab: (lab.graph.sync(), lab.graph.log("d"))))
    assert work[2] < 5 * work[1]


def test_sections_that_both_sides_added_are_joined_in_order():
    joined, _ = join_bodies(diary("ad"), diary("abdf"), diary("0acde"), None)
    assert joined.split() == diary("0abcdfe").split()


def test_the_manual_s_recipe_keeps_the_graph_out_of_a_second_clone_of_the_code(lab, tmp_path):
    lab.node("a")
    lab.save()
    recipe = (REPOSITORY / "docs/git.md").read_text().split("```sh\n")[1].partition("```")[0]
    git(tmp_path, "init", "-q", "code")
    code = Lab(tmp_path / "code")
    assert code.run("bash", "-ec", recipe.replace("GRAPH_URL", str(lab.root))).code == 0
    code.git("add", "-A")
    assert (code.git("status", "-s"), code.cli("show", "a").code) == ("", 0)
