"""One query over ten mounts, against one graph of the same size."""

import time
from pathlib import Path

from bench.graphs import Writer
from bench.measure import compare, heading, knoten, medians
from knoten.store.folder import SETTLING_NS

MOUNTS, EACH = 10, 5_000


def run(scratch: Path) -> None:
    writer, names = Writer(), [f"part{number}" for number in range(MOUNTS)]
    for name in names:
        writer.graph(scratch / name, EACH)
    writer.graph(one := scratch / "in-one", MOUNTS * EACH)
    (many := scratch / "mounting").mkdir()
    mounts = ", ".join(f"{name}: ../{name}" for name in names)
    (many / "graph.yaml").write_text(
        f"mounts: {{{mounts}}}\ndatasets: {{all: [{', '.join(names)}]}}\n"
    )
    time.sleep(SETTLING_NS / 1e9)
    words = " ".join(writer.lexicon[rank] for rank in (40, 300, 2000))
    jobs = {
        "one graph": lambda: knoten(one, "query", words),
        "query over ten mounts": lambda: knoten(many, "query", words, "--in", "all"),
    }
    medians(jobs, 1)
    heading(f"{MOUNTS} mounts of {EACH:,} nodes")
    compare(medians(jobs, 7), "query over ten mounts", "one graph", 2)
