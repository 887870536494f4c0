"""Sixteen writers beside four readers."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from knoten import Graph
from stress.ground import Ground, Tally, command, crash_in

WRITERS, READERS = 16, 4


def run(ground: Ground) -> Iterator[Tally]:
    os.environ["KNOTEN_KEY"] = str(ground.key)
    for where in ("plain", "governed"):
        yield _crowd(ground, ground.fresh() / where)


def _crowd(ground: Ground, root: Path) -> Tally:
    tally, finished = (
        Tally(f"{WRITERS} writers beside {READERS} readers, {root.name}"),
        threading.Event(),
    )
    rounds = ground.times(5)

    def write(writer: int) -> None:
        for key in (f"w{writer}x{turn}" for turn in rounds):
            for words in (
                f"commit {key} --type source --status open",
                f"update n1 n2 --result {key}=1",
            ):
                done = command(root, *words.split())
                tally.count("writes", crash_in(done) or (done.stderr if done.returncode else None))

    def read() -> None:
        while not finished.is_set():
            done = command(
                root,
                "match",
                "MATCH (n) WHERE n.id IN ['n1', 'n2'] RETURN DISTINCT n.results",
                "--format",
                "csv",
            )
            torn = done.returncode or len(done.stdout.splitlines()) != 2
            tally.count(
                "reads",
                crash_in(done) or (f"a read saw half a write: {done.stderr}" if torn else None),
            )

    with ThreadPoolExecutor(WRITERS + READERS) as pool:
        readers = [pool.submit(read) for _ in range(READERS)]
        try:
            list(pool.map(write, range(WRITERS)))
        finally:
            finished.set()
        for reader in readers:
            reader.result()
    graph, expected = Graph(root), WRITERS * len(rounds)
    kept = (
        graph.index(types="source").total,
        *(len(graph.show(key).results) for key in ("n1", "n2")),
    )
    tally.faults += [f"only {kept} of {expected} writes are there"] * (set(kept) != {expected})
    if root.name == "governed" and not ((audit := graph.govern.audit()).conforms and audit.covered):
        tally.faults.append("the audit fails")
    return tally
