"""Both arms, their manifest, and our figures beside the paper's."""

import statistics
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from census import degraded
from census.lifecycle import HOLDS, LANDS, SEED, Lifecycle
from census.world import Arm

DEFECTS = ("U1", "A1", "A2", "P1", "P2", "V1")
CELLS = "cells that match the table that our reader was written from (no independent check)"
SELF_CHECK = (
    "Our property reader was written from the same table that its cells are compared with. So its\n"
    "two figures show that our records hold what the table asks for, and do not confirm the paper."
)


class Figure(NamedTuple):
    name: str
    ours: str
    mark: str
    paper: str

    @property
    def is_met(self) -> bool:
        return self.ours == self.mark


class Census:
    def __init__(
        self,
        folder: Path,
        without: Collection[str] = (),
        arms: Collection[str] = ("gated", "control"),
    ) -> None:
        self.lives = {
            name: Lifecycle(Arm(folder / name, gated=name == "gated", without=without))
            for name in arms
        }
        self.probes: dict[str, dict[str, Any]] = {}
        for name, life in self.lives.items():
            for probe, seen in life.run():
                entry = self.probes.setdefault(probe.id, {**probe._asdict(), "observed": {}})
                entry["observed"][name] = seen
        self.evidence = self._evidence(self.lives["gated"])

    @property
    def manifest(self) -> dict[str, Any]:
        """It holds no key, path or real time, so it is the same on every run."""
        return {"seed": SEED, "probes": list(self.probes.values()), "evidence": self.evidence}

    def astray(self) -> list[str]:
        probes = self.probes.items()
        return [
            key for key, p in probes if any(p[arm] != seen for arm, seen in p["observed"].items())
        ]

    def figures(self) -> list[Figure]:
        def seen(key: str, arm: str = "gated") -> str:
            return str(self.probes[key]["observed"][arm])

        def count(keys: Collection[str], wanted: str, arm: str) -> str:
            return f"{sum(seen(key, arm) == wanted for key in keys)} of {len(keys)}"

        clean = sum(int(number) for key in ("N1", "N2") for number in seen(key).split("/"))
        probes, found = [f"C{number}" for number in range(1, 8)], self.evidence
        rows = [
            ("defects that land, gated", count(DEFECTS, LANDS, "gated"), "0 of 6"),
            ("defects that land, control", count(DEFECTS, LANDS, "control"), "6 of 6"),
            ("clean writes that land", str(clean), "100"),
            ("composition probes that hold, gated", count(probes, HOLDS, "gated"), "7 of 7"),
            ("composition probes that hold, control", count(probes, HOLDS, "control"), "7 of 7"),
            ("accepted writes that derive again", f"{seen('M2a')} of 50", "50 of 50"),
            ("accepted writes that fail the amended rule", f"{seen('M2b')} of 50", "50 of 50"),
            ("refusals that derive again", f"{seen('M2c')} of 6", "6 of 6"),
            ("sufficient to our property reader", f"{found['sufficient']} of 64", "8 of 64"),
            (CELLS, f"{found['cells']} of 512", "512 of 512"),
            ("sufficient to the checklist reader", f"{found['checklist']} of 64", "56 of 64"),
            ("sufficient to the presence reader", f"{found['presence']} of 64", "64 of 64"),
            ("undamaged records whose signature holds", f"{found['signatures']} of 56", "56 of 56"),
        ]
        otherwise = {
            CELLS: "512 of 512, against the benchmark's own oracle",
            "refusals that derive again": "none; it shows only that their rules were in force",
            "undamaged records whose signature holds": "its reader does not check",
        }
        return [Figure(name, ours, mark, otherwise.get(name, mark)) for name, ours, mark in rows]

    def milliseconds(self, arm: str, kind: str) -> float:
        return statistics.median(self.lives[arm].arm.seconds[kind]) * 1000

    @staticmethod
    def _evidence(life: Lifecycle) -> dict[str, int]:
        govern = life.arm.by("keeper").govern
        whole = govern.evidence([*life.accepted, *life.denied.values()])
        records, tables = zip(*degraded.cases(whole.decisions), strict=True)
        judged = govern.evidence(decisions=records).judged
        cells = (
            degraded.LETTERS[grade] == letter
            for each, table in zip(judged, tables, strict=True)
            for grade, letter in zip(each.properties.values(), table, strict=True)
        )
        counts = {
            name: sum(getattr(each, name) for each in judged)
            for name in ("sufficient", "checklist", "presence")
        }
        return counts | {
            "cells": sum(cells),
            "signatures": sum(bool(each.signature_holds) for each in whole.judged),
        }
