"""Reading what Lean, or a program around it, has printed about axioms and dependencies."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from knoten.features.lean.kernel.names import NAME, SORRY, canonical, names_in
from knoten.text.files import unix_lines, without_controls

_PRINTED = re.compile(
    rf"(?<!\S)'({NAME})' (?:does not depend on any axioms|depends on axioms:\s*\[([^\[\]]*)\])"
)
_TABLE_ROW = re.compile(rf"(?m)^[ \t]*({NAME})[ \t]+(clean|sorryAx|axiom)(?:[ \t](.*))?$")
_DEPENDENCY_ROW = re.compile(rf"(?m)^[ \t]*({NAME})[ \t]+::(?:[ \t](.*))?$")
_UNNAMED_AXIOM = "an unnamed axiom"


@dataclass
class KernelReport:
    """Facts about declarations, by name. One that a table lacks is unknown, and never clean."""

    axioms: dict[str, set[str]] = field(default_factory=dict)
    """All the axioms that each one rests on."""
    uses: dict[str, list[str]] = field(default_factory=dict)
    """What the statement and the proof of each one name directly."""
    naming_axioms: set[str] = field(default_factory=set)
    """Those whose `uses` name axioms too, as Query.lean's do. claimgraph's leave out `sorryAx`."""
    outside: set[str] = field(default_factory=set)
    """Those of other libraries. Their `uses` leave out what is clean."""

    def add_axioms(self, name: str, axioms: Iterable[str]) -> None:
        """Where a log answers twice for one name, the axioms of both answers count."""
        self.axioms.setdefault(canonical(name), set()).update(map(canonical, axioms))


def read_report(text: str) -> KernelReport:
    """Reads any mix of the formats below, and ignores other lines.

    - `#print axioms`: plain, in a build log, or from `lean --json`
    - claimgraph's table, `NAME clean|sorryAx|axiom AXIOMS`, and its `NAME :: DEPENDENCIES`
    - the lines of JSON that Query.lean prints
    """
    report = KernelReport()
    lines = without_controls(unix_lines(text)).split("\n")
    plain = "\n".join(_read_json_line(line, report) for line in lines)
    for name, listed in _PRINTED.findall(plain):
        report.add_axioms(name, _printed_axioms(listed))
    for name, status, listed in _TABLE_ROW.findall(_PRINTED.sub("", plain)):
        report.add_axioms(name, _table_axioms(status, names_in(listed)))
    for name, listed in _DEPENDENCY_ROW.findall(plain):
        report.uses[canonical(name)] = names_in(listed)
    return report


def _read_json_line(line: str, report: KernelReport) -> str:
    """Adds a row of Query.lean's to the report. Gives the text that is left to read."""
    try:
        row = json.loads(line) if line.startswith("{") else None
    except (ValueError, RecursionError):
        row = None
    if row is None:
        return line
    if isinstance(name := row.get("name"), str):
        if _is_names(row.get("axioms")):
            report.add_axioms(name, row["axioms"])
        if _is_names(row.get("uses")):
            report.uses[canonical(name)] = [canonical(used) for used in row["uses"]]
            report.naming_axioms.add(canonical(name))
        if row.get("outside"):
            report.outside.add(canonical(name))
    return str(row.get("data", ""))


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _printed_axioms(listed: str) -> list[str]:
    """The last word of each item, since a CI log puts the time before each line of a long list."""
    items = map(names_in, re.sub(r"\.\{[^}]*\}", "", listed).split(","))
    return [words[-1] for words in items if words]


def _table_axioms(status: str, listed: list[str]) -> list[str]:
    if status == SORRY:
        return [SORRY, *listed]
    if status == "axiom":
        return listed or [_UNNAMED_AXIOM]
    return listed
