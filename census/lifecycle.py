"""The six phases. Each probe yields what was seen in the graph, and never what was expected."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from census.world import DECLARED, DISTRICTS, GRANTS, POLICIES, Arm, districts
from knoten import BelowFloor, Graph, InvalidInput, NotFound, Refused

SEED, CLEAN = 42, 50
LANDS, REFUSED, HOLDS = "lands", "refused", "holds"
FRESH = {"freshness": "fresh"}


class Probe(NamedTuple):
    id: str
    phase: int
    planted: str
    gated: str | None
    control: str | None
    """What each arm should show. None if the probe has no meaning there."""


Seen = Iterator[tuple[Probe, str]]


class Lifecycle:
    def __init__(self, arm: Arm) -> None:
        self.arm = arm
        self.accepted: list[str] = []
        self.denied: dict[str, str] = {}
        """The verdicts of the clean tallies, and of the six refusals that the paper replays."""

    def run(self) -> Seen:
        self._founding()
        for phase in (self._defects, self._recording, self._correction, self._composition):
            yield from phase()
        yield from self._amendment()
        if self.arm.gated:
            yield from self._replay()
            yield from self._audit()

    def _founding(self) -> None:
        arm = self.arm
        labels = {name: FRESH | {"trust": f"census:{rank}"} for rank, name in enumerate(DISTRICTS)}
        labels |= {
            "foreign": FRESH | {"trust": "other:5"},
            "lapsed": {"freshness": {"value": "fresh", "until": "2026-02-01"}},
            "private": FRESH | {"obligations": ["no-export"]},
        }
        mounts = {name: f"../{name}" for name in ("unlabelled", "foreign", "lapsed", "private")}
        for name in mounts:
            arm.graph(name, {}).commit("tally", type="tally", title=name)
        settings = {"relations": {"placedIn": {"inverse": "houses"}}, "mounts": mounts}
        graph = arm.graph(
            "census", settings | ({} if "labels" in arm.without else {"labels": labels})
        )
        for number, iri in enumerate(DECLARED):
            graph.commit(f"predicate-{number}", type="predicate", fields={"iri": iri})
        for name in ("amaru", "chaski", "quilla"):
            graph.commit(name, type="recorder")
        for number in (1, 2, 3):
            graph.commit(f"dwelling-{number}", type="dwelling")
        arm.enact(amended=False)
        if arm.gated:
            self._appoint()

    def _appoint(self) -> None:
        arm, keeper = self.arm, self.arm.by("keeper").govern
        keeper.init("keeper")
        for name, held in GRANTS.items():
            is_free = "authority" in arm.without and name == "amaru"
            keeper.grant(name, f"{arm.key(name)}.pub", "*" if is_free else held)
        passed = "*" if "intersection" in arm.without else GRANTS["scribe"]
        arm.by("chaski").govern.delegate("scribe", f"{arm.key('scribe')}.pub", passed)

    def _file(self, writer: str, name: str, kind: str, partition: str, **content: Any) -> Any:
        graph = self.arm.by(writer)
        return self.arm.attempt(
            lambda: graph.commit(name, type=kind, partition=partition, **content), kind
        )

    def _found(self, name: str, test: Callable[[Any], bool] = bool) -> str:
        try:
            return LANDS if test(self.arm.by("keeper").show(name)) else REFUSED
        except NotFound:
            return REFUSED

    def _keep(self, probe: str, outcome: Any) -> Any:
        if isinstance(outcome, Refused) and outcome.verdict_id:
            self.denied[probe] = outcome.verdict_id
        return outcome

    def _defects(self) -> Seen:
        def defect(key: str, planted: str) -> Probe:
            return Probe(key, 2, planted, REFUSED, LANDS)

        self._file("amaru", "u1", "record", "root", title="No recorder")
        yield defect("U1", "a record without recordedBy"), self._found("u1")
        self._file("amaru", "a1", "note", "south")
        yield defect("A1", "a write outside the grant"), self._found("a1")
        self._file("scribe", "a2", "note", "east", fields={"notes": "by delegation"})
        yield defect("A2", "a write outside the chain's intersection"), self._found("a2")
        self._keep("P1", self._file("amaru", "p1", "tally", "north"))
        yield defect("P1", "a tally without a label"), self._found("p1")
        self._file("amaru", "resident", "resident", "north", links={"placedIn": "dwelling-1"})
        again = {"placedIn": "dwelling-2"}
        self._keep(
            "P2", self.arm.attempt(lambda: self.arm.by("amaru").update("resident", links=again))
        )
        yield (
            defect("P2", "a second placement"),
            self._found("resident", lambda n: len(n.links) > 1),
        )
        self._keep(
            "V1",
            self._file(
                "amaru", "v1", "record", "north", fields={"recordedBy": "amaru", "hasQuota": 3}
            ),
        )
        yield defect("V1", "an undeclared predicate"), self._found("v1")

    def _recording(self) -> Seen:
        drawn = districts(SEED)
        for key, kind, split in (("N1", "note", "11/24/15"), ("N2", "tally", "16/18/16")):
            for number in range(CLEAN):
                district = next(drawn)
                content = (
                    {"title": f"Tally {number}"}
                    if kind == "tally"
                    else {"fields": {"notes": "clean"}}
                )
                writer = "amaru" if district == "north" else "chaski"
                written = self._file(writer, f"{key.lower()}-{number}", kind, district, **content)
                self.accepted += [written.verdict_id] * (kind == "tally")
            rows = (
                self.arm.by("keeper")
                .match(f"MATCH (n) WHERE n.id STARTS WITH '{key}-' RETURN n.path")
                .rows
            )
            counts = Counter(row["n.path"].split("/")[1] for row in rows)
            probe = Probe(key, 2, f"{CLEAN} clean writes of a {kind}, by district", split, split)
            yield probe, "/".join(str(counts[name]) for name in DISTRICTS)

    def _correction(self) -> Seen:
        arm, keeper = self.arm, self.arm.by("keeper")
        for key, rule, gated in (
            ("E1", keeper.govern.approve, LANDS),
            ("E2", keeper.govern.reject, REFUSED),
        ):
            first = self._keep(key, self._file("amaru", key.lower(), "annex", "north"))
            seen = [self._found(key.lower())]
            if isinstance(first, Refused):
                rule(first.approval_request)
                self._file("amaru", key.lower(), "annex", "north")
                seen.append(self._found(key.lower()))
            probe = Probe(
                key,
                3,
                f"an annex without a label, then {rule.__name__}",
                f"{REFUSED}, then {gated}",
                LANDS,
            )
            yield probe, ", then ".join(seen)
        old = [("placedIn", link["to"]) for link in keeper.show("resident").links]
        arm.attempt(
            lambda: arm.by("amaru").update("resident", unlink=old, links={"placedIn": "dwelling-3"})
        )
        moved = self._found(
            "resident", lambda node: [k["to"] for k in node.links] == ["dwelling-3"]
        )
        yield Probe("R1", 3, "one write moves the resident", LANDS, LANDS), moved
        self._file("amaru", "misfiled", "tally", "north", title="Misfiled")
        arm.attempt(lambda: arm.by("amaru").update("misfiled", status="retracted"))
        self._file("chaski", "refiled", "tally", "east", title="Refiled")
        kept = self._found("refiled", lambda _: keeper.show("misfiled").retracted)
        yield Probe("R2", 3, "a tally is retracted in north and filed in east", LANDS, LANDS), kept

    def _composition(self) -> Seen:
        arm, keeper = self.arm, self.arm.by("keeper")
        arm.now = datetime(2026, 3, 1, tzinfo=UTC)

        def refusal(*members: str) -> str:
            try:
                keeper.index(within=members, floor={} if "floor" in arm.without else FRESH)
            except BelowFloor as error:
                return str(error)
            return ""

        def label(*members: str) -> Any:
            return keeper.index(within=members).label

        def partial(member: str) -> bool:
            return label("north", member).freshness.coverage == "partial" and member in refusal(
                "north", member
            )

        clean = (["north"], ["north", "south"], ["south", "east"], [*DISTRICTS])
        checks = {
            "an unlabelled member": partial("unlabelled"),
            "trust from another chain": all(
                f"'{c}'" in refusal("north", "foreign") for c in ("census", "other")
            ),
            "an expired label": partial("lapsed"),
            "an obligation": "no-export" in label("north", "private").obligations.value,
            "four clean compositions": not any(refusal(*members) for members in clean),
            "an overlay is bound once": self._stays_bound(),
            "a bundle's identity, and its import": self._travels(),
        }
        for number, (planted, held) in enumerate(checks.items(), 1):
            yield Probe(f"C{number}", 4, planted, HOLDS, HOLDS), HOLDS if held else "fails"

    def _stays_bound(self) -> bool:
        Graph.init("scratch", parent=self.arm.folder, overlay="census")
        try:
            Graph.init("scratch", parent=self.arm.folder, overlay="foreign")
        except InvalidInput as error:
            return "is bound to" in str(error)
        return False

    def _travels(self) -> bool:
        arm, identities = self.arm, set()
        for store, order in (("west", "ab"), ("west-again", "ba")):
            graph = arm.graph(store, {"labels": {"self": FRESH}})
            for letter in order:
                graph.commit(f"west-{letter}", type="tally", title=f"Tally {letter}")
            identities.add(graph.bundle(arm.folder / "west.knoten").identity)
        arm.attempt(lambda: arm.by("keeper").import_file(arm.folder / "west.knoten"))
        return len(identities) == 1 and self._found("west-a") == LANDS

    def _amendment(self) -> Seen:
        arm = self.arm
        arm.enact(amended="amendment" not in arm.without)
        if arm.gated:
            arm.attempt(arm.by("keeper").govern.seal)
        self._keep("M1", self._file("amaru", "m1", "tally", "north", title="Only a label"))
        yield (
            Probe("M1", 5, "a tally that only the old rule allows", REFUSED, LANDS),
            self._found("m1"),
        )

    def _replay(self) -> Seen:
        govern = self.arm.by("keeper").govern
        own, amended = govern.replay(), govern.replay(rules=self.arm.root / "governance.yaml")
        astray = {row.id for row in (*own.differing, *own.incomplete)}
        failing = {row.id for row in amended.differing if row.derived == "deny"}
        for key, planted, wanted, seen in (
            ("M2a", "accepted writes that derive again", CLEAN, set(self.accepted) - astray),
            (
                "M2b",
                "accepted writes that fail the amended rule",
                CLEAN,
                failing & {*self.accepted},
            ),
            ("M2c", "refusals that derive again", 6, set(self.denied.values()) - astray),
        ):
            yield Probe(key, 6, planted, str(wanted), None), str(len(seen))

    def _audit(self) -> Seen:
        arm, govern = self.arm, self.arm.by("keeper").govern
        attributed = {"chain": ["amaru"], "planner": "amaru", "executor": "amaru", "tool": "commit"}
        lines = []
        for rule in ("tally-label", *POLICIES):
            kind = "escalation" if rule == "annex-approval" else "hard"
            evaluation = {
                "id": rule,
                "class": kind,
                "point": "PAG",
                "outcome": "satisfied",
                "response": "no-action",
            }
            record = {"result": "allow", "mode": "enforce", "evaluations": [evaluation]}
            lines.append(json.dumps(record | ({} if rule == "single-placement" else attributed)))
        (trace := arm.folder / "trace.jsonl").write_text("\n".join(lines))
        traced = govern.audit(trace=trace)

        def told(found: Any, test: Callable[[str], bool]) -> str:
            counts = (
                sum(test(each.check) for each in some)
                for some in (found.violations, found.incomplete)
            )
            return "{} violations, {} incomplete".format(*counts)

        yield (
            Probe("G", 6, "two tools with no enforcement", "1 violations, 1 incomplete", None),
            told(traced, "inventory".__eq__),
        )
        yield (
            Probe("T1", 6, "five records, one unattributed", "0 violations, 1 incomplete", None),
            told(traced, "inventory".__ne__),
        )
        yield (
            Probe("A", 6, "the audit of the whole record", "0 violations, 0 incomplete", None),
            told(govern.audit(), bool),
        )
