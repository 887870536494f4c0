"""Usage: python -m bench [PART ...] [--sizes N ...]"""

import argparse
import compileall
import os
import platform
import tempfile
from pathlib import Path

from bench import nodes
from knoten.resources import PACKAGE

parser = argparse.ArgumentParser()
parser.add_argument(
    "--sizes", nargs="+", type=int, choices=nodes.ROUNDS, default=list(nodes.ROUNDS)
)
options = parser.parse_args()

compileall.compile_dir(PACKAGE, quiet=1)  # as an installed package is
print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
with tempfile.TemporaryDirectory() as scratch:
    os.environ["KNOTEN_CACHE_DIR"] = os.path.join(scratch, "cache")
    nodes.run(Path(scratch), options.sizes)
