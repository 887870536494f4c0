"""A run records the code that it ran with, or says what it could not record."""

import os

import pytest

from knoten import NotRerun
from knoten.text.diffs import blocks_of
from tests.lab import cli, git

LOCAL = ("-c", "protocol.file.allow=always")
MEASURE = {"capture": {"rate": r"rate (\S+)"}}
GONE = "0123456789abcdef0123456789abcdef01234567"


@pytest.mark.parametrize("staged", [False, True])
def test_many_small_files_crowd_out_neither_an_edit_nor_new_code(code, filed, staged):
    code.write("data.txt", "row\n" * 300)
    code.save()
    for number in range(1500):
        code.write(f"out/{number}.txt", "x" * 700)
    code.write("data.txt", "new\n" * 300)
    code.write("model.py", "width = 2\n" * 300)
    if staged:
        code.git("add", "-A")
    ran = code.graph.run("true")
    node = code.graph.show(ran.node)
    diff = (code.graph.root / node.attachments[0]).read_text()
    assert ("+new" in diff, "+width" in diff, len(diff) <= 2**20) == (True, True, True)
    assert node.repro["left_out_total"] == 1502 - diff.count("diff --git")
    assert f"and {node.repro['left_out_total'] - 5} more" in str(ran.notes)


def test_a_tracked_file_that_does_not_fit_is_named_first_and_rerun_misses_it(code, filed):
    code.write('z "é".txt', "rate 1\n")
    code.save()
    code.write('z "é".txt', "x\n" * 600_000 + "rate 2\n")
    for number in range(30):
        code.write(f"{number}.log", "x" * 1_100_000)
    node, _ = filed("tail -1 z*.txt", "exp", **MEASURE)
    assert node.repro["left_out"][0] == 'z "é".txt'
    assert "may have changed" in str(code.graph.rerun("exp", yes=True).notes)
    code.git("checkout", ".")
    with pytest.raises(NotRerun, match="differs"):
        code.graph.rerun("exp", yes=True)


@pytest.fixture
def library(code, tmp_path):
    """The submodule `lib`, which has the submodule `core`."""
    for name in ("core", "lib"):
        git(tmp_path, "init", "-q", name)
        (tmp_path / name / "rate.txt").write_text("rate 1\n")
        if name == "lib":
            git(tmp_path / name, *LOCAL, "submodule", "add", "-q", tmp_path / "core")
        git(tmp_path / name, "add", ".")
        git(tmp_path / name, "commit", "-qm", "Start")
    code.git(*LOCAL, "submodule", "add", "-q", tmp_path / "lib")
    code.git(*LOCAL, "submodule", "update", "-q", "--init", "--recursive")
    code.save()
    return code.root / "lib"


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("file", ["lib/rate.txt", "lib/core/rate.txt", "lib/new.txt"])
def test_a_change_in_a_submodule_is_recorded_checked_and_restored(code, library, filed, file, committed):  # fmt: skip
    folder = code.write(file, "rate 2\n").parent
    if committed:
        git(folder, "add", ".")
        git(folder, "commit", "-qm", "Raise it")
    assert f"+++ b/{file}" in filed(f"cat {file}", "exp", **MEASURE)[1]
    assert code.graph.rerun("exp", yes=True).supports
    code.git("submodule", "update", "-q", "--force", "--recursive")
    git(library, "clean", "-qf")
    with pytest.raises(NotRerun, match=f"differs .* {file}") as caught:
        code.graph.rerun("exp", yes=True)
    script = "\n".join(caught.value.hint.split("\n")[1:-1])
    assert code.run("sh", "-ec", script, stdin="y\n").out.endswith("supports exp\n")


def test_a_submodule_that_changed_after_the_run_stops_a_rerun(code, library, filed):
    assert filed("cat lib/rate.txt", "exp", **MEASURE)[1] == ""
    code.write("lib/rate.txt", "rate 5\n")
    with pytest.raises(NotRerun, match=r"differs .* lib/rate\.txt"):
        code.graph.rerun("exp", yes=True)


def test_a_submodule_added_since_the_base_is_recorded_whole(code, library, filed):
    code.git("reset", "-q", "--soft", "HEAD~1")
    assert "+++ b/lib/core/rate.txt" in filed("cat lib/core/rate.txt", "exp", **MEASURE)[1]
    assert code.graph.rerun("exp", yes=True).supports
    code.write("lib/core/rate.txt", "rate 5\n")
    with pytest.raises(NotRerun) as caught:
        code.graph.rerun("exp", yes=True)
    script = "\n".join(caught.value.hint.split("\n")[1:-1])
    assert code.run("sh", "-ec", script, stdin="y\n").out.endswith("supports exp\n")


def test_a_submodule_s_secrets_stay_out(code, library, filed):
    code.write("lib/core/.env", "pin 4711\n")
    git(library / "core", "add", ".env")
    node, diff = filed()
    assert (node.repro["left_out"], diff) == (["lib/core/.env"], "")


def test_code_that_cannot_be_compared_is_named(code, library, filed):
    code.git("update-index", "--cacheinfo", f"160000,{GONE},lib")
    code.git("commit", "-qm", "Pin a commit that was never pushed")
    code.git("init", "-q", "vendor")
    assert filed()[0].repro["left_out"] == ["lib", "vendor"]


