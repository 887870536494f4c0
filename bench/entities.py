"""The verbs on a long-lived `Graph`, against a bare scan of its files."""

import functools
import os
import time
from pathlib import Path

from bench.graphs import Writer
from bench.measure import Cost, compare, heading, medians, timed
from knoten import Graph
from knoten.store.folder import SETTLING_NS

ENTITIES = 10_000


def new_graph(scratch: Path, name: str) -> Graph:
    return Graph(Graph.init(name, parent=scratch, packs=["kg"], git=False).path)


def add(graph: Graph, writer: Writer, count: int) -> list[str]:
    items = [
        {"kind": "concept", "name": writer.prose(3), "description": writer.prose(25)}
        for _ in range(count)
    ]
    return [made["id"] for made in graph.kg.create(items=items, verbose=True)["entities"]]


def run(scratch: Path) -> None:
    writer, graph = Writer(), new_graph(scratch, "entities")
    ids = [key for _ in range(ENTITIES // 1000) for key in add(graph, writer, 1000)]
    pairs = [(ids[n], ids[n // 10]) for n in range(1, 1000)]
    graph.kg.link(links=[{"source_id": a, "target_id": b, "relation": "extends"} for a, b in pairs])
    time.sleep(SETTLING_NS / 1e9)
    batch = "[" + ", ".join(f'get(id="{key}")' for key in ids[:100]) + "]"
    scan = {"scan": lambda: [entry.stat() for entry in os.scandir(graph.root / "nodes")]}
    reads = {
        "get": lambda: graph.kg.get(ids[5000]),
        "neighbors": lambda: graph.kg.neighbors(ids[50]),
        "search": lambda: graph.kg.search("entity", writer.lexicon[300]),
        "a batch of 100 gets": lambda: graph.request(batch),
    }
    writes = {"create": lambda: graph.kg.create("concept", writer.prose(3))}
    heading(f"{ENTITIES:,} entities, in process")
    for group in (reads, writes):
        jobs = {name: timed(work) for name, work in (scan | group).items()}
        medians(jobs, 2)
        costs = medians(jobs, 21)
        for name in group:
            compare(costs, name, "scan", 3 if "batch" in name else 1.5)

    def bulk_of(count: int) -> Cost:
        empty = new_graph(scratch, f"bulk-{time.monotonic_ns()}")
        return timed(lambda: add(empty, writer, count))()

    bulk = medians({f"create {n:,} items": functools.partial(bulk_of, n) for n in (100, 1000)}, 3)
    compare(bulk, "create 1,000 items", "create 100 items", 12)
