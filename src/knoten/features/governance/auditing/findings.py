"""What an audit finds: violations, which contradict the rules, and gaps, which say too little."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class AuditFinding:
    check: str
    """The pass that found it."""
    subject: str
    message: str
    uncovered: bool = False
    """Something is in the graph that no good verdict covers."""


@dataclass
class Pass:
    """One check that an audit has run."""

    name: str
    exhaustive: bool
    """Whether it finds every fault of its kind."""
    note: str


@dataclass
class Findings:
    violations: list[AuditFinding] = field(default_factory=list)
    incomplete: list[AuditFinding] = field(default_factory=list)
    acknowledged: list[AuditFinding] = field(default_factory=list)
    passes: list[Pass] = field(default_factory=list)

    def violation(self, check: str, subject: str, message: str) -> None:
        self.violations.append(AuditFinding(check, subject, message))

    def gap(self, check: str, subject: str, message: str, *, uncovered: bool = False) -> None:
        self.incomplete.append(AuditFinding(check, subject, message, uncovered))
