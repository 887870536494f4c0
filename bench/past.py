"""Reading an earlier state, and a node's life in a long history."""

import time
from pathlib import Path

from bench.graphs import Writer
from bench.measure import compare, cost, git, heading, knoten, medians
from knoten.store.folder import SETTLING_NS

NODES = 5_000
EDIT_EVERY = 100


def write_history(root: Path) -> str:
    """A commit for each node. Some also edit one early node, whose id this gives."""
    followed = Writer().graph(root, NODES)[0]
    path = f"nodes/{followed}.md"
    stream = bytearray()
    for number, file in enumerate(sorted((root / "nodes").iterdir())):
        paths = [f"nodes/{file.name}", *["graph.yaml"] * (number == 0)]
        if number and number % EDIT_EVERY == 0:
            text = (root / path).read_text().replace("results:\n", f"results:\n  r{number}: 1\n")
            (root / path).write_text(text)
            paths.append(path)
        stream += b"commit refs/heads/main\n"
        stream += b"committer B <b@example.org> %d +0000\ndata 4\nFile\n" % (1_700_000_000 + number)
        for name in paths:
            data = (root / name).read_bytes()
            stream += b"M 644 inline %b\ndata %d\n%b\n" % (name.encode(), len(data), data)
    git(root, "init", "-q", "-b", "main")
    git(root, "fast-import", "--quiet", stdin=bytes(stream))
    git(root, "reset", "-q")
    return followed


def run(scratch: Path) -> None:
    root = scratch / "past"
    node = write_history(root)
    time.sleep(SETTLING_NS / 1e9)
    jobs = {
        "show": lambda: knoten(root, "show", node),
        "show --as-of": lambda: knoten(root, "show", node, "--as-of", "HEAD~10"),
        "frontier": lambda: knoten(root, "frontier"),
        "frontier --as-of": lambda: knoten(root, "frontier", "--as-of", "HEAD~10"),
        "git log FILE": lambda: cost(root, "git", "log", "--", f"nodes/{node}.md"),
        "log ID": lambda: knoten(root, "log", node, "--all"),
    }
    medians(jobs, 1)
    costs = medians(jobs, 7)
    heading(f"{NODES:,} nodes in as many commits")
    compare(costs, "show --as-of", "show", 3)
    compare(costs, "frontier --as-of", "frontier", 3)
    compare(costs, "log ID", "git log FILE", 3)
