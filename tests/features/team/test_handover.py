"""From a clone of only the code to its graph: `pointer`, `clone`, and the errors that lead there."""

import re
import shutil
import tomllib

import pytest

from knoten import Graph, InvalidInput
from tests.lab import DATA, cli, files, git, needs_data, run


@pytest.fixture
def code(tmp_path):
    """The owner's code, with a graph in `memory` that has no remote yet."""
    code = tmp_path / "owner/code"
    git(tmp_path, "init", "-q", code)
    (code / "src").mkdir()
    (code / "src/train.py").write_text("pass\n")
    save(code)
    Graph.init("memory", parent=code)
    Graph(code).commit("hyp-warmup", type="hypothesis", status="open", title="Warm-up helps")
    git(tmp_path, "init", "-q", "--bare", "hub.git")
    return code


@pytest.fixture
def newcomer(code, tmp_path):
    share(code)
    return handed_over(code)


def save(code):
    git(code, "add", "-A")
    git(code, "commit", "-q", "--allow-empty", "-m", "Save")


def share(code, address="../../../hub.git"):
    git(code / "memory", "remote", "add", "origin", address)
    return Graph(code).sync()


def handed_over(code, folder="memory"):
    Graph(code / folder).pointer()
    save(code)
    git(code.parents[1], "clone", "-q", code, "new comer")
    return code.parents[1] / "new comer"


def follow(ran, lead, cwd):
    """Paste into a shell the command that was printed after `lead`."""
    command = re.search(rf"{lead}: (.*)", ran.out + ran.err)[1]
    done = run("sh", "-c", command, cwd=cwd)
    assert done.code == 0, done.err
    return done


def written(code):
    return tomllib.loads((code / "knoten.toml").read_text())


def test_a_newcomer_reaches_the_frontier_by_doing_what_is_printed(code, tmp_path):
    git(code / "memory", "remote", "add", "origin", tmp_path / "hub.git")
    pointed = follow(run("knoten", "sync", cwd=code), "To tell them", code)
    follow(pointed, "Next", code)
    git(tmp_path, "clone", "-q", code, "new")
    here = tmp_path / "new/src"

    lost = run("knoten", "frontier", cwd=here)
    assert (lost.code, "init" in lost.err, (here.parent / "memory").exists()) == (1, False, False)
    fetched = follow(lost, "set up its hooks", here)
    assert "Warm-up helps" in follow(fetched, "Next", here).out
    assert run("knoten", "hook", "--check", cwd=here).code == 0
    assert "merge-file" in git(here.parent / "memory", "config", "merge.knoten.driver")
    assert git(here, "status", "--porcelain") == ""


def test_the_printed_commands_work_from_outside_the_project(newcomer, tmp_path):
    lost = run("knoten", "-C", newcomer, "frontier", cwd=tmp_path)
    assert "Warm-up" in follow(follow(lost, "hooks", tmp_path), "Next", tmp_path).out


def test_init_and_sync_mention_the_pointer_once_and_write_none(code):
    assert "pointer" not in str(Graph(code).sync().notes)
    assert "pointer" in share(code).notes[0]
    assert Graph(code).sync().notes == []
    assert git(code, "status", "--porcelain") == ""
    assert cli("-C", code, "init", "second").out.count(" pointer\n") == 1
    assert "pointer\n" not in cli("-C", code.parent, "init", "alone").out


def test_worktrees_share_the_graph_that_one_of_them_fetched(newcomer, tmp_path):
    git(newcomer, "worktree", "add", "-q", tmp_path / "linked")
    git(newcomer, "worktree", "add", "-q", tmp_path / "before-the-pointer", "HEAD~")
    Graph.clone(project=tmp_path / "linked/src")
    for place in (newcomer, tmp_path / "linked", tmp_path / "before-the-pointer"):
        assert Graph(place).root == newcomer / "memory"
        assert git(place, "status", "--porcelain") == ""


