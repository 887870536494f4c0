"""Usage: python -m census [--without CHECK] [--manifest FILE]"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from census.report import SELF_CHECK, Census
from census.world import CHECKS

parser = argparse.ArgumentParser()
parser.add_argument("--without", nargs="+", choices=CHECKS, default=[], help="switch these off")
parser.add_argument("--manifest", type=Path, default=Path("census-manifest.json"))
options = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    os.environ["KNOTEN_CACHE_DIR"] = os.path.join(scratch, "cache")
    census = Census(Path(scratch), options.without)

print("| figure | knoten | the paper | met |\n|---|---|---|---|")
for figure in census.figures():
    print(
        f"| {figure.name} | {figure.ours} | {figure.paper} | {'yes' if figure.is_met else 'NO'} |"
    )
for arm, kind, told, paper in (
    ("gated", "tally", "a write that a policy applies to", 2.7),
    ("gated", "note", "one that none applies to", 1.3),
    ("control", "note", "one in the control arm", 0.7),
):
    ours = f"{census.milliseconds(arm, kind):.1f} ms"
    print(f"| median of {told} | {ours} | {paper} ms, on another machine | |")
print(f"\n{SELF_CHECK}")
print("The paper's outside checker, SARC, was not run.")
options.manifest.write_text(json.dumps(census.manifest, indent=1) + "\n")
print(f"The manifest is in {options.manifest}.")
if astray := census.astray():
    print(f"Not as expected: {', '.join(astray)}")
sys.exit(bool(astray) or not all(figure.is_met for figure in census.figures()))
