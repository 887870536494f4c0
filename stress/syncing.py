"""`sync` under kills and a full disk, with work to push and a colleague's work to bring in."""

import functools
import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from knoten import Graph, KnotenError
from stress.ground import Ground, Tally, command, crash_in, observed
from stress.kills import in_child

_NOTES = "".join(f"Line {number} of the notes.\n" for number in range(8000))
_STEPS = ("subprocess.Popen", "os.rename", "os.remove")


def run(ground: Ground) -> Iterator[Tally]:
    os.environ["KNOTEN_KEY"] = str(ground.key)
    teams = [_Team(ground, where) for where in ("plain", "governed")]
    for name, trials in {
        "sync, killed before each call of git and each move of a file": _at_each_step,
        "sync, killed with its git at a random instant": _at_random,
        "sync, with every file capped at a random size": _on_a_full_disk,
    }.items():
        tally = Tally(name)
        for team in teams:
            for outcome in trials(ground, team):
                tally.count(*outcome)
        yield tally


class _Team:
    """A hub with a colleague's work on it, and a clone with work of its own."""

    def __init__(self, ground: Ground, where: str) -> None:
        self._template, self._trial = ground.scratch / f"team-{where}", ground.scratch / "team"
        theirs = Path(shutil.copytree(ground.fresh() / where, self._template / "theirs"))
        _git(self._template, "init", "--bare", "hub.git")
        _git(theirs, "init")
        _git(theirs, "remote", "add", "origin", "../hub.git")
        colleague = Graph(theirs)
        colleague.update("n1", sections={"Notes": _NOTES})
        colleague.sync()
        _git(self._template, "clone", "hub.git", "ours")
        _git(self._template / "ours", "remote", "set-url", "origin", "../hub.git")
        colleague.update(["n1", "n2"], results={"theirs": 1})
        colleague.rename("n0", "first")
        colleague.sync()
        Graph(self._template / "ours").update(["n2", "n3"], tags="ours")
        self._old = observed(clone := self.fresh())
        Graph(clone).sync()
        self._new, self._sizes = observed(clone), _node_sizes(clone)

    def fresh(self) -> Path:
        shutil.rmtree(self._trial, ignore_errors=True)
        return Path(shutil.copytree(self._template, self._trial), "ours")

    def outcome(self, clone: Path) -> tuple[str, str | None]:
        """What an interrupted sync left, and the fault if the next one does not make it whole."""
        # A git that is killed leaves its lock files, and the next one says to remove them.
        locks = [*(clone / ".git").rglob("*.lock"), *(self._trial / "hub.git").rglob("*.lock")]
        locks = [lock for lock in locks if "knoten" not in lock.name]
        try:
            if (seen := observed(clone)) not in (self._old, self._new):
                return "", "it left neither the old graph nor the new"
            for lock in locks:
                lock.unlink()
            Graph(clone).sync()
            _git(self._trial, "clone", "hub.git", "newcomer")
            for copy in (clone, self._trial / "newcomer"):
                if (observed(copy), _node_sizes(copy)) != (self._new, self._sizes):
                    return "", f"after the next sync, {copy.name} does not have the new graph"
        except KnotenError as error:
            return "", f"the next sync failed: {error}"
        left = "left the old graph" if seen == self._old else "left the new graph"
        return f"{left} and a lock of git's" if locks else left, None


def _at_each_step(ground: Ground, team: _Team) -> Iterator[tuple[str, str | None]]:
    for steps in itertools.count():
        doomed = functools.partial(_sync_and_die_after, steps)
        if in_child(ground, clone := team.fresh(), doomed, None) is not None:
            return
        yield team.outcome(clone)


def _sync_and_die_after(steps: int, graph: Graph) -> None:
    taken = itertools.count()

    def count(event: str, _: object) -> None:
        if event in _STEPS and next(taken) == steps:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    graph.sync()


def _at_random(ground: Ground, team: _Team) -> Iterator[tuple[str, str | None]]:
    seconds = in_child(ground, team.fresh(), lambda graph: graph.sync(), None)
    for _ in ground.times(60):
        patience = ground.random.uniform(0, seconds)
        if in_child(ground, clone := team.fresh(), lambda graph: graph.sync(), patience) is None:
            yield team.outcome(clone)


def _on_a_full_disk(ground: Ground, team: _Team) -> Iterator[tuple[str, str | None]]:
    for _ in ground.times(30):
        room = int(2 ** ground.random.uniform(6, 19))
        cap = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
        done = command(clone := team.fresh(), "sync", before=cap)
        outcome, fault = team.outcome(clone)
        yield outcome, crash_in(done) or fault


def _node_sizes(root: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in root.glob("nodes/*.md")}


def _git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