def test_the_worktree_of_a_bare_repository_gets_the_graph_itself(newcomer, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", newcomer, "bare.git")
    for name in ("one", "two"):
        git(tmp_path / "bare.git", "worktree", "add", "-q", tmp_path / name)
    Graph.clone(project=tmp_path / "one")
    assert Graph(tmp_path / "two").root == tmp_path / "one/memory"


def test_the_pointer_is_written_in_the_worktree_in_use(code, tmp_path):
    git(code, "worktree", "add", "-q", tmp_path / "linked")
    Graph(tmp_path / "linked").pointer()
    assert written(tmp_path / "linked") == {"folder": "memory"}
    assert not Graph(tmp_path / "linked").pointer().changed


def test_code_that_came_without_git(newcomer):
    shutil.rmtree(newcomer / ".git")
    assert " clone" in cli("-C", newcomer / "src", "frontier").err
    assert Graph.clone(project=newcomer / "src").hooks
    assert Graph(newcomer / "src").root == newcomer / "memory"


def test_a_graph_on_another_branch(code):
    git(code / "memory", "switch", "-qc", "lab/notes")
    share(code)
    newcomer = handed_over(code)
    text = (newcomer / "knoten.toml").read_text()
    (newcomer / "knoten.toml").write_text(text.replace("branch =", "#"))
    assert "There is one on lab/notes" in cli("-C", newcomer, "clone").err
    (newcomer / "knoten.toml").write_text(text)
    Graph.clone(project=newcomer)
    assert Graph(newcomer).sync().remote == "origin/lab/notes"


def test_a_relative_remote_starts_at_the_code_s_origin(newcomer, tmp_path):
    assert written(newcomer)["remote"] == str(tmp_path / "hub.git")
    (newcomer / "knoten.toml").write_text('folder = "a/b [c]"\nremote = "../../hub.git"')
    save(newcomer)
    assert Graph.clone(project=newcomer).remote == str(tmp_path / "hub.git")
    assert Graph(newcomer).root == newcomer / "a/b [c]"
    assert git(newcomer, "status", "--porcelain") == ""


def test_a_submodule_is_fetched_onto_its_branch(code, tmp_path):
    share(code)
    git(code, "submodule", "add", "-f", tmp_path / "hub.git", "memory")
    newcomer = handed_over(code)
    Graph.clone(project=newcomer)
    assert git(newcomer, "status", "--porcelain") == ""
    assert not git(newcomer, "submodule", "status").startswith("-")
    assert "memory" not in (newcomer / ".git/info/exclude").read_text()
    assert Graph(newcomer).sync().remote == "origin/main"


def test_a_tracked_graph_is_simply_found_in_each_worktree(code, tmp_path):
    Graph.init("plain", parent=code, git=False)
    assert Graph(code / "plain").pointer().uncommitted == ["knoten.toml", "plain"]
    newcomer = handed_over(code, "plain")
    done = Graph.clone(project=newcomer)
    assert (done.remote, done.hooks) == (None, True)
    git(newcomer, "worktree", "add", "-q", tmp_path / "linked")
    assert Graph(tmp_path / "linked/src").root == tmp_path / "linked/plain"
    shutil.rmtree(newcomer / "plain")
    follow(cli("-C", newcomer, "clone"), "deleted", tmp_path)
    Graph.init("scratch", parent=newcomer)
    assert Graph(newcomer).root == newcomer / "plain"


def test_a_graph_that_was_cloned_by_hand_is_found_and_only_set_up(newcomer, tmp_path):
    git(newcomer, "clone", "-q", tmp_path / "hub.git", "memory")
    assert Graph(newcomer / "src").root == newcomer / "memory"
    for place in (newcomer, newcomer / "memory"):
        assert "nothing was fetched" in cli("-C", place, "clone").out
    assert (newcomer / ".git/info/exclude").read_text().count("/memory/") == 1


def test_a_folder_in_the_way_is_left_alone_and_an_empty_one_is_used(newcomer):
    (newcomer / "memory").mkdir()
    (newcomer / "memory/mine").write_text("x")
    assert "is in the way" in cli("-C", newcomer, "clone").err
    (newcomer / "memory/mine").unlink()
    assert Graph.clone(project=newcomer).hooks


def test_a_deleted_graph_is_fetched_again(newcomer):
    Graph.clone(project=newcomer)
    shutil.rmtree(newcomer / "memory")
    follow(cli("-C", newcomer, "frontier"), "hooks", newcomer)
    assert cli("-C", newcomer, "frontier").code == 0


def test_a_pointer_with_no_remote_yet(code):
    assert "no remote yet" in Graph(code).pointer().notes[0]
    newcomer = handed_over(code)
    for command in ("frontier", "clone"):
        assert "clone URL" in cli("-C", newcomer, command).err
    assert "pointer" in share(code).notes[0]
    assert cli("-C", newcomer, "clone", "../hub.git").code == 0


def test_init_warns_of_the_graph_that_was_not_fetched(newcomer):
    assert "has a graph already" in cli("-C", newcomer, "init", "memory").out


def test_a_failed_fetch_shows_git_s_words_and_leaves_nothing(newcomer, tmp_path):
    shutil.rmtree(tmp_path / "hub.git")

    def state():
        settings = [(newcomer / ".git" / name).read_text() for name in ("config", "info/exclude")]
        return sorted(newcomer.iterdir()), settings

    before = state()
    failed = cli("-C", newcomer, "clone")
    assert (failed.code, "git clone failed: fatal:" in failed.err, state()) == (1, True, before)


def test_no_hook_of_the_fetched_graph_runs(code, tmp_path):
    hook = code / "memory/.githooks/post-checkout"
    hook.parent.mkdir()
    hook.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    hook.chmod(0o755)
    save(code / "memory")
    share(code)
    newcomer = handed_over(code)
    git(tmp_path, "config", "--global", "core.hooksPath", ".githooks")
    done = Graph.clone(project=newcomer)
    assert (done.hooks, (tmp_path / "ran").exists()) == (False, False)
    assert "No hook was installed" in done.notes[0]


def test_the_pointer_holds_no_credentials(code):
    git(code / "memory", "remote", "add", "origin", "https://ada:s3cret@git.invalid/m?t=s3cret")
    said = cli("-C", code, "pointer").out
    assert written(code)["remote"] == "https://git.invalid/m"
    assert ("left out" in said, "s3cret" in said) == (True, False)


def test_a_remote_that_came_with_the_code_is_refused(newcomer):
    git(newcomer, "init", "-q", "--bare", "inside.git")
    (newcomer / "knoten.toml").write_text(f'folder = "m"\nremote = "{newcomer}/inside.git"')
    with pytest.raises(InvalidInput, match="inside the project"):
        Graph.clone(project=newcomer)


def test_a_pointer_is_not_written_through_a_link(code, tmp_path):
    (tmp_path / "other").write_text("mine")
    (code / "knoten.toml").symlink_to(tmp_path / "other")
    Graph(code).pointer()
    assert ((tmp_path / "other").read_text(), written(code)) == ("mine", {"folder": "memory"})


def test_a_graph_outside_any_project_has_no_place_for_a_pointer(lab):
    assert "not inside a code repository" in lab.cli("pointer").err
    assert "no knoten.toml" in lab.cli("clone").err


@needs_data
def test_someone_else_s_graph_arrives_whole(code, rl_reward):
    rl_reward.save()
    shutil.rmtree(code / "memory")
    shutil.copytree(rl_reward.root, code / "memory")
    share(code)
    newcomer = handed_over(code)
    Graph.clone(project=newcomer)
    assert files(newcomer / "memory/nodes") == files(DATA / "graphs/rl-reward/nodes")
