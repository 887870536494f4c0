"""Graphs of runs for the page's tests, and a way to read many states of one page."""

import json
import random
from urllib.parse import urlencode

from tests.lab import DATA
from tests.runs_by_hand import diff, file_run

LOSS = "name: lab\nmetrics:\n  loss: {goal: min}\n"


def fragment(view="runs", **settings):
    return f"{view}?{urlencode(settings)}"


def autoresearch(lab):
    lab.graph.import_file(DATA / "logs/autoresearch/results.tsv")
    return lab.graph


def seeds(*values, first=0):
    """The text under a run's `knoten` for seeds that gave these losses."""
    entries = [{"seed": n, "results": {"loss": value}} for n, value in enumerate(values, first)]
    return f"seeds: {json.dumps(entries)}"


def random_night(lab, seed, size=14):
    """A loop with seeds, reruns, crashes, flags and all kinds of edit. A second series follows."""
    lab.config(LOSS)
    chance, values, base, record = random.Random(seed), {"LR": 1, "WIDTH": 64, "SEED": 0}, None, 1
    for step in range(1, size + 1):
        name, new = chance.choice(list(values)), chance.randrange(2, 50)
        edit = chance.choice(
            [diff(f"{name} = {values[name]}", f"{name} = {new}")] * 4
            + [diff("# old", "# new"), diff("x = relu(x)", f"x = act{new % 2}(x)"), None]
        )
        centre = record + chance.gauss(0, 0.05)
        count = chance.choice([1, 1, 2, 3]) if seed % 3 else 1
        draws = [round(chance.gauss(centre, 0.01), 4) for _ in range(count)]
        loss = round(sum(draws) / count, 6)
        status = "kept" if step == 1 or loss < record else "discarded"
        own = [seeds(*draws, first=chance.choice([0, 0, 5]))] if count > 1 else []
        if step == 1 and seed % 4 == 2:
            own.append("noise: 0.02")
        file_run(
            lab,
            step,
            loss,
            base,
            edit if base else "",
            own=", ".join(own),
            cmd=f"python train.py{chance.choice(['', '', ' --batch 32', ' --batch 64'])}",
            status="crashed" if step == 5 else status,
            series="night" if step < size - 2 else "morning",
            results=f"{{loss: {loss}, speed: {{train: {new}.5}}, device: gpu{new % 2}}}",
        )
        if status == "kept" and step != 5:
            base, record = step, loss
            values |= {name: new} if edit and f"+{name} =" in edit else {}
    if seed % 3:
        lab.node("again", f"mp:supports=r{base}", type="replication", results="{loss: 0.95}")
    return [f"r{step}" for step in range(1, size + 1)]


def sweep(lab, size=60):
    """Trials in which `lr` is drawn on a log scale and crashes when high, and `dropout` is idle."""
    chance, rows = (
        random.Random(1),
        ["number,value,params_lr,params_dropout,params_optimizer,state"],
    )
    for number in range(size):
        power, optimizer = chance.uniform(-5, -1), chance.choice(["adam", "sgd"])
        value, state = ("", "FAIL") if power > -1.4 else (1 + (power + 3) ** 2, "COMPLETE")
        rows.append(f"{number},{value},{10**power},{chance.random()},{optimizer},{state}")
    lab.graph.import_file(lab.write("study.csv", "\n".join(rows)), metric="value:min")
    return lab.graph
