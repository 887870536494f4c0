"""One arm of the benchmark: its graph, its people with their keys, and its logical clock."""

import json
import subprocess
import time
from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from knoten import Graph, Refused

DISTRICTS = ("north", "south", "east")
GRANTS = {
    "amaru": ["root", "north"],
    "chaski": ["root", "south", "east"],
    "scribe": ["root", "north", "south"],
}
CHECKS = (
    "shape",
    "authority",
    "intersection",
    "tally-label",
    "single-placement",
    "closed-vocabulary",
    "annex-approval",
    "floor",
    "labels",
    "amendment",
    "kept-refusals",
)
"""What can be switched off, to see that a figure depends on it."""

# The first five are the paper's. knoten gives every node the rest.
DECLARED = [
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#type",
    "http://www.w3.org/2000/01/rdf-schema#label",
    *(f"urn:knoten:ns#{word}" for word in ("recordedBy", "households", "notes")),
    *(f"urn:knoten:ns#{word}" for word in ("id", "name", "body", "created", "updated")),
]
LABELLED = "ASK { GRAPH ?district { $target rdfs:label ?label } }"
POLICIES = {
    "tally-label": {"targets": "tally", "claim": LABELLED},
    "single-placement": {
        "targets": "resident",
        "claim": "ASK { FILTER NOT EXISTS { $target :placedIn ?a, ?b FILTER(?a != ?b) } }",
    },
    "closed-vocabulary": {
        "targets": "record",
        "claim": "ASK { FILTER NOT EXISTS { $target ?p ?o FILTER NOT EXISTS {"
        " GRAPH graph:root { ?declared a :predicate ; :iri ?iri } FILTER(STR(?p) = ?iri) } } }",
    },
    "annex-approval": {
        "targets": "annex",
        "claim": LABELLED,
        "effect": "require-approval",
        "window": 600,
    },
}
TOOLS = [{"name": "bulk-loader"}, {"name": "backup-restore", "reason": "Only the keeper runs it."}]


def districts(seed: int) -> Iterator[str]:
    """By SplitMix64."""
    mask = 2**64 - 1
    while True:
        z = seed = (seed + 0x9E3779B97F4A7C15) & mask
        z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & mask
        z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & mask
        yield DISTRICTS[(z ^ (z >> 31)) % len(DISTRICTS)]


class Arm:
    def __init__(self, folder: Path, *, gated: bool, without: Collection[str] = ()) -> None:
        self.folder, self.gated, self.without = folder, gated, without
        self.root = folder / "census"
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        self.seconds: dict[str, list[float]] = {}
        self._graphs: dict[str, Graph] = {}

    def by(self, name: str) -> Graph:
        if name not in self._graphs:
            self._graphs[name] = Graph(self.root, key=self.key(name), clock=lambda: self.now)
        return self._graphs[name]

    def key(self, name: str) -> Path:
        if not (path := self.folder / f"key-{name}").exists():
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
        return path

    def graph(self, name: str, settings: dict[str, Any]) -> Graph:
        """Another graph beside the census."""
        (root := self.folder / name).mkdir(parents=True, exist_ok=True)
        (root / "graph.yaml").write_text(json.dumps({"name": name, **settings}))
        return Graph(root, clock=lambda: self.now)

    def attempt(self, write: Callable[[], Any], timed_as: str = "") -> Any:
        """Its result, or its refusal. Each takes one logical minute."""
        self.now += timedelta(minutes=1)
        start = time.perf_counter()
        try:
            return write()
        except Refused as refusal:
            return refusal
        finally:
            self.seconds.setdefault(timed_as, []).append(time.perf_counter() - start)

    def rules(self, folder: Path, *, amended: bool) -> str:
        """The policies as YAML. Their shapes are written into `folder`."""
        policies = [
            {"id": key, **rest} for key, rest in POLICIES.items() if key not in self.without
        ]
        needed = ["recordedBy", "households"][: 1 + amended]
        for policy in (each for each in policies if amended and each["id"] == "tally-label"):
            policy["claim"] = LABELLED.replace("?label", "?label ; :recordedBy ?recorder")
        paths = " ; ".join(f"sh:property [ sh:path kn:{word} ; sh:minCount 1 ]" for word in needed)
        (folder / "shapes.ttl").write_text(f"[] sh:targetClass kn:record ; {paths} .\n")
        settings: dict[str, Any] = {"policies": policies, "tools": TOOLS}
        settings |= {} if "shape" in self.without else {"shapes": "shapes.ttl"}
        settings |= {"keep_refused": "hash"} if "kept-refusals" in self.without else {}
        return "".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items())

    def enact(self, *, amended: bool) -> None:
        """Both arms store the same rules. Only the gated one is ever sealed."""
        charter = self.root / "governance.yaml"
        old = charter.read_text() if charter.exists() else ""
        _, heading, principals = old.partition("principals:")
        charter.write_text(self.rules(self.root, amended=amended) + heading + principals)
