"""How well `tried` and `query` find the earlier twin of a repeated experiment.

KNOTEN_REPEATS names a folder with runs.jsonl ({pr, description, status, diff}) and same-edit.tsv,
which gives for each repeat its `pr` and those of its `earlier` twins.
"""

import csv
import json
import os
import re
from pathlib import Path

from knoten import Graph

FIRST, TOP_THREE = 0.70, 0.88
DELIBERATE = re.compile(r"(?i)\bseeds?\b|^baseline\b")
"""The title of a run that repeats another on purpose."""


def run(scratch: Path) -> None:
    if not (folder := os.environ.get("KNOTEN_REPEATS")):
        print("\nRepeats were not measured: KNOTEN_REPEATS is not set.")
        return
    lines = Path(folder, "runs.jsonl").read_text("utf-8").split("\n")
    rows = [json.loads(line) for line in lines if line]
    with Path(folder, "same-edit.tsv").open(encoding="utf-8") as file:
        twins = {
            int(row["pr"]): set(map(int, row["earlier"].split(",")))
            for row in csv.DictReader(file, delimiter="\t")
        }
    print(f"\n{len(twins)} repeats among {len(rows)} runs\n")
    print("| work | measured | target | met |\n|---|---|---|---|")
    report_same(imported(scratch / "repeats-all", rows), rows, twins)
    report_ranks(twin_ranks(scratch / "repeats-so-far", rows, twins))


def imported(root: Path, rows: list[dict]) -> Graph:
    """The graph at `root`, once it has the rows that it lacked."""
    root.mkdir(exist_ok=True)
    (root / "graph.yaml").touch()
    log = root.with_suffix(".jsonl")
    log.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
    graph = Graph(root)
    graph.import_file(log)
    return graph


def report_same(graph: Graph, rows: list[dict], twins: dict[int, set[int]]) -> None:
    found, pairs, unlisted = 0, 0, []
    for step, row in enumerate(rows, 1):
        same = graph.tried(diff=row["diff"]).same
        earlier = {rows[run.step - 1]["pr"] for run in same if run.step < step}
        listed = twins.get(row["pr"], set())
        found += bool(earlier & listed)
        pairs += len(earlier)
        unlisted += [f"{row['pr']} = {other}" for other in sorted(earlier - listed)]
    line("`tried` gives an earlier twin", f"{found} of {len(twins)}", "all", found == len(twins))
    others = f"{len(unlisted)} of {pairs}: {', '.join(unlisted) or 'none'}"
    print(f"| pairs called `same` that the list lacks, to be read | {others} | | |")


def twin_ranks(root: Path, rows: list[dict], twins: dict[int, set[int]]) -> list[int | None]:
    """The place of each repeat's best twin, in a graph that holds only the runs before it."""
    ranks = []
    for count, row in enumerate(rows):
        if row["pr"] in twins and not DELIBERATE.search(row["description"]):
            claims = imported(root, rows[:count]).query(row["description"], limit=3).claims
            found = [rows[claim.run.step - 1]["pr"] in twins[row["pr"]] for claim in claims]
            ranks.append(found.index(True) + 1 if any(found) else None)
    return ranks


def report_ranks(ranks: list[int | None]) -> None:
    for place, most, mark in (("first", 1, FIRST), ("in the top three", 3, TOP_THREE)):
        hits = sum(rank is not None and rank <= most for rank in ranks)
        measured = f"{hits} of {len(ranks)} ({hits / len(ranks):.0%})"
        line(f"`query` puts a twin {place}", measured, f"{mark:.0%}", hits / len(ranks) >= mark)


def line(work: str, measured: str, target: str, met: bool) -> None:
    print(f"| {work} | {measured} | {target} | {'yes' if met else 'NO'} |", flush=True)
