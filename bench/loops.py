"""What a loop waits for once its series is long: `run`, `tried`, `digest` and `track`."""

import functools
import itertools
import random
import subprocess
import time
from pathlib import Path

from bench.measure import FLOOR, Cost, compare, cost, git, heading, knoten, medians, python, timed
from knoten import Graph
from knoten.store.folder import SETTLING_NS

SHORT, LONG = 500, 5_000
ROUNDS = 11
NAMES = [f"SETTING_{number}" for number in range(40)]
COMMAND = ["sh", "-c", "echo loss: 9"]
CAPTURE = r"loss: (\S+)"
CONFIG = "name: loop\nmetrics:\n  loss: {goal: min}\n"
BUILT_ON = "links:\n  - {{rel: kn:builtOn, to: {}}}\n"
RUN = """\
---
type: run
status: {status}
created: "2026-03-14"
series: night
step: {step}
metric: loss
{links}knoten:
  edit: section
results:
  loss: {loss}
repro:
  cmd: "sh -c 'echo loss: 9'"
  cwd: .
  commit: {commit}
  diff: code.diff
  capture:
    loss: '{capture}'
  exit_code: 0
  seconds: 300.0
attachments: [code.diff]
---

# {title}

## Edit
```diff
{edit}```

## Output
```text
loss: {loss}
```
"""
TRACKED = """\
---
type: run
status: {status}
created: "2026-03-14"
series: night
step: {step}
metric: loss
{links}knoten:
  params: {{width: {step}}}
results:
  loss: {loss}
repro:
  seconds: 300.0
---

# Wider layers
"""

Settings = dict[str, int]


def script(settings: Settings) -> str:
    return "".join(f"{name} = {value}\n" for name, value in settings.items())


def diff(old: Settings, new: Settings) -> str:
    lines = ["--- a/train.py", "+++ b/train.py", f"@@ -1,{len(old)} +1,{len(new)} @@"]
    for name, value in old.items():
        same = [f" {name} = {value}"]
        lines += same if value == new[name] else [f"-{name} = {value}", f"+{name} = {new[name]}"]
    return "\n".join(lines) + "\n"


def edit(name: str, old: int, new: int) -> str:
    return diff({name: old}, {name: new})


class Loop:
    """A repository with a script, and a graph with one series of runs as `run` files them."""

    def __init__(self, folder: Path, size: int) -> None:
        self.code, self.root = folder / "code", folder / "memory"
        self.random = random.Random(size)
        self.kept = dict.fromkeys(NAMES, 100)
        self.code.mkdir(parents=True)
        (self.code / "train.py").write_text(script(self.kept))
        for arguments in (["init", "-qb", "night"], ["add", "."], ["commit", "-qm", "Start"]):
            git(self.code, *arguments)
        (self.root / "nodes").mkdir(parents=True)
        (self.root / "graph.yaml").write_text(CONFIG)
        self._write_runs(size)

    def _write_runs(self, size: int) -> None:
        commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=self.code, text=True)
        committed, best, links = self.kept, 3.0, ""
        for step in range(1, size + 1):
            name, value = self._idea()
            loss = round(best + self.random.uniform(-0.001, 0.02), 6)
            is_kept = step == 1 or loss < best
            run_id, tried = f"run-night-{step:04}-{step * 7:04x}", self.kept | {name: value}
            text = RUN.format(
                status="kept" if is_kept else "discarded",
                title=f"Set {name} to {value}",
                edit=edit(name, self.kept[name], value),
                commit=commit.strip(),
                capture=CAPTURE,
                step=step,
                links=links,
                loss=loss,
            )
            (self.root / f"nodes/{run_id}.md").write_text(text)
            (self.root / "attachments" / run_id).mkdir(parents=True)
            (self.root / "attachments" / run_id / "code.diff").write_text(diff(committed, tried))
            if is_kept:
                self.kept, best = tried, loss
                links = BUILT_ON.format(run_id)

    def _idea(self) -> tuple[str, int]:
        return self.random.choice(NAMES), self.random.randrange(101, 400)

    def run(self) -> Cost:
        """Tries one more edit, and gives what `run` added to the command."""
        name, value = self._idea()
        (self.code / "train.py").write_text(script(self.kept | {name: value}))
        title = f"Set {name} to {value}"
        taken = knoten(self.code, "-C", str(self.root), "run", "--title", title, "--", *COMMAND)
        return taken._replace(seconds=taken.seconds - cost(self.code, *COMMAND).seconds)


def reads(loop: Loop) -> None:
    question = loop.code.with_name("question.diff")
    question.write_text(edit(NAMES[0], 100, 200))
    commands = {
        "tried": ["tried", "--diff", str(question)],
        "digest": ["digest"],
        "prime": ["prime"],
    }
    jobs = {name: functools.partial(knoten, loop.root, *words) for name, words in commands.items()}
    works = list(jobs)
    jobs["floor"] = functools.partial(python, loop.root, FLOOR)
    medians(jobs, 2)
    costs = medians(jobs, ROUNDS)
    for work in works:
        compare(costs, work, "floor", 4)


def runs(short: Loop, long: Loop) -> None:
    few, many = f"run at {SHORT:,}", f"run at {LONG:,}"
    jobs = {few: short.run, many: long.run}
    medians(jobs, 2)
    compare(medians(jobs, ROUNDS), many, few, 1.5)


def tracked_graph(root: Path, size: int) -> Path:
    """A graph with one series of runs as `track` files them."""
    (root / "nodes").mkdir(parents=True)
    (root / "graph.yaml").write_text(CONFIG)
    links = ""
    for step in range(1, size + 1):
        run_id, status = f"run-night-{step:04}", "kept" if step % 20 == 1 else "discarded"
        loss = 3 - step / size if status == "kept" else 4
        text = TRACKED.format(status=status, step=step, links=links, loss=loss)
        (root / f"nodes/{run_id}.md").write_text(text)
        if status == "kept":
            links = BUILT_ON.format(run_id)
    return root


def tracks(root: Path, work: str) -> None:
    graph, widths = Graph(root), itertools.count(LONG + 1)

    def track() -> None:
        params = {"width": next(widths)}
        with graph.track("Wider layers", series="night", metric="loss:min", params=params) as run:
            run.log(loss=9.0)

    jobs = {work: timed(track), "floor": functools.partial(python, root, FLOOR)}
    medians(jobs, 2)
    compare(medians(jobs, ROUNDS), work, "floor", 1)


def run(scratch: Path) -> None:
    short, long = (Loop(scratch / f"loop-{size}", size) for size in (SHORT, LONG))
    tracked = tracked_graph(scratch / "tracked", LONG)
    time.sleep(SETTLING_NS / 1e9)
    heading(f"A series of {LONG:,} runs")
    reads(long)
    runs(short, long)
    tracks(tracked, "track")
    tracks(long.root, "track, among runs with diffs")
