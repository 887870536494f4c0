"""The words that carry meaning. Code asks for a role, and the pack gives its spelling."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

Pack = dict[str, Any]

ENTITY, NOTE, ANY = "entity", "note", "any"
"""The words that stand for several types in a relation's pairs."""


class Relation(NamedTuple):
    """What a type of link means. Its traits say how links of that type count."""

    inverse: str
    roots: bool = False
    """Following it leads towards the question of its source."""
    carries: Sequence[str] = ()
    """The kinds of fall that pass from its target to its source."""
    general: bool = False
    """It carries a fall only to a node that has two or more such links."""
    rests: bool = False
    """Its source is no better established than its target."""
    closes: bool = False
    """Its source is one of the proofs of its target."""
    replaces: bool = False
    """It flags its target as superseded, and changes no status."""
    symmetric: bool = False
    weighted: bool = False
    pairs: Sequence[Sequence[str]] = ()
    """The types that it may lead from and to. With none, it may join any."""


class Statuses(SimpleNamespace):
    open: str
    alive: str
    dead: str
    retracted: str
    superseded: str


class Outcomes(SimpleNamespace):
    """The statuses of a run."""

    kept: str
    discarded: str
    crashed: str


class Types(SimpleNamespace):
    question: str
    source: str
    idea: str
    hypothesis: str
    experiment: str
    finding: str
    run: str
    replication: str
    gate: str
    former_gate: str


class Headings(SimpleNamespace):
    """The headings of the sections that knoten reads or writes."""

    death: str
    reopen: str
    covers: str
    rule: str
    reason: str
    superseded: str
    attachments: str
    output: str
    edit: str


class Roles(SimpleNamespace):
    """The relations that the code knows, by what each is for."""

    survived: str
    killed: str
    blocked: str
    retracts: str
    supersedes: str
    derived: str
    tests: str
    supports: str
    challenges: str
    built_on: str


class Vocabulary:
    """A graph's statuses, types, headings and relations: the core pack's, with additions."""

    def __init__(self, core: Pack, *additions: Pack) -> None:
        """Later packs add relations, ranks and statuses, and change the traits that they name."""
        self.status = status = Statuses(**core["statuses"])
        self.outcome = Outcomes(**core["outcomes"])
        self.outcomes: list[str] = list(core["outcomes"].values())
        self.type = Types(**core["types"])
        self.descriptions: dict[str, str] = core["descriptions"]
        self.heading = Headings(**core["sections"])
        self.rel = Roles(**core["roles"])
        self.ranks: dict[str, float] = {}
        self.meaning = {word: word for word in vars(status).values()}
        """For each status that has a meaning, the core status that it amounts to."""
        self.skip_falls: set[str] = set()
        """The statuses that a fall beneath them does not lower."""
        traits: dict[str, dict[str, Any]] = {}
        for pack in (core, *additions):
            if pack.get("ranks_skip_falls"):
                self.skip_falls.update(pack["ranks"])
            self.ranks |= pack.get("ranks", {})
            self.meaning |= pack.get("meanings", {})
            for name, declared in pack.get("relations", {}).items():
                earlier = traits.get(name, {})
                pairs = [*earlier.get("pairs", ()), *declared.get("pairs", ())]
                traits[name] = earlier | declared | {"pairs": pairs}
        self.relations = {name: Relation(**declared) for name, declared in traits.items()}
        self._group_words()

    def extended_with(self, others: Iterable[Vocabulary]) -> Vocabulary:
        """A copy of this vocabulary, with the words added that only the others have."""
        wider = copy.copy(self)
        for other in others:
            wider.relations = other.relations | wider.relations
            wider.ranks = other.ranks | wider.ranks
            wider.meaning = other.meaning | wider.meaning
            wider.skip_falls = other.skip_falls | wider.skip_falls
        wider._group_words()
        return wider

    def _group_words(self) -> None:
        """Work out the tables that follow from the relations and the meanings of statuses."""
        status = self.status
        self.written_as = {
            relation.inverse: name
            for name, relation in self.relations.items()
            if not relation.symmetric
        }
        """For each inverse, the relation that such a link is written with."""
        self.rooting = self.relations_that("roots")
        self.falls = (status.dead, status.retracted)
        """The kinds of fall."""
        self.fallen = self.statuses_meaning(*self.falls)
        self.verdicts = self.statuses_meaning(status.alive, *self.falls)
        self.tried = [*self.verdicts, *self.outcomes]

    def statuses_meaning(self, *core: str) -> list[str]:
        return [word for word, meaning in self.meaning.items() if meaning in core]

    def relations_that(self, trait: str) -> list[str]:
        return [name for name, relation in self.relations.items() if getattr(relation, trait)]

    def verdict(self, status: str) -> str:
        """A status as it is shown: the core verdicts in capitals, and a dash for none."""
        if status in (self.status.alive, *self.falls):
            return status.upper()
        return status or "-"

    def inverse(self, rel: str) -> str:
        return self.relations[rel].inverse if rel in self.relations else f"←{rel}"
