"""Several writers at once, and writers that are killed."""

import errno
import fcntl
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from unittest import mock

import pytest

from knoten import InvalidInput, StorageError
from knoten.store.source import digest
from tests.lab import Lab, files

# Kills itself just before its Nth change to the disk.
DOOMED = """
import os, signal, sys
from knoten import Graph
graph, steps = Graph("."), int(sys.argv[1])
def countdown(event, arguments):
    global steps
    writes = event == "open" and arguments[2] & os.O_CREAT
    if writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod"):
        steps -= 1
        if steps < 0:
            os.kill(os.getpid(), signal.SIGKILL)
graph.validate()
sys.addaudithook(countdown)
graph.commit("general", type="finding", status="alive", title="Both",
             links={"npx:supersedes": ["one", "two"]}, sections={"Covers": "one, two"})
"""
OLD = {"q": "open", "one": "alive", "two": "alive"}
NEW = {"q": "open", "one": "superseded", "two": "superseded", "general": "alive"}


@pytest.fixture
def pair(lab):
    lab.node("q", type="question", status="open")
    lab.node("one", "prov:wasDerivedFrom=q")
    lab.node("two", "prov:wasDerivedFrom=q")
    lab.save()
    return lab


def statuses(lab):
    return {row.id: row.status for row in lab.graph.index(all=True).nodes}


def half_written(lab):
    """Stop the writer with `one` flipped on disk and `two` not yet."""
    replace = os.replace

    def dying(source, target):
        if target.endswith("two.md"):
            raise KeyboardInterrupt
        replace(source, target)

    with mock.patch("os.replace", dying), pytest.raises(KeyboardInterrupt):
        lab.graph.update(["one", "two"], status="dead")


def test_eight_processes_adding_results_to_one_node_lose_none(lab):
    lab.node("a")
    script = "for n in 1 2 3; do knoten update a --result r$0_$n=$n || exit; done"
    writers = [
        subprocess.Popen(["sh", "-c", script, str(n)], cwd=lab.root, stdout=subprocess.DEVNULL)
        for n in range(8)
    ]
    assert [writer.wait() for writer in writers] == [0] * 8
    assert lab.graph.show("a").results == {f"r{w}_{n}": n for w in range(8) for n in (1, 2, 3)}


def test_a_supersession_killed_at_any_step_leaves_the_old_graph_or_the_new(pair, tmp_path):
    seen = []
    for steps in itertools.count():
        lab = Lab(shutil.copytree(pair.root, tmp_path / str(steps)))
        code = lab.run(sys.executable, "-c", DOOMED, steps).code
        on_disk = files(lab.root)
        seen.append(state := statuses(lab))
        assert state in (OLD, NEW)
        assert lab.graph.validate().valid
        assert files(lab.root) == on_disk
        lab.graph.update("q", tags="after")
        assert statuses(lab) == state
        assert ("superseded" in lab.text("two")) == (state == NEW)
        assert not [path for path in files(lab.root) if ".knoten" in path]
        if code == 0:
            break
        assert code == -signal.SIGKILL
    assert min(seen.count(OLD), seen.count(NEW)) > 3


def test_readers_never_see_half_a_change(pair):
    def flip():
        for status in ["dead", "alive"] * 15:
            pair.graph.update(["one", "two"], status=status)

    writer = threading.Thread(target=flip)
    writer.start()
    seen = []
    while writer.is_alive():
        seen.append(statuses(pair))
    assert seen
    assert all(state["one"] == state["two"] for state in seen)


def test_the_next_write_does_not_undo_a_reset(pair):
    half_written(pair)
    assert statuses(pair) == OLD | {"one": "dead", "two": "dead"}
    pair.git("reset", "-q", "--hard")
    assert statuses(pair) == OLD
    assert "interrupted write was dropped" in pair.graph.update("q", tags="x").notes[0]
    assert statuses(pair) == OLD


def test_a_journal_that_came_with_a_clone_is_refused(pair):
    half_written(pair)
    pair.git("add", "--force", ".knoten.journal")
    with pytest.raises(InvalidInput, match="git tracks this journal"):
        pair.graph.index()


@pytest.mark.parametrize("path", [".git/hooks/pre-commit", "../outside", "nodes/link/x", "/tmp/x"])
def test_a_journal_cannot_lead_out_of_the_graph(pair, tmp_path, path):
    (pair.root / "nodes/link").symlink_to(tmp_path)
    pair.write(".knoten.journal/0", "x")
    pair.write(".knoten.journal/manifest.json", json.dumps([[path, None, digest(b"x")]]))
    with pytest.raises(InvalidInput, match="symbolic link|not a path"):  # noqa: RUF043
        pair.graph.update("q", tags="x")
    assert (pair.root / ".knoten.journal/0").exists()


@pytest.mark.parametrize("ids", [["one"], ["one", "two"]])
def test_a_full_disk_loses_nothing(pair, ids):
    before = files(pair.root)
    full = OSError(errno.ENOSPC, "No space left on device")
    with mock.patch("os.fsync", side_effect=full), pytest.raises(StorageError, match="No space"):
        pair.graph.update(ids, tags="x")
    assert files(pair.root) == before


def test_a_writer_waits_for_the_original_lock_and_then_says_so(pair, monkeypatch):
    monkeypatch.setattr("knoten.store.lock.POLICY_SECONDS", 0.05)
    with (pair.root / ".knoten.lock").open("w") as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        with pytest.raises(StorageError, match="another writer"):
            pair.graph.update("q", tags="x")
        assert pair.graph.update("q", tags="x", dry_run=True).diff


# A file system that is mounted without locks, as Lustre often is.
WITHOUT_LOCKS = """
import errno, fcntl, os, sys
from knoten import Graph
def refuse(*_):
    raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))
fcntl.flock = fcntl.lockf = refuse
if sys.argv[1] == "die":
    os.replace = lambda *_: os._exit(9)
for number in range(4):
    Graph().update("a", results={f"{sys.argv[1]}{number}": number})
"""


def test_writers_take_turns_where_the_file_system_has_no_locks(lab):
    lab.node("a")
    assert lab.run(sys.executable, "-c", WITHOUT_LOCKS, "die").code == 9
    writers = [
        subprocess.Popen([sys.executable, "-c", WITHOUT_LOCKS, name], cwd=lab.root)
        for name in "wxyz"
    ]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert lab.graph.show("a").results == {f"{w}{n}": n for w in "wxyz" for n in range(4)}
