"""Two-hop patterns, from one node and over the whole graph."""

import functools
import time
from pathlib import Path

from bench.graphs import Writer
from bench.measure import compare, heading, knoten, medians
from knoten.store.folder import SETTLING_NS

SMALL, LARGE = 5_000, 50_000
COUNT = "MATCH (a)-->(b)-->(c) RETURN count(*)"


def run(scratch: Path) -> None:
    roots = {size: scratch / f"patterns-{size}" for size in (SMALL, LARGE)}
    node = [Writer().graph(root, size) for size, root in roots.items()][-1][1000]
    time.sleep(SETTLING_NS / 1e9)
    near = f"MATCH (a {{id: '{node}'}})<--(b)<--(c) RETURN c.id, c.title"
    jobs = {
        "show": lambda: knoten(roots[LARGE], "show", node),
        "two hops from one node": lambda: knoten(roots[LARGE], "match", near),
    }
    jobs |= {
        f"count them all, {n:,}": functools.partial(knoten, roots[n], "match", COUNT) for n in roots
    }
    medians(jobs, 1)
    costs = medians(jobs, 5)
    heading(f"Patterns on {LARGE:,} nodes")
    compare(costs, "two hops from one node", "show", 1.5)
    compare(costs, f"count them all, {LARGE:,}", f"count them all, {SMALL:,}", 12)
