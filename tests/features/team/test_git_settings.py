"""`sync` with git set up as people have it."""

import pytest

from knoten import Conflict, Graph, StorageError
from tests.features.governance.office import Office, key, note
from tests.lab import git, team_of


def branches(repository):
    """Each branch of a bare repository, with the nodes that it has."""
    names = git(repository, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()
    listed = {name: git(repository, "ls-tree", "--name-only", name, "nodes/") for name in names}
    return {name: paths.replace("nodes/", "").split() for name, paths in listed.items()}


@pytest.fixture
def draft(team, tmp_path):
    """A clone with a new node, on a branch `draft` that tracks `origin/main`."""
    ada = team("ada")
    git(tmp_path, "init", "-q", "--bare", "fork.git")
    ada.git("remote", "add", "fork", tmp_path / "fork.git")
    ada.git("switch", "-qc", "draft", "--track", "origin/main")
    ada.node("a")
    return ada


@pytest.mark.parametrize(
    ("settings", "hub", "fork"),
    [
        ({"push.default": "current"}, {"main": [], "draft": ["a.md"]}, {}),
        ({"push.default": "upstream"}, {"main": ["a.md"]}, {}),
        ({"remote.pushDefault": "fork"}, {"main": []}, {"draft": ["a.md"]}),
        ({"remote.pushDefault": "origin", "branch.draft.pushRemote": "fork"}, {"main": []}, {"draft": ["a.md"]}),
        ({"remote.origin.push": "HEAD:refs/heads/review"}, {"main": [], "review": ["a.md"]}, {}),
    ],
)  # fmt: skip
def test_it_pushes_where_git_push_would(draft, tmp_path, settings, hub, fork):
    for name, value in settings.items():
        draft.git("config", name, value)
    draft.graph.sync()
    assert (branches(tmp_path / "hub.git"), branches(tmp_path / "fork.git")) == (hub, fork)


@pytest.mark.parametrize("default", ["simple", "nothing", "matching"])
def test_it_refuses_where_git_push_would(draft, tmp_path, default):
    draft.git("config", "push.default", default)
    ran = draft.cli("sync")
    assert (ran.code, "would not push draft" in ran.err) == (1, True)
    assert (branches(tmp_path / "hub.git"), draft.git("status", "-s")) == ({"main": []}, "")
    draft.run("sh", "-c", ran.err.rpartition("own name: ")[2])
    draft.graph.sync()
    assert branches(tmp_path / "hub.git") == {"main": [], "draft": ["a.md"]}


def test_a_branch_that_is_pushed_elsewhere_still_gets_its_upstream(lab, draft, tmp_path):
    draft.git("config", "push.default", "current")
    draft.graph.sync()
    lab.node("b")
    lab.graph.sync()
    tip = draft.graph.sync().commit
    assert branches(tmp_path / "hub.git") == {"main": ["b.md"], "draft": ["a.md", "b.md"]}
    assert draft.graph.sync().commit == tip


def test_an_upstream_may_be_a_url(team, tmp_path):
    ada = team("ada")
    ada.git("config", "branch.main.remote", tmp_path / "hub.git")
    ada.git("remote", "set-url", "origin", tmp_path / "gone")
    ada.node("a")
    assert ada.graph.sync().commit == team.tip()


@pytest.mark.parametrize("obstacle", ["refs/heads/exp/lr", "refs/heads/exp.lock"])
def test_a_push_that_can_never_succeed_is_tried_once(team, tmp_path, obstacle):
    ada = team("ada")
    ada.write(tmp_path / "hub.git" / obstacle, f"{team.tip()}\n")
    ada.write(".git/hooks/pre-push", "#!/bin/sh\necho >> .git/tries\n").chmod(0o755)
    ada.git("switch", "-qc", "exp")
    ada.node("a")
    with pytest.raises(StorageError, match=obstacle):
        ada.graph.sync()
    assert (ada.root / ".git/tries").read_text() == "\n"


@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg", "pre-push"])
def test_the_user_s_hooks_can_use_patterns(team, hook):
    ada, tip = team("ada"), team.tip()
    script = "#!/bin/sh\n! git grep --cached -q PASSWORD -- '*.md'\n"
    ada.write(f".git/hooks/{hook}", script).chmod(0o755)
    ada.node("a", body="# PASSWORD\n")
    assert (ada.cli("sync").code, team.tip()) == (1, tip)


@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg", "pre-push"])
@pytest.mark.parametrize("stream", [1, 2])
def test_a_hook_that_refuses_is_heard(team, hook, stream):
    ada = team("ada")
    ada.write(f".git/hooks/{hook}", f"#!/bin/sh\necho Not today >&{stream}\nexit 1\n").chmod(0o755)
    ada.node("a")
    assert "Not today" in ada.cli("sync").err


def test_a_name_that_looks_like_a_pattern_commits_that_file_alone(lab, monkeypatch):
    lab.save()
    lab.write("nodes/a.txt.md.swp", "")
    lab.write("attachments/a/[x].txt", "")
    lab.write("attachments/a/.x.txt", "")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    lab.graph.sync()
    assert lab.git("show", "--name-only", "--format=") == "attachments/a/[x].txt"


@pytest.mark.parametrize(
    "content",
    [{"results": {"loss": 3}}, {"sections": {"Setup": "Another model."}}, {"tags": "mine"}],
)
def test_namesakes_with_one_title_are_a_conflict(team, content):
    ada, ben = team("ada"), team("ben")
    ada.graph.commit("exp", type="experiment", title="Baseline", results={"acc": 0.9})
    ben.graph.commit("exp", type="experiment", title="Baseline", **content)
    ada.graph.sync()
    with pytest.raises(Conflict) as caught:
        ben.graph.sync()
    assert "knoten rename exp NEW" in caught.value.hint


def test_one_node_that_both_sides_filed_is_no_conflict(lab, team):
    ada, ben = team("ada"), team("ben")
    log = lab.write("../night.csv", "loss,status,description\n1,keep,start\n")
    for graph in (ada.graph, Graph(ben.root)):  # on different days
        graph.commit("exp", type="experiment", title="Baseline", results={"acc": 0.9})
        (run,) = graph.import_file(log, metric="loss:min").nodes
    ben.graph.update(run, tags="mine")
    ada.graph.sync()
    ben.graph.sync()
    assert ben.graph.show(run).frontmatter["tags"] == ["mine"]


@pytest.mark.parametrize(
    "message", ["Tidy\n\nRefs: 12", "Tidy\n\nWhy.\n\nA remark\nSigned-off-by: A <a@example.org>\n"]
)
def test_a_reason_joins_the_trailers_of_a_message(lab, message):
    lab.save()
    lab.node("a")
    lab.graph.sync(message, amend="A slip.")
    keys = lab.git("log", "-1", "--format=%(trailers:only,keyonly)").split()
    assert (len(keys), keys[-1]) == (2, "Amends-Record")


@pytest.mark.parametrize(
    ("title", "told"),
    [
        ("Bell\x07 \x1b[31mred\x9b \u202eend", "Bell red end"),
        ("Try [skip ci] and [CI SKIP] at [95% CI]", "Try (skip ci) and (CI SKIP) at [95% CI]"),
        ("Warm-up fixes #12", "Warm-up fixes (#12)"),
    ],
)
def test_a_title_commands_nothing_from_a_commit_message(lab, title, told):
    lab.save()
    lab.node("a", status="open", body=f"# {title}\n")
    lab.graph.sync()
    assert lab.git("log", "-1", "--format=%B") == f"a opened: {told}"


def test_only_signed_work_is_brought_in_if_git_is_told_so(lab, team, tmp_path):
    signers = lab.write(tmp_path / "signers", f"* {key('ada').with_suffix('.pub').read_text()}")
    ben = team("ben", "merge.verifySignatures=true", f"gpg.ssh.allowedSignersFile={signers}")
    lab.node("unsigned")
    tip = lab.graph.sync().commit
    ben.node("mine")
    with pytest.raises(StorageError, match=r"merge\.verifySignatures"):
        ben.graph.sync()
    assert team.tip() == tip
    ada = team("ada", "gpg.format=ssh", f"user.signingKey={key('ada')}", "commit.gpgSign=true")
    ada.node("signed")
    ada.graph.sync()
    assert ben.graph.sync().commit == team.tip()


@pytest.mark.parametrize("content", [b"\0binary", b"one\r\ntwo\r\n"])
def test_a_governed_graph_may_keep_attachments_in_git_lfs(tmp_path, content):
    office = Office(tmp_path / "lab", "name: lab\n").found(nora="north")
    git(tmp_path, "lfs", "install", "--skip-repo")
    office.write(".gitattributes", "*.dat filter=lfs diff=lfs merge=lfs -text\n")
    team = team_of(office, tmp_path)
    clones = [team("one"), team("two")]
    for clone in clones:
        name = clone.root.name
        note(clone.by("nora"), name)
        clone.by("nora").attach(name, [clone.write(f"../{name}.dat", name.encode() + content)])
    for clone in clones * 2:
        assert clone.by("nora").sync().notes == []
    for clone in clones:
        assert (clone.root / "attachments/two/two.dat").read_bytes() == b"two" + content
        assert clone.is_sound()
    assert clone.git("show", "HEAD:attachments/one/one.dat").startswith("version ")
    clone.write("attachments/one/one.dat", "Changed")
    assert "No staged verdict seals this" in clone.cli_by("nora", "sync").err


@pytest.mark.parametrize("storage", ["files", "reftable"])
def test_it_waits_for_a_cherry_pick_however_references_are_stored(lab, storage):
    if lab.run("git", "init", *["--ref-format=reftable"] * (storage == "reftable")).code:
        pytest.skip("reftable needs git 2.45")
    lab.save()
    lab.git("branch", "side")
    for branch in ("side", "main"):
        lab.git("switch", "-q", branch)
        lab.write("notes.txt", branch)
        lab.save()
    lab.run("git", "cherry-pick", "side")
    assert "cherry-pick is under way" in lab.cli("sync").err


def test_a_repository_that_git_refuses_is_not_taken_for_none(lab, monkeypatch):
    lab.node("job", status="open")
    lab.save()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    for command in (["sync"], ["take", "job"], ["log"]):
        assert "dubious ownership" in lab.cli(*command).err
    assert lab.graph.show("job").status == "open"
