"""Status and effective status on long commit histories."""

import os
import random
import shutil
from pathlib import Path

from bench.measure import Cost, compare, cost, git, heading, knoten, medians

COMMITS = 100_000
LAYERS = 10
STATUSES = ["math.machine-checked"] * 8 + ["math.axiomatised", "math.proved-informal"]


def write_history(root: Path, wide: bool) -> None:
    """One chain, or layers in which each claim rests on three of the layer below."""
    pick, width = random.Random(7), COMMITS // LAYERS
    stream = bytearray()
    for number in range(COMMITS):
        layer = number // width
        below = range((layer - 1) * width, layer * width) if layer else []
        grounds = pick.sample(below, min(3, len(below))) if wide else [number - 1][:number]
        message = (
            f"formalize(c{number}): claim number {number}\n\nStatus: {pick.choice(STATUSES)}\n"
        )
        message += "".join(f"Depends-On: c{ground}\n" for ground in grounds)
        if number == COMMITS - 1:
            message = "refute(c5)!: a counterexample\n\nStatus: math.disproved\nDisproves: c5\n"
        stream += (
            f"commit refs/heads/main\ncommitter B <b@example.org> {1_700_000_000 + number} +0000\n"
            f"data {len(message)}\n{message}\n"
        ).encode()
    root.mkdir()
    git(root, "init", "-q", "-b", "main")
    git(root, "fast-import", "--quiet", stdin=bytes(stream))


def run(scratch: Path) -> None:
    for shape in ("one deep chain", "ten wide layers"):
        root = scratch / shape.replace(" ", "-")
        write_history(root, wide="wide" in shape)
        costs = _measure(root)
        heading(f"{COMMITS:,} commits, {shape}")
        compare(costs, "status, cold", "git log", 10)
        compare(costs, "effective, warm", "git log", 1)


def _measure(root: Path) -> dict[str, Cost]:
    def cold() -> Cost:
        shutil.rmtree(os.environ["KNOTEN_CACHE_DIR"], ignore_errors=True)
        return knoten(root, "status")

    def warm() -> Cost:
        knoten(root, "effective", "c1")
        return knoten(root, "effective", f"c{COMMITS - 2}")

    jobs = {"git log": lambda: cost(root, "git", "log"), "status, cold": cold}
    return medians({**jobs, "effective, warm": warm}, 3)
