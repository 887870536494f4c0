"""Usage: python -m stress [--parts PART ...] [--scale FRACTION]"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from stress import crowd, fuzzing, kills, limits, storage, syncing
from stress.ground import Ground

PARTS = {
    "kills": kills,
    "syncing": syncing,
    "storage": storage,
    "crowd": crowd,
    "limits": limits,
    "fuzzing": fuzzing,
}

parser = argparse.ArgumentParser()
parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument("--scale", type=float, default=1, help="of the number of tries")
options = parser.parse_args()

faults = []
print("| tried | times | what came of it | lost or crashed |\n|---|--:|---|--:|")
with tempfile.TemporaryDirectory() as scratch:
    os.environ |= {"KNOTEN_CACHE_DIR": os.path.join(scratch, "cache"), "GIT_CONFIG_NOSYSTEM": "1"}
    os.environ["GIT_CONFIG_GLOBAL"] = settings = os.path.join(scratch, "gitconfig")
    Path(settings).write_text("[user]\nname = stress\nemail = stress@example.org\n")
    ground = Ground(Path(scratch), options.scale)
    for name in options.parts:
        for tally in PARTS[name].run(ground):
            print(tally, flush=True)
            faults += [f"{tally.name}: {fault}" for fault in dict.fromkeys(tally.faults)]
print(*faults[:40], sep="\n")
sys.exit(bool(faults))
