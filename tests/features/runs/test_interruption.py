"""An interrupted run leaves no worker behind, and the terminal works as it does without knoten."""

import contextlib
import fcntl
import io
import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import termios
import threading
import time
from pathlib import Path

import pytest

from knoten.features.runs.command import workers

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they look into /proc")

WORKER = "sh -c 'echo worker $$; exec sleep 60'"


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def ends(pid):
    """Whether a worker ends. If it does not, this ends it."""
    for _ in range(100):
        if not is_running(pid):
            return True
        time.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    return False


def start(script, terminal=None, flags=()):
    def prepare():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        if terminal is not None:
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    return subprocess.Popen(
        ["knoten", "run", *flags, "--", "sh", "-c", script],
        stdin=terminal,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=prepare,
    )


@pytest.fixture
def terminal():
    ours, theirs = pty.openpty()
    yield ours, theirs
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("number", "script"),
    [
        (signal.SIGTERM, f"{WORKER} & wait"),
        (signal.SIGHUP, f"{WORKER} & wait"),
        (signal.SIGINT, f"{WORKER} & wait"),
        (signal.SIGTERM, f"setsid env -i {WORKER} & wait"),
        (signal.SIGTERM, f"({WORKER} &); sleep 60"),
    ],
)
def test_a_signal_reaches_every_worker(code, number, script):
    with start(script) as process:
        worker = int(process.stdout.readline().split()[1])
        process.send_signal(number)
        told = process.stdout.read()
    assert (ends(worker), process.returncode, " crashed " in told) == (True, 128 + number, True)


def test_a_worker_may_save_its_work_and_is_told_once(code):
    code.write("worker.sh", "trap 'sleep .5; echo saved; n=1' TERM\necho up\nfor i in $(seq 600); do [ $n ] && break; sleep .1; done; sleep .5")  # fmt: skip
    with start("sh worker.sh & wait") as process:
        process.stdout.readline()
        process.terminate()
        assert process.stdout.read().count("saved\n") == 1


def test_a_worker_that_ignores_the_signal_is_killed(code, monkeypatch):
    monkeypatch.setattr(workers, "GRACE_SECONDS", 0.5)
    ran = code.graph.run("(trap '' TERM; kill $PPID; exec sleep 60) & echo pid $!; wait", capture={"pid": r"pid (\d+)"})  # fmt: skip
    assert (ends(ran.results["pid"]), "were killed" in str(ran.notes)) == (True, True)


def test_a_signal_that_does_not_break_the_wait_is_passed_on(code):
    """So it is for one that comes just before the wait begins, or that another thread takes."""

    class Interrupting(io.StringIO):
        def write(self, text):
            signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

    script = "sleep .5; echo up; sleep 20; touch finished"
    code.graph.run(script, streams=(Interrupting(), io.StringIO()))
    assert not (code.root / "finished").exists()


def test_a_kill_of_the_whole_group_reaches_the_command(code):
    with start(f"{WORKER} & wait") as process:
        worker = int(process.stdout.readline().split()[1])
        os.killpg(process.pid, signal.SIGKILL)
    assert ends(worker)


def test_the_command_reads_the_terminal_and_ctrl_c_ends_its_workers(code, terminal):
    with start(f"read word </dev/tty; echo got $word; {WORKER} & wait", terminal[1]) as process:
        os.write(terminal[0], b"yes\n")
        assert process.stdout.readline() == "got yes\n"
        worker = int(process.stdout.readline().split()[1])
        os.write(terminal[0], b"\x03")
        told = process.stdout.read()
    assert (ends(worker), process.returncode, " crashed " in told) == (True, 130, True)


@pytest.mark.skipif(not shutil.which("ps"), reason="there is no ps")
def test_ps_and_proc_agree_on_a_process_and_its_parent():
    for listed in (workers.listed_by_ps(), workers.listed_by_proc(b"NO=MARK")):
        assert {row.process.pid: row.parent for row in listed}[os.getpid()] == os.getppid()


SECOND_SEED_HANGS = f"""echo '{{"n": 7}}' > $KNOTEN_RESULTS; [ {{seed}} = 0 ] || {WORKER}"""


def test_an_interrupted_seed_is_the_last_and_the_earlier_ones_are_filed(code):
    with start(SECOND_SEED_HANGS, flags=["--seeds", "3"]) as process:
        worker = int(process.stdout.readline().split()[1])
        process.terminate()
        told = process.stdout.read()
    node = code.graph.show(told.splitlines()[-1].split()[0]).frontmatter
    assert (ends(worker), "worker" in told, "Seed 1 was interrupted" in told) == (True, False, True)
    assert node["status"] == "crashed"
    assert node["knoten"]["seeds"] == [{"seed": 0, "results": {"n": 7}}]


def test_a_kill_leaves_the_earlier_seeds_in_the_draft(code):
    with start(SECOND_SEED_HANGS, flags=["--seeds", "3"]) as process:
        worker = int(process.stdout.readline().split()[1])
        os.killpg(process.pid, signal.SIGKILL)
    (draft,) = code.graph.root.glob(".knoten.draft-*/run.json")
    assert ends(worker)
    assert json.loads(draft.read_text())["seeds"] == [{"seed": 0, "results": {"n": 7}}]
