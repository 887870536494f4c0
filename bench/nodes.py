"""Reads, writes and cold starts on graphs of node files."""

import functools
import itertools
import os
import shutil
import time
from pathlib import Path

from bench.graphs import GATES, QUESTION, Writer
from bench.measure import BASELINE, FLOOR, Cost, compare, git, heading, knoten, medians, python, row
from knoten.store.folder import SETTLING_NS

ROUNDS = {50: 21, 5_000: 21, 50_000: 9}
SLOW_ROUNDS = {50: 3, 5_000: 5, 50_000: 1}
UPKEEP_ROUNDS = 5
SCRIPT = "query from a script"
TIMES_FASTER = {"write": 25, "first validate": 2, "first query": 1}


class Trial:
    def __init__(self, scratch: Path, size: int) -> None:
        self.size = size
        self.root = scratch / f"graph-{size}"
        self.writer = Writer()
        self.alive = self.writer.graph(self.root, size)
        self.counter = itertools.count()
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            git(self.root, *arguments)
        self.remote = scratch / f"remote-{size}.git"
        time.sleep(SETTLING_NS / 1e9)
        self.search = " ".join(self.writer.lexicon[rank] for rank in (30, 300, 3000))

    def measure(self) -> dict[str, dict[str, Cost]]:
        slow = medians(
            {
                "baseline": lambda: python(self.root, BASELINE),
                "first validate": lambda: self._cold("validate"),
                "first query": lambda: self._cold("query", self.search),
            },
            SLOW_ROUNDS[self.size],
        )
        costs = {"slow": slow}
        for kind, jobs in (("warm", self._reads()), ("write", self._writes())):
            medians(jobs, 1)
            costs[kind] = medians(jobs, ROUNDS[self.size])
        self._share()
        jobs = {"rename": self._rename, "sync after that": lambda: self._after_edit("sync")}
        medians(jobs, 1)
        costs["upkeep"] = medians(jobs, UPKEEP_ROUNDS)
        return costs

    def _reads(self):
        middle = self.alive[len(self.alive) // 2]
        commands = [
            ["show", middle],
            ["index"],
            ["query", self.search],
            ["frontier"],
            ["prime"],
            ["gates"],
            ["affected", self.alive[1]],
            ["path", self.alive[-1], QUESTION],
        ]
        jobs = {words[0]: functools.partial(knoten, self.root, *words) for words in commands}
        jobs["prime --about"] = lambda: knoten(self.root, "prime", "--about", self.search)
        script = f"from knoten import Graph; Graph().query({self.search!r})"
        jobs[SCRIPT] = lambda: python(self.root, script)
        return {"floor": lambda: python(self.root, FLOOR), **jobs}

    def _writes(self):
        node = self.alive[0]
        return {
            "commit": lambda: knoten(
                self.root,
                *("commit", f"hyp-new-{next(self.counter)}", "--type", "hypothesis"),
                *("--status", "alive", "--title", self.writer.prose(9)),
                *("--result", "n_independent=40", "--link", f"prov:wasDerivedFrom={node}"),
                *("--link", f"kn:survivedGate={GATES[0]}"),
            ),
            "update": lambda: knoten(
                self.root, "update", node, "--result", f"extra_{next(self.counter)}=1"
            ),
            "show after a hand edit": lambda: self._after_edit("show", node),
            "query after a hand edit": lambda: self._after_edit("query", self.search),
            "frontier after a hand edit": lambda: self._after_edit("frontier"),
            "prime after a hand edit": lambda: self._after_edit("prime"),
            "validate after a hand edit": lambda: self._after_edit("validate"),
            "validate --staged": lambda: self._after_edit("validate", "--staged"),
        }

    def _share(self) -> None:
        """Commits what the writes left, and pushes it to a remote in a folder."""
        for arguments in (
            ["config", "user.name", "bench"],
            ["config", "user.email", "bench@example.org"],
            ["config", "gc.auto", "0"],
            ["add", "."],
            ["commit", "-qm", "Edit"],
            ["init", "-q", "--bare", str(self.remote)],
            ["remote", "add", "origin", str(self.remote)],
            ["push", "-qu", "origin", "HEAD"],
        ):
            git(self.root, *arguments)

    def _rename(self) -> Cost:
        """Renames one of the last nodes, to which few others link at any size."""
        old, self.alive[-1] = self.alive[-1], f"hyp-renamed-{next(self.counter)}"
        return knoten(self.root, "rename", old, self.alive[-1])

    def _cold(self, *arguments: str) -> Cost:
        shutil.rmtree(os.environ["KNOTEN_CACHE_DIR"], ignore_errors=True)
        return knoten(self.root, *arguments)

    def _after_edit(self, *arguments: str) -> Cost:
        path = f"nodes/{self.alive[1]}.md"
        with (self.root / path).open("a") as file:
            file.write(self.writer.prose(5) + "\n")
        if "--staged" in arguments:
            git(self.root, "add", path)
        return knoten(self.root, *arguments)


def run(scratch: Path, sizes: list[int]) -> None:
    earlier: dict[str, Cost] = {}
    for size in sizes:
        costs = Trial(scratch, size).measure()
        baseline, floor = costs["slow"].pop("baseline"), costs["warm"].pop("floor")
        heading(f"{size:,} nodes")
        row("baseline", baseline, f"{baseline.seconds / floor.seconds:.0f} x floor")
        row("floor", floor, "")
        compare(costs["warm"], SCRIPT, "query", 1.2)
        del costs["warm"][SCRIPT]
        for kind, group in costs.items():
            for work, taken in group.items():
                ratios = baseline.seconds / taken.seconds, taken.seconds / floor.seconds
                _judge(
                    work, work if kind == "slow" else kind, size, taken, ratios, earlier.get(work)
                )
                if size == 5_000:
                    earlier[work] = taken


def _judge(
    work: str, kind: str, size: int, taken: Cost, ratios: tuple[float, float], at_5000: Cost | None
) -> None:
    faster, floors = ratios
    measured = [f"{faster:.1f} x faster"] * (size > 50) + [f"{floors:.1f} x floor"] * (
        kind in ("warm", "upkeep")
    )
    targets: dict[str, bool] = {}
    if kind == "warm" and work.startswith("prime"):
        targets["4 x floor"] = floors <= 4
    elif kind == "warm":
        targets["2.5 x floor"] = floors <= 2.5
    elif size == 5_000 and kind in TIMES_FASTER:
        targets[f"{TIMES_FASTER[kind]} x faster"] = faster >= TIMES_FASTER[kind]
    if size == 50_000:
        most = 150 if kind == "warm" else 800
        targets[f"{most} MB"] = taken.megabytes <= most
        if at_5000:
            growth = taken.seconds / at_5000.seconds
            measured.append(f"{growth:.1f} x its time at 5,000")
            targets["12 x"] = growth <= 12
    if targets:
        row(work, taken, ", ".join(measured), ", ".join(targets), all(targets.values()))
    elif kind == "upkeep":
        row(work, taken, ", ".join(measured))
