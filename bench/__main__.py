"""Usage: python -m bench [--parts PART ...] [--sizes N ...]"""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from bench import (
    entities,
    governance,
    histories,
    lean,
    loops,
    mounts,
    nodes,
    noise,
    notes,
    page,
    page_search,
    past,
    patterns,
    recall,
    repeats,
    runs,
)

PARTS = {
    "histories": histories,
    "past": past,
    "lean": lean,
    "runs": runs,
    "notes": notes,
    "loops": loops,
    "page": page,
    "page_search": page_search,
    "entities": entities,
    "patterns": patterns,
    "governance": governance,
    "mounts": mounts,
    "recall": recall,
    "repeats": repeats,
    "noise": noise,
}

parser = argparse.ArgumentParser()
parser.add_argument("--parts", nargs="+", choices=["nodes", *PARTS], default=["nodes", *PARTS])
parser.add_argument(
    "--sizes", nargs="+", type=int, choices=nodes.ROUNDS, default=list(nodes.ROUNDS)
)
options = parser.parse_args()

print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
with tempfile.TemporaryDirectory() as scratch:
    os.environ["KNOTEN_CACHE_DIR"] = os.path.join(scratch, "cache")
    if "nodes" in options.parts:
        nodes.run(Path(scratch), options.sizes)
    for name in (name for name in PARTS if name in options.parts):
        PARTS[name].run(Path(scratch))
