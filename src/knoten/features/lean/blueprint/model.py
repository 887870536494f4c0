"""A blueprint once it is read: its statements, and what is wrong with it."""

from __future__ import annotations

import functools
from dataclasses import dataclass, field

DEFINITION = "definition"
REMARK_PREFIX = "in the blueprint, "
"""Tells a blueprint's problems from the warnings of other sources of nodes."""
READY, NEEDED_BY, UNBLOCKS = "ready", "needed_by", "unblocks"
"""The fields of a statement's node, if work on it can start."""


@dataclass(frozen=True)
class Problem:
    """Something wrong in a blueprint, which did not stop it from being read."""

    kind: str
    """`unknown-label`, `duplicate-label`, `lost-label`, `lost-tick`, `replaced-list`, `cycle`,
    `missing-input`, `outside-input`, `unreadable-input` or `malformed-tex`."""
    message: str
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


@dataclass
class Statement:
    """A definition, lemma or theorem, with its proof. The states have leanblueprint's meanings."""

    id: str
    """Its last label. Empty if it has none."""
    kind: str
    """The name of its environment."""
    file: str
    """From the project's folder, with forward slashes."""
    line: int
    other_labels: tuple[str, ...] = ()
    title: str = ""
    text: str = ""
    lean: tuple[str, ...] = ()
    statement_uses: tuple[str, ...] = ()
    """Ids, without the unknown ones. One may be in `Blueprint.others`, as may a proof's."""
    proof_uses: tuple[str, ...] = ()
    discussion: str = ""
    has_proof: bool = False
    stated: bool = False
    proved: bool = False
    """Its proof is ticked. In a blueprint with no proof at all, a theorem's own tick counts."""
    mathlibok: bool = False
    notready: bool = False
    can_state: bool = False
    can_prove: bool = False
    fully_proved: bool = False
    border: str = ""
    fill: str = ""

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.id, *self.other_labels)

    @property
    def uses(self) -> tuple[str, ...]:
        """What its statement or its proof uses, each once."""
        return tuple(dict.fromkeys(self.statement_uses + self.proof_uses))

    @property
    def is_definition(self) -> bool:
        """Whether it needs no proof. Unlike leanblueprint's colours, this knows `dfn` as well."""
        return self.kind.lower().startswith(("def", "dfn"))

    @property
    def is_done(self) -> bool:
        """Whether no work is left on it, whatever is left on those that it uses."""
        return self.mathlibok or (self.stated if self.is_definition else self.proved)


@dataclass
class Blueprint:
    """The statements of a blueprint, in the order of its text."""

    root: str
    """The file that was read first, from the project's folder."""
    statements: dict[str, Statement]
    """The nodes of leanblueprint's graph that have a label, by id."""
    unlabelled: list[Statement] = field(default_factory=list)
    others: dict[str, Statement] = field(default_factory=dict)
    """What a statement uses but is no node itself, such as a remark or an equation, by id."""
    problems: list[Problem] = field(default_factory=list)
    has_proofs: bool = True
    """Whether it has any proof environment."""

    def used_statements(self) -> dict[str, list[str]]:
        """For each statement's id, the ids of the statements that it uses."""
        known = self.statements
        return {id: [used for used in each.uses if used in known] for id, each in known.items()}

    def named(self, name: str) -> list[Statement]:
        """The statement with this label, or else all those with this Lean name."""
        if name in self._by_label:
            return [self._by_label[name]]
        return self._by_lean_name.get(name, [])

    @functools.cached_property
    def _by_label(self) -> dict[str, Statement]:
        return {label: each for each in self.statements.values() for label in each.labels}

    @functools.cached_property
    def _by_lean_name(self) -> dict[str, list[Statement]]:
        found: dict[str, list[Statement]] = {}
        for statement in self.statements.values():
            for name in statement.lean:
                found.setdefault(name, []).append(statement)
        return found
