"""A statement with what the blueprint, the commits and the kernel each say of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from knoten.features.lean.blueprint.model import Blueprint, Statement
from knoten.features.lean.blueprint.work import beneath
from knoten.features.lean.kernel.judging import CHECKED, OPEN
from knoten.text.markdown import one_line

_TITLE_WIDTH = 120


class Edge(NamedTuple):
    """An edge of claimgraph.json."""

    source: str
    target: str
    relation: str
    breaking: bool = False


@dataclass
class Claim:
    """A statement of the blueprint, a claim that only commits make, or a bare declaration."""

    id: str
    kind: str | None
    title: str
    lean: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    statement: Statement | None = None
    claimed: str | None = None
    """Its status by the blueprint's ticks."""
    asserted: str | None = None
    """Its status by the commits."""
    kernel: str | None = None
    """Its status by its declarations' axioms."""
    agreement: str | None = None
    uses_gap: str | None = None
    """The nearest statement that it uses and that has no Lean declaration."""
    open_lemma: str | None = None
    """The unticked statement that explains why the kernel does not find its ticked proof clean."""
    is_undecided: bool = False
    """Whether the kernel data would not show a `sorry` of its own beside that of the open lemma."""

    @property
    def status(self) -> str | None:
        return self.kernel or self.asserted or self.claimed or (OPEN if self.names_lean else None)

    @property
    def names_lean(self) -> bool:
        """Whether the blueprint gives it a `\\lean`."""
        return bool(self.statement and self.statement.lean)

    @property
    def is_said_checked(self) -> bool:
        return CHECKED in (self.claimed, self.asserted)

    @property
    def uses(self) -> tuple[str, ...]:
        return self.statement.uses if self.statement else ()


def claims_of(blueprint: Blueprint) -> dict[str, Claim]:
    """A blueprint's statements by id. One without a label goes by its file and line."""
    others = [each for each in blueprint.others.values() if each.lean or each.kind == "conjecture"]
    claims: dict[str, Claim] = {}
    for statement in (*blueprint.statements.values(), *others, *blueprint.unlabelled):
        id = statement.id or f"{statement.file}:{statement.line}"
        while id in claims:
            id += "'"
        claims[id] = Claim(
            id,
            _kind(statement),
            one_line(statement.title or statement.text, _TITLE_WIDTH),
            lean=list(statement.lean),
            aliases=list(statement.other_labels),
            statement=statement,
            claimed=CHECKED if statement.is_done else None,
        )
    return claims


def ancestors(claim: Claim, claims: Mapping[str, Claim]) -> Iterator[Claim]:
    """All that a statement uses by the blueprint, the nearest first."""
    below = beneath(claim.id, lambda id: (used for used in claims[id].uses if used in claims))
    return (claims[id] for id, _ in below)


def _kind(statement: Statement) -> str:
    if statement.is_definition:
        return "definition"
    return "conjecture" if statement.kind == "conjecture" else "theorem"
