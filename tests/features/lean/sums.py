"""The example Lean project, and a stand-in for Lake that replays what Lean said of it."""

import sys

from tests.lab import REPOSITORY

EXAMPLE = REPOSITORY / "examples/lean"
RECORDED = EXAMPLE / "kernel.jsonl"

LAKE = """\
import json, pathlib, sys
with open("lake.log", "a") as log:
    print(json.dumps([sys.argv[1:], sys.stdin.read()]), file=log)
code = pathlib.Path(f"{sys.argv[1]}.code")
if code.exists():
    print("error: it went wrong")
    sys.exit(int(code.read_text()))
if sys.argv[1] == "env":
    sys.stdout.buffer.write(pathlib.Path("kernel.jsonl").read_bytes())
"""


def program(path, source):
    path.write_text(f"#!{sys.executable}\n{source}")
    path.chmod(0o755)
    return path


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")
