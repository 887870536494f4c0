"""Timing whole processes, and printing the rows of the table."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

KNOTEN = str(Path(sys.executable).with_name("knoten"))

BASELINE = """
import os, yaml
for entry in os.scandir("nodes"):
    with open(entry.path, encoding="utf-8") as file:
        yaml.safe_load(file.read().split("---\\n")[1])
"""
FLOOR = """
import json, os, sqlite3
for entry in os.scandir("nodes"):
    entry.stat()
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(folder: Path, *command: str) -> Cost:
    with tempfile.TemporaryFile("w+") as said:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said.seek(0)
            sys.exit(f"{said.read()}{' '.join(command)} exited with {process.returncode}")
    return Cost(seconds, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024))


def timed(work: Callable[[], object]) -> Callable[[], Cost]:
    def job() -> Cost:
        start = time.perf_counter()
        work()
        return Cost(time.perf_counter() - start, 0)

    return job


def knoten(folder: Path, *arguments: str) -> Cost:
    return cost(folder, KNOTEN, *arguments)


def python(folder: Path, code: str) -> Cost:
    return cost(folder, sys.executable, "-c", code)


def git(folder: Path, *arguments: str, stdin: bytes = b"") -> None:
    settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0"]
    subprocess.run(["git", *settings, *arguments], cwd=folder, input=stdin, check=True)


def medians(jobs: Mapping[str, Callable[[], Cost]], rounds: int) -> dict[str, Cost]:
    """The jobs take turns, so that a slow spell of the machine falls on all alike."""
    runs = [{name: job() for name, job in jobs.items()} for _ in range(rounds)]
    return {
        name: Cost(
            statistics.median(run[name].seconds for run in runs),
            max(run[name].megabytes for run in runs),
        )
        for name in jobs
    }


def heading(text: str) -> None:
    print(f"\n{text}\n\n| work | ms | MB | measured | target | met |\n|---|--:|--:|---|---|---|")


def row(work: str, taken: Cost, measured: str, target: str = "", met: bool | None = None) -> None:
    verdict = {True: "yes", False: "NO", None: ""}[met]
    cells = [
        work,
        f"{taken.seconds * 1000:.0f}",
        f"{taken.megabytes:.0f}" if taken.megabytes else "",
        measured,
        target,
    ]
    print(f"| {' | '.join([*cells, verdict])} |", flush=True)


def compare(costs: Mapping[str, Cost], work: str, yardstick: str, most: float) -> None:
    times = costs[work].seconds / costs[yardstick].seconds
    measured = f"{times:.2f} x {yardstick} ({costs[yardstick].seconds * 1000:.0f} ms)"
    row(work, costs[work], measured, f"{most} x", times <= most)
