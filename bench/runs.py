"""Importing an experiment log, at two lengths, and running a command that prints a lot."""

import itertools
import random
from pathlib import Path

from bench.measure import Cost, compare, heading, knoten, medians, row

SHORT, LONG = 1_000, 10_000

_copies = itertools.count()


def write_log(path: Path, rows: int) -> None:
    chance, best = random.Random(rows), 1.0
    lines = ["commit\tval_bpb\tmemory_gb\tstatus\tdescription"]
    for number in range(rows):
        value = round(best + chance.uniform(-0.00002, 0.0001), 6)
        status, best = "keep" if value < best else "discard", min(best, value)
        commit = f"{chance.getrandbits(28):07x}"
        lines.append(f"{commit}\t{value}\t44.0\t{status}\tchange setting {number} by a little")
    path.write_text("\n".join(lines))


def imported(scratch: Path, rows: int) -> Cost:
    name = f"runs-{next(_copies)}"
    knoten(scratch, "init", name, "--no-git")
    return knoten(scratch / name, "import", str(scratch / f"{rows}.tsv"))


def flooded(scratch: Path, line: str) -> Cost:
    name = f"runs-{next(_copies)}"
    knoten(scratch, "init", name, "--no-git")
    script = f"yes '{line}' | head -c 200000000"
    return knoten(scratch / name, "run", "--capture", r"loss=loss: (\S+)", "--", "sh", "-c", script)


def run(scratch: Path) -> None:
    for rows in (SHORT, LONG):
        write_log(scratch / f"{rows}.tsv", rows)
    short, long = f"import {SHORT:,} rows", f"import {LONG:,} rows"
    jobs = {short: lambda: imported(scratch, SHORT), long: lambda: imported(scratch, LONG)}
    heading("Experiment logs")
    compare(medians(jobs, 3), long, short, 12)
    for line in ("loss: 0.5", "y"):
        taken = flooded(scratch, line)
        row(f"run --capture, 200 MB of `{line}`", taken, f"{200 / taken.seconds:.0f} MB/s")
