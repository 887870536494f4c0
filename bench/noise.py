"""How often the mark "within noise" is right, in simulated loops whose true effects are known.

Each loop measures its baseline with five seeds, and then keeps every edit that improves on the last
keep. The nodes are real, and the marks are those that knoten gives them.
"""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from knoten import Graph

LOOPS, RUNS, SEEDS = 1000, 40, 5
SIGMA, CLEAR_GAIN = 0.01, 8
RUN = """\
---
type: run
status: {status}
series: loop-{loop}
step: {step}
metric: loss
{links}knoten:
  edit: {place}
{seeds}results:
  loss: {loss!r}
repro:
  cmd: python train.py
  commit: c{loop}
  exit_code: 0
---

# Idea {step}
{edit}"""
EDIT = "\n## Edit\n```diff\n--- a/train.py\n+++ b/train.py\n@@ -0,0 +1 @@\n+idea_{}(model)\n```\n"


class Attempt(NamedTuple):
    id: str
    gain: float
    """The true one, in standard deviations."""
    is_kept: bool


def true_gain(chance: random.Random) -> float:
    """One idea in twenty is a clear gain. Of the others 15% help, 30% do nothing, and 55% hurt."""
    if chance.random() < 0.05:
        return CLEAR_GAIN
    kind = chance.random()
    if kind < 0.15:
        return chance.expovariate(1)
    return 0 if kind < 0.45 else -chance.expovariate(1 / 3)


def write_baseline(root: Path, loop: int, chance: random.Random) -> float:
    """Files a loop's first run, and gives the mean of its seeds."""
    draws = [chance.gauss(3, SIGMA) for _ in range(SEEDS)]
    seeds = "  seeds:\n" + "".join(
        f"    - {{seed: {seed}, results: {{loss: {draw!r}}}}}\n" for seed, draw in enumerate(draws)
    )
    mean = sum(draws) / SEEDS
    text = RUN.format(
        status="kept", loop=loop, step=1, links="", place="none", seeds=seeds, loss=mean, edit=""
    )
    (root / f"nodes/run-{loop}-1.md").write_text(text)
    return mean


def write_loop(root: Path, loop: int) -> Iterator[Attempt]:
    """Files the runs that the marks are about: the keeps, and all clear gains.

    Any other discard has an edit of its own, so it can change no mark.
    """
    chance = random.Random(loop)
    truth, record, base = 3.0, write_baseline(root, loop, chance), f"run-{loop}-1"
    for step in range(2, RUNS + 1):
        gain = true_gain(chance)
        loss = chance.gauss(truth - gain * SIGMA, SIGMA)
        attempt = Attempt(f"run-{loop}-{step}", gain, loss < record)
        if attempt.is_kept or gain == CLEAR_GAIN:
            text = RUN.format(
                status="kept" if attempt.is_kept else "discarded",
                links=f"links:\n  - {{rel: kn:builtOn, to: {base}}}\n",
                place="section",
                edit=EDIT.format(step),
                seeds="",
                loop=loop,
                step=step,
                loss=loss,
            )
            (root / f"nodes/{attempt.id}.md").write_text(text)
            yield attempt
        if attempt.is_kept:
            truth, record, base = truth - gain * SIGMA, loss, attempt.id


def share(what: str, outcomes: list[bool], least: float) -> None:
    part = sum(outcomes) / len(outcomes)
    met = "yes" if part >= least else "NO"
    print(f"| {what} | {len(outcomes):,} | {part:.1%} | {least:.0%} | {met} |")


def run(scratch: Path) -> None:
    root = scratch / "noise"
    (root / "nodes").mkdir(parents=True)
    (root / "graph.yaml").write_text("name: noise\nmetrics:\n  loss: {goal: min}\n")
    attempts = [attempt for loop in range(LOOPS) for attempt in write_loop(root, loop)]
    rows = Graph(root).index(types="run", limit=None).nodes
    marks = {row.id: row.run.within_noise for row in rows}
    lucky = [marks[each.id] is True for each in attempts if each.is_kept and each.gain <= 0]
    clear = [marks[each.id] is False for each in attempts if each.gain == CLEAR_GAIN]
    print(f"\n{LOOPS:,} simulated loops of {RUNS} runs, with noise learnt from {SEEDS} seeds\n")
    print("| share | of | measured | target | met |\n|---|--:|--:|--:|---|")
    share("keeps that do not help, and are marked", lucky, 0.85)
    share(f"gains of {CLEAR_GAIN} standard deviations that are not marked", clear, 0.9)
