"""SIGKILL at a random instant of every kind of write. The graph must be the old one or the new."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from knoten import Graph, KnotenError
from stress.ground import Ground, Tally, observed

KILLS = 1000
Write = Callable[[Graph], object]

WRITES: dict[str, tuple[str, Write]] = {
    "commit": ("plain", lambda g: g.commit("new", type="idea", status="open")),
    "update": ("plain", lambda g: g.update(["n1", "n2", "n3"], tags="x")),
    "new": ("plain", lambda g: g.new("hypothesis", "new")),
    "idea": ("plain", lambda g: g.idea("Try it colder")),
    "rename": ("plain", lambda g: g.rename("n0", "first")),
    "attach": ("plain", lambda g: g.attach("n1", [g.root.parent / "results.tsv"])),
    "detach": ("plain", lambda g: g.detach("n0", "results.tsv")),
    "run": ("plain", lambda g: g.run("true", "exp", folder=g.root)),
    "import": ("plain", lambda g: g.import_file(g.root.parent / "results.tsv", metric="loss:min")),
    "import a bundle": ("plain", lambda g: g.import_file(g.root.parent / "theirs.knoten")),
    "merge": ("plain", lambda g: g.kg.merge("Alpha", "Beta", force=True)),
    "delete": ("plain", lambda g: g.kg.delete("Beta", hard=True)),
    "request": (
        "plain",
        lambda g: g.request(
            'create(kind="concept", name="C")'
            ' | link(source_id=$prev.id, target_id="Alpha", relation="extends")'
        ),
    ),
    "hide": ("overlay", lambda g: g.hide("n0")),
    "promote": ("overlay", lambda g: g.promote()),
    "sync": ("synced", lambda g: g.sync()),
    "governed commit": (
        "governed",
        lambda g: g.commit("new", type="idea", status="open", title="T"),
    ),
    "governed rename": ("governed", lambda g: g.rename("n0", "first")),
    "grant": (
        "governed",
        lambda g: g.govern.grant("other", g.root.parents[1] / "other.pub", "north"),
    ),
    "delegate": (
        "governed",
        lambda g: g.govern.delegate("other", g.root.parents[1] / "other.pub", "north"),
    ),
}


def run(ground: Ground) -> Iterator[Tally]:
    tally = Tally(f"kills across {len(WRITES)} kinds of write")
    for name, (where, write) in WRITES.items():
        old = _state(ground.fresh(), where)
        write(Graph(ground.fresh() / where, key=ground.key))  # loads what the children will need
        seconds = in_child(ground, (folder := ground.fresh()) / where, write, None)
        new, landed = _state(folder, where), 0
        while landed < len(ground.times(KILLS // len(WRITES))):
            # Files are written at the very end, so every other kill aims at the last quarter.
            patience = ground.random.uniform(landed % 2 * 0.75 * seconds, seconds)
            killed = in_child(ground, (folder := ground.fresh()) / where, write, patience) is None
            seconds *= 1.02 if killed else 0.94  # it follows the machine's load
            if killed:
                landed += 1
                tally.count(*_outcome(ground, folder, where, name, old, new))
    yield tally


def _state(folder: Path, where: str) -> list[str]:
    return [observed(folder / name) for name in [where, *["plain"] * (where == "overlay")]]


def _outcome(
    ground: Ground, folder: Path, where: str, name: str, old: list[str], new: list[str]
) -> tuple[str, str | None]:
    unfinished = " in an unfinished journal" * any(folder.glob("*/.knoten.journal"))
    try:
        seen = _state(folder, where)
        if seen not in (old, new):
            return "", f"{name} left neither the old graph nor the new"
        graph = Graph(folder / where, key=ground.key)
        graph.commit("next", type="source", status="open")
        if not graph.validate().valid or (
            (folder / where / "verdicts").exists() and not graph.govern.audit().covered
        ):
            return "", f"{name} left a graph that the next write did not mend"
    except KnotenError as error:
        return "", f"after {name}: {error}"
    return "left the old graph" if seen == old else f"left the new graph{unfinished}", None


def in_child(ground: Ground, root: Path, write: Write, patience: float | None) -> float | None:
    """How long it took, or None if it was killed before its end."""
    start = time.perf_counter()
    if not (child := os.fork()):
        try:
            os.setsid()
            write(Graph(root, key=ground.key))
        finally:
            os._exit(0)
    if patience is not None:
        time.sleep(patience)
        os.kill(child, signal.SIGKILL)
    killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
    if killed:
        _end_group(child)
    return None if killed else time.perf_counter() - start


def _end_group(leader: int) -> None:
    """The git or the claims' process that the child had started."""
    try:
        os.killpg(leader, signal.SIGKILL)
    except ProcessLookupError:
        return
    time.sleep(0.02)
