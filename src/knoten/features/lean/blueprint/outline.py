"""What a blueprint's source says, before its labels are looked up."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from knoten.features.lean.blueprint.model import Problem


class Mention(NamedTuple):
    """A label, where it is set or used."""

    label: str
    file: str
    line: int


@dataclass(eq=False)
class Block:
    """A statement, a proof, or anything else that a label can name."""

    kind: str
    file: str
    line: int
    is_node: bool = False
    title: str = ""
    text: str = ""
    labels: list[Mention] = field(default_factory=list)
    uses: list[Mention] = field(default_factory=list)
    lean: tuple[str, ...] = ()
    discussion: str = ""
    leanok: bool = False
    mathlibok: bool = False
    notready: bool = False
    nested_tick: int | None = None
    """The line of a tick inside one of its lists or groups, where a tick does not count."""
    proves: Mention | None = None
    follows: Block | None = None
    """For a proof, the statement that it belongs to unless `proves` names another."""
    within: str = ""
    """The kind of the statement that it is or lies in."""
    part: int = 0
    """Which of leanblueprint's graphs it is in. With `dep_by=chapter`, each chapter has one."""


@dataclass
class Outline:
    """The blocks of a blueprint, in the order of its text."""

    blocks: list[Block] = field(default_factory=list)
    proofs: list[Block] = field(default_factory=list)
    colours: dict[str, str] = field(default_factory=dict)
    """Those that `\\graphcolor` sets."""
    problems: list[Problem] = field(default_factory=list)
