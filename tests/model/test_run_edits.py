"""The edits and parameters of runs that the first release filed, and what it makes of ours."""

import sys

import pytest

from tests.lab import Lab, git, run
from tests.promises.release import FIRST, source_of
from tests.runs_by_hand import changed_lines, edits, read

SCRIPT = "LR = {lr}\n\n\n\n\n\n\n\nDEPTH = {depth}\n\n\n\n\n\n\n\nprint('loss:', {loss})\n"
LOSS = "abs(LR - 0.3) + 1 / DEPTH"
COMMAND = ["--metric", "loss:min", "--capture", r"loss=loss: (\S+)", "--", sys.executable, "t.py"]
TRIES = [{"lr": 0.2}, {"depth": 1}, {"depth": 4}, {"lr": 0.9}, {"lr": 0.3}]
EDITS = [
    [],
    ["-LR = 0.1", "+LR = 0.2"],
    ["-DEPTH = 2", "+DEPTH = 1"],
    ["-DEPTH = 2", "+DEPTH = 4"],
    ["-LR = 0.2", "+LR = 0.9"],
    ["-LR = 0.2", "+LR = 0.3"],
]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return source_of(FIRST, tmp_path_factory.mktemp("released"))


class Loop:
    """A script in a repository, and a graph beside it. `style` says when the agent commits."""

    def __init__(self, folder, style):
        self.code, self.style, self.kept = folder / "code", style, {"lr": 0.1, "depth": 2}
        self.code.mkdir()
        self.lab = Lab(folder / "memory", "name: memory\n")
        git(self.code, "init", "-q")
        self._write(self.kept)
        git(self.code, "add", ".")
        git(self.code, "commit", "-qm", "Start")

    def _write(self, settings):
        (self.code / "t.py").write_text(SCRIPT.format(loss=LOSS, **settings))

    def knoten(self, *words, source=""):
        command = [sys.executable, "-m", "knoten", "-C", self.lab.root, *words]
        ran = run(*command, cwd=self.code, PYTHONPATH=str(source))
        assert ran.code == 0, ran.out + ran.err
        return ran.out

    def attempt(self, change, source=""):
        self._write(self.kept | change)
        if change and self.style == "commit first":
            git(self.code, "commit", "-qam", "Try")
        is_kept = " kept " in self.knoten("run", *COMMAND, source=source).splitlines()[-1]
        if is_kept:
            self.kept |= change
        if change and is_kept and self.style == "commit keeps":
            git(self.code, "commit", "-qam", "Keep")
        if not is_kept and self.style == "commit first":
            git(self.code, "reset", "-q", "--hard", "HEAD~")


@pytest.mark.parametrize("style", ["commit keeps", "commit first", "never commit"])
def test_runs_of_the_first_release_gain_edits_and_parameters(tmp_path, released, style):
    loop = Loop(tmp_path, style)
    for change in [{}, *TRIES]:
        loop.attempt(change, released)
    assert "knoten:" not in "".join(map(loop.lab.text, read(loop.lab)))
    assert [changed_lines(text) for text in edits(loop.lab).values()] == EDITS
    expected = [None, *({key.upper(): value for key, value in each.items()} for each in TRIES)]
    assert [each.params for each in read(loop.lab).values()] == expected


@pytest.mark.parametrize("style", ["commit keeps", "never commit"])
def test_the_first_release_reads_validates_and_extends_our_series(tmp_path, released, style):
    loop = Loop(tmp_path, style)
    for change in [{}, *TRIES[:3]]:
        loop.attempt(change)
    last = list(read(loop.lab))[-1]
    assert "DEPTH = 4" in loop.knoten("show", last, source=released)
    assert "all rules pass" in loop.knoten("validate", source=released)
    for change in TRIES[3:]:
        loop.attempt(change, released)
    found = list(read(loop.lab).values())
    assert [(each.step, each.built_on) for each in found[4:]] == [(5, last), (6, last)]
    assert [changed_lines(text) for text in edits(loop.lab).values()] == EDITS
    assert loop.lab.broken() == []


def test_the_release_builds_on_a_run_whose_diff_is_then_replaced(tmp_path, released, settled):
    loop = Loop(tmp_path, "never commit")
    for change, source in [({}, ""), (TRIES[0], ""), (TRIES[2], released)]:
        loop.attempt(change, source)
    _, ours, theirs = read(loop.lab)
    assert read(loop.lab)[theirs].params == {"DEPTH": 4}
    diff = loop.lab.root / "attachments" / ours / "code.diff"
    diff.write_text(diff.read_text().replace("+LR = 0.2", "+LR = 0.7"))
    assert read(loop.lab)[theirs].params == {"LR": 0.2, "DEPTH": 4}