def test_an_imported_commit_that_moves_a_submodule_gets_its_changes(code, library):
    code.write("lib/rate.txt", "rate 2\n")
    git(library, "commit", "-qam", "Raise it")
    log = code.write("log.csv", f"commit,loss,status,description\n{code.save()},1,keep,Up\n")
    node = code.graph.show(code.graph.import_file(log, metric="loss:min").nodes[0])
    assert "+rate 2" in (code.graph.root / node.attachments[0]).read_text()


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="only root gives files away")
def test_a_repository_that_git_refuses_stops_the_command_with_git_s_words(code, filed):
    filed("echo rate 1; touch ran", "exp", **MEASURE)
    (code.root / "ran").unlink()
    os.chown(code.root, 4242, 4242)
    for words in (["run", "--", "touch", "ran"], ["rerun", "exp", "--yes", "--here"]):
        ran = cli("-C", code.graph.root, *words)
        assert (ran.code, "safe.directory" in ran.err, (code.root / "ran").exists()) == (
            1,
            True,
            False,
        )
    assert cli("-C", code.graph.root, "show", "exp").code == 0


def test_a_repository_with_no_commit_is_remarked_on(lab, tmp_path):
    git(tmp_path, "init", "-q", "young")
    assert "has no commit" in str(lab.graph.run("true", folder=tmp_path / "young").notes)


def test_a_cited_commit_that_is_gone_is_remarked_on(code, filed):
    commit = code.save("Soon gone")
    first, _ = filed("echo rate 1", **MEASURE)
    assert first.missing_commit is None
    code.git("reset", "-q", "--hard", "HEAD~1")
    code.git("reflog", "expire", "--expire=now", "--all")
    code.git("gc", "-q", "--prune=now")
    cites = f"{first.id} cites the commit {commit[:12]}"
    assert cites in str(code.graph.run("true").notes)
    assert cites in str(code.graph.rerun(first.id, yes=True, here=True).notes)
    assert f"the commit {commit[:12]} is in no repository here" in cli("show", first.id).out
    log = code.write("log.csv", f"commit,loss,status,description\n{commit[:7]},1,keep,Up\n")
    assert commit[:7] in str(code.graph.import_file(log, metric="loss:min").notes)


def test_looking_for_a_commit_fetches_nothing(code, lab, tmp_path, monkeypatch):
    code.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", code.root.as_uri(), "partial")
    lab.node("exp", repro=f"{{commit: '{(later := code.save())}'}}")
    monkeypatch.chdir(tmp_path / "partial")
    assert lab.graph.show("exp").missing_commit == later


@pytest.fixture
def edit(code):
    """Files a run with this outcome, and gives the lines that its stored edit changes."""

    def file(status="kept"):
        node_id = code.graph.run("true", status=status).node
        text = (code.graph.root / f"nodes/{node_id}.md").read_text()
        assert "edit: unknown" not in text
        return [
            f"{block.path} {mark}{line}"
            for block in blocks_of(text.partition("## Edit")[2])
            for mark, lines in (("-", block.removed), ("+", block.added))
            for line in lines
        ]

    return file


@pytest.mark.parametrize("commits", ["once kept", "first", "never"])
@pytest.mark.parametrize("file", ["rate.txt", "lib/rate.txt", "lib/core/rate.txt"])
def test_the_edit_holds_nothing_of_earlier_runs_however_a_loop_commits(code, request, edit, file, commits):  # fmt: skip
    if "/" in file:
        request.getfixturevalue("library")
    else:
        code.write(file, "rate 1\n")
        code.save()

    def commit():
        for folder in (code.root / file).parents[: file.count("/") + 1]:
            git(folder, "commit", "-qam", "Try it", "--allow-empty")

    def attempt(rate, loss, status="kept"):
        code.write(file, f"rate {rate}\n")
        code.set_loss(loss)
        if commits == "first":
            commit()
        lines = edit(status)
        if commits == "once kept" and status == "kept":
            commit()
        return lines

    assert attempt(1, 1.0) == []
    assert attempt(2, 1.0) == [f"{file} -rate 1", f"{file} +rate 2"]
    assert attempt(2, 5, "discarded") == ["train.py -LOSS = 1.0", "train.py +LOSS = 5"]
    assert attempt(2, 0.5) == ["train.py -LOSS = 1.0", "train.py +LOSS = 0.5"]
    assert attempt(1, 0.5) == [f"{file} -rate 2", f"{file} +rate 1"]
    assert attempt(1, 0.5) == []


@pytest.mark.parametrize("file", ["new.py", "lib/new.py"])
def test_a_new_file_is_in_the_edit_once_and_then_as_it_changes(code, library, edit, file):
    edit()
    path = code.write(file, "a = 1\nb = 1\n")
    assert edit() == [f"{file} +a = 1", f"{file} +b = 1"]
    code.write(file, "a = 1\nb = 2\n")
    assert edit() == [f"{file} -b = 1", f"{file} +b = 2"]
    git(path.parent, "add", path)
    git(path.parent, "commit", "-qm", "Add it")
    assert edit() == []
    path.unlink()
    assert edit() == [f"{file} -a = 1", f"{file} -b = 2"]


def test_taking_the_edit_leaves_git_as_it_was(code, library, edit):
    code.write("lib/rate.txt", "rate 2\n")
    edit()
    code.write("lib/rate.txt", "rate 3\n")

    def state():
        asked = (["count-objects"], ["ls-files", "--stage"])
        return [git(folder, *words) for folder in (code.root, library) for words in asked]

    before = state()
    assert (edit(), state()) == (["lib/rate.txt -rate 2", "lib/rate.txt +rate 3"], before)
