"""Importing a log and a study, each at two lengths, and running a command that prints a lot."""

import functools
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


def write_study(path: Path, trials: int) -> None:
    """A study of the real Optuna, in its journal."""
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    chance, bounds = random.Random(trials), optuna.distributions.FloatDistribution(0, 1)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(storage=JournalStorage(JournalFileBackend(str(path))))
    for _ in range(trials):
        params = {name: chance.random() for name in ("lr", "dropout", "decay")}
        trial = optuna.trial.create_trial(
            params=params, distributions=dict.fromkeys(params, bounds), value=chance.random()
        )
        study.add_trial(trial)


def imported(scratch: Path, file: str) -> Cost:
    name = f"runs-{next(_copies)}"
    knoten(scratch, "init", name, "--no-git")
    return knoten(scratch / name, "import", str(scratch / file))


def flooded(scratch: Path, line: str) -> Cost:
    name = f"runs-{next(_copies)}"
    knoten(scratch, "init", name, "--no-git")
    script = f"yes '{line}' | head -c 200000000"
    return knoten(scratch / name, "run", "--capture", r"loss=loss: (\S+)", "--", "sh", "-c", script)


def run(scratch: Path) -> None:
    heading("Experiment logs")
    for unit, write in (("rows", write_log), ("trials", write_study)):
        jobs = {}
        for size in (SHORT, LONG):
            write(scratch / f"{size}.{unit}", size)
            jobs[f"import {size:,} {unit}"] = functools.partial(imported, scratch, f"{size}.{unit}")
        short, long = jobs
        compare(medians(jobs, 3), long, short, 12)
    for line in ("loss: 0.5", "y"):
        taken = flooded(scratch, line)
        row(f"run --capture, 200 MB of `{line}`", taken, f"{200 / taken.seconds:.0f} MB/s")
