"""Comparing the dependencies that people wrote down with those that Lean has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from knoten.features.lean.checking.claims import Claim, ancestors
from knoten.features.lean.checking.commits import Dependency
from knoten.features.lean.kernel.judging import CHECKED, Kernel
from knoten.features.lean.kernel.names import SORRY, canonical

Pair = tuple[str, str]
"""A statement, and one that it depends on."""


@dataclass
class Agreement:
    """How one record of dependencies agrees with Lean."""

    confirmed: list[Pair] = field(default_factory=list)
    missing: list[Pair] = field(default_factory=list)
    spurious: list[Pair] = field(default_factory=list)
    unjudged: list[Pair] = field(default_factory=list)
    """Those that Lean cannot speak to, as one end has no declaration or no finished proof."""

    def tidy(self) -> Agreement:
        """The same with each list sorted, and without repeats."""
        return Agreement(*(sorted(set(pairs)) for pairs in vars(self).values()))


class LeanDependencies:
    """The dependencies between statements that follow from those of their declarations."""

    def __init__(self, claims: Mapping[str, Claim], kernel: Kernel) -> None:
        self._claims = claims
        self._kernel = kernel
        self._names = {id: set(map(canonical, claim.lean)) for id, claim in claims.items()}
        self._owners: dict[str, list[str]] = defaultdict(list)
        for id, claim in claims.items():
            for name in self._names[id] if claim.statement else ():
                self._owners[name].append(id)
        self.real = sorted(
            {
                (id, owner)
                for id, claim in claims.items()
                if claim.statement
                for name in kernel.reached(claim.lean, stops=self._owners)
                for owner in self._owners.get(name, ())
                if owner != id
            }
        )
        """From each statement, through helpers, to the first statements that it reaches."""

    def is_reported(self, id: str) -> bool:
        """Whether the kernel data has all the dependencies of one of its declarations."""
        names = self._names.get(id, set()) - self._kernel.outside
        return not self._kernel.uses.keys().isdisjoint(names)

    def against_commits(self, dependencies: Iterable[Dependency]) -> Agreement:
        """A commit's dependency holds if any of the commit's claims has it."""
        found, recorded = Agreement(), set()
        for sources, target in dependencies:
            pairs = [(source, target) for source in sources if source != target]
            recorded.update(pairs)
            if holding := [pair for pair in pairs if self._has_path(*pair)]:
                found.confirmed += holding
            elif self._names.get(target) and all(map(self.is_reported, sources)):
                found.spurious += pairs[:1]
            else:
                found.unjudged += pairs[:1]
        found.missing = [pair for pair in self.real if pair not in recorded]
        return found.tidy()

    def against_uses(self) -> Agreement:
        """A dependency that other `\\uses` imply is not missing."""
        found = Agreement()
        for id, claim in self._claims.items():
            for used in claim.uses:
                if self._has_path(id, used):
                    found.confirmed.append((id, used))
                elif self.is_reported(id) and self.is_reported(used) and self._is_due(claim, used):
                    found.spurious.append((id, used))
                else:
                    found.unjudged.append((id, used))
        for id, used in self.real:
            if not any(each.id == used for each in ancestors(self._claims[id], self._claims)):
                found.missing.append((id, used))
        return found.tidy()

    def _has_path(self, source: str, target: str) -> bool:
        own, wanted = self._names[source], self._names.get(target)
        if not wanted:
            return False
        return not (wanted.isdisjoint(own) and wanted.isdisjoint(self._kernel.reached(own)))

    def _is_due(self, claim: Claim, used: str) -> bool:
        """Whether Lean should have this dependency by now. An unfinished proof need not."""
        statement = claim.statement
        if statement and statement.has_proof and used in statement.statement_uses:
            return True
        has_own_sorry = SORRY in self._kernel.reached(claim.lean, stops=self._owners)
        return not has_own_sorry and CHECKED in (claim.claimed, claim.kernel)
