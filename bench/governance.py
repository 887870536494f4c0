"""What the gate adds to a write on a long-lived `Graph`, and how the record's length tells."""

import functools
import itertools
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from bench.graphs import Writer
from bench.measure import compare, heading, knoten, medians, timed
from knoten import Graph
from knoten.features.requests.parser import MOST_CALLS
from knoten.store.folder import SETTLING_NS

NODES, LENGTHS = 1000, (100, 1000, 10_000)
POLICY = """\
policies:
  - id: one-of-a-kind
    targets: experiment
    claim: ASK { $target :name ?n FILTER NOT EXISTS { ?o :name ?n FILTER(?o != $target) } }
"""


def governed(root: Path, key: Path) -> Graph:
    (root / "governance.yaml").write_text(POLICY)
    graph = Graph(root, key=key)
    graph.govern.init("keeper")
    return graph


def run(scratch: Path) -> None:
    key, numbers = scratch / "key", itertools.count()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    for name in ("plain", "unmet", "met"):
        Writer().graph(scratch / name, NODES)

    def write(graph: Graph, kind: str) -> None:
        number, links = next(numbers), {"prov:wasDerivedFrom": "question-main"}
        graph.commit(f"n{number}", type=kind, status="open", title=f"Try {number}", links=links)

    graphs = {
        "an ungoverned write": (Graph(scratch / "plain"), "idea"),
        "no policy applies": (governed(scratch / "unmet", key), "idea"),
        "a SPARQL policy applies": (governed(scratch / "met", key), "experiment"),
    }
    time.sleep(SETTLING_NS / 1e9)
    jobs = {name: timed(functools.partial(write, *given)) for name, given in graphs.items()}
    medians(jobs, 3)
    costs = medians(jobs, 41)
    heading(f"Governed writes on {NODES:,} nodes, in process")
    compare(costs, "no policy applies", "an ungoverned write", 2)
    compare(costs, "a SPARQL policy applies", "an ungoverned write", 3)
    long_records(scratch, key)


def edit_in_one_request(graph: Graph, ids: list[str], numbers: Iterable[int]) -> None:
    """Each edit gets its own verdict, as it would alone, but they share one scan and one flush."""
    calls = (
        f'knoten.update(nodes="{ids[number % len(ids)]}", fields={{"seen": {number}}})'
        for number in numbers
    )
    answer = graph.request(" | ".join(calls))
    if answer["status"] != "success":
        sys.exit(f"an edit failed: {next(row for row in answer['results'] if not row['ok'])}")


def long_records(scratch: Path, key: Path) -> None:
    """The same hundred nodes, edited again and again."""
    ids, numbers = Writer().graph(scratch / "growing", 100), itertools.count()
    growing, copies = governed(scratch / "growing", key), {}

    def edit(graph: Graph) -> None:
        number = next(numbers)
        graph.update(ids[number % len(ids)], fields={"seen": number})

    for earlier, length in itertools.pairwise((1, *LENGTHS)):
        for done in range(earlier, length, MOST_CALLS):
            count = min(MOST_CALLS, length - done)
            edit_in_one_request(growing, ids, itertools.islice(numbers, count))
        copies[length] = shutil.copytree(growing.root, scratch / f"record-{length}")
    time.sleep(SETTLING_NS / 1e9)
    short, medium, long = LENGTHS
    audits = {
        f"audit {n:,} verdicts": functools.partial(knoten, copies[n], "govern", "audit", "--strict")
        for n in (medium, long)
    }
    writes = {
        f"a write at {n:,}": timed(functools.partial(edit, Graph(copies[n], key=key)))
        for n in (short, long)
    }
    costs = medians(audits, 3)
    medians(writes, 3)
    costs |= medians(writes, 41)
    compare(costs, f"a write at {long:,}", f"a write at {short:,}", 1.5)
    compare(costs, f"audit {long:,} verdicts", f"audit {medium:,} verdicts", 12)
