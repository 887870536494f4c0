"""What every trial starts from, and how its outcome is counted."""

import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from knoten import Graph

KNOTEN = str(Path(sys.executable).with_name("knoten"))
LOG = "commit\tloss\tstatus\tdescription\n" + "".join(
    f"a{n}\t0.{99 - n}\t{('keep', 'discard')[n % 2]}\ttry {n}\n" for n in range(12)
)
POLICY = "policies: [{id: named, targets: idea, claim: 'ASK { $target :name ?name }'}]\n"


class Tally:
    def __init__(self, name: str) -> None:
        self.name = name
        self.outcomes: Counter[str] = Counter()
        self.faults: list[str] = []

    def count(self, outcome: str, fault: str | None = None) -> None:
        self.outcomes["at fault" if fault else outcome] += 1
        self.faults += [fault] if fault else []

    def __str__(self) -> str:
        told = ", ".join(f"{count:,} {outcome}" for outcome, count in self.outcomes.most_common())
        return f"| {self.name} | {self.outcomes.total():,} | {told} | {len(self.faults)} |"


class Ground:
    """A folder with a plain graph, a governed one, an overlay, a clone, a log and a bundle."""

    def __init__(self, scratch: Path, scale: float) -> None:
        self.random = random.Random(11)
        self.scratch, self._scale, self._template = scratch, scale, scratch / "template"
        (folder := self._template).mkdir()
        self.key = scratch / "key"
        for key in (self.key, scratch / "other"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        (folder / "results.tsv").write_text(LOG)
        for name in ("plain", "governed", "synced"):
            self._fill(
                Graph(Graph.init(name, parent=folder, packs=["kg"], git=name == "synced").path)
            )
        subprocess.run(["git", "init", "-q", "--bare", folder / "hub.git"], check=True)
        subprocess.run(
            ["git", "-C", folder / "synced", "remote", "add", "origin", "../hub.git"], check=True
        )
        (folder / "governed/governance.yaml").write_text(POLICY)
        Graph(folder / "governed", key=self.key).govern.init("keeper")
        overlay = Graph(Graph.init("overlay", parent=folder, overlay="plain").path)
        overlay.update(["n1", "n2"], tags="tried")
        overlay.hide("n5")
        (folder / "theirs").mkdir()
        (folder / "theirs/graph.yaml").write_text("name: theirs\n")
        for name in "xyz":
            Graph(folder / "theirs").commit(name, type="idea", status="open")
        Graph(folder / "theirs").bundle(folder / "theirs.knoten")

    def times(self, usual: int) -> range:
        return range(max(1, round(usual * self._scale)))

    def fresh(self) -> Path:
        shutil.rmtree(folder := self.scratch / "trial", ignore_errors=True)
        return Path(shutil.copytree(self._template, folder))

    def _fill(self, graph: Graph) -> None:
        for number in range(6):
            links = {"prov:wasDerivedFrom": "n0"} if number else {}
            graph.commit(
                f"n{number}", type="idea", status="open", title=f"Idea {number}", links=links
            )
        graph.attach("n0", [self._template / "results.tsv"])
        for name in ("Alpha", "Beta"):
            graph.kg.create("concept", name)
        graph.kg.link("Alpha", "Beta", "extends")


def observed(root: Path) -> str:
    """All that a reader finds there, less the times and random ids that differ between runs."""
    graph = Graph(root)
    checked = graph.validate()
    nodes = [graph.show(row.id).to_json() for row in graph.index(all=True).nodes]
    told = [
        checked.valid,
        *(
            {**node, "frontmatter": {**node["frontmatter"], "repro": 0}, "repro": 0}
            for node in nodes
        ),
    ]
    text = repr(sorted(map(repr, told)))
    if (root / "verdicts").exists():
        audit = graph.govern.audit()
        text += repr((audit.conforms, audit.covered, audit.verdicts))
    return re.sub(r"[0-9a-f]{8}-[0-9a-f-]{27}|\d{4}-\d\d-\d\d[\dT:.Z]*|-[0-9a-f]{4,8}\b", "", text)


def command(
    folder: Path,
    *arguments: object,
    before: Callable[[], None] | None = None,
    through: Sequence[str] = (),
) -> subprocess.CompletedProcess[str]:
    words = [*through, KNOTEN, *map(str, arguments)]
    return subprocess.run(
        words,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        preexec_fn=before,
        timeout=120,
    )


def crash_in(done: subprocess.CompletedProcess[str]) -> str | None:
    if "Traceback" in done.stderr or done.returncode not in (0, 1):
        return f"{' '.join(done.args)[-80:]} ended with {done.returncode}: {done.stderr[-200:]}"
    return None
