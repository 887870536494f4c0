"""Judging declarations by their axioms, and finding the lemma through which an axiom comes."""

from __future__ import annotations

import re
import shlex
from collections import deque
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from knoten.errors import InvalidInput, nearest
from knoten.features.claims.lint_settings import load_dialect
from knoten.features.lean.kernel.names import SORRY, canonical
from knoten.features.lean.kernel.reports import KernelReport

CHECKED, AXIOMATISED, OPEN = "math.machine-checked", "math.axiomatised", "math.open"
_AXIOMS_OFFERED = 3


def standard_axioms() -> list[str]:
    """The axioms that any finished proof may rest on."""
    return list(load_dialect().pack["standard_axioms"])


class Kernel:
    """A report, and the axioms that a finished proof may rest on."""

    def __init__(
        self, report: KernelReport, standard: Iterable[str], allowed: Sequence[str] = ()
    ) -> None:
        self.axioms = report.axioms
        self.uses = report.uses
        self.outside = report.outside
        self._naming_axioms = report.naming_axioms
        if {SORRY, "sorry"} & set(map(canonical, allowed)):
            raise InvalidInput(f"{SORRY} cannot be allowed: a proof that rests on it is no proof")
        allowable = {axiom for axioms in self.axioms.values() for axiom in axioms} - {SORRY}
        self._matches = {pattern: _matching(pattern, allowable) for pattern in allowed}
        self._allowed = set(standard).union(*self._matches.values())

    @property
    def warnings(self) -> list[str]:
        """One for each name on the allow-list that matches no axiom, with what to type for it."""
        left = [axiom for axiom in self.forbidden(self.axioms) if axiom != SORRY]
        return [
            f"--allow-axiom {shlex.quote(pattern)} matches no axiom. {_offer(pattern, left)}"
            for pattern, matches in self._matches.items()
            if self.axioms and not matches
        ]

    def unknown(self, names: Iterable[str]) -> list[str]:
        """The declarations whose axioms the report does not give."""
        return [name for name in names if canonical(name) not in self.axioms]

    def forbidden(self, names: Iterable[str]) -> list[str]:
        """The axioms off the allow-list that any of these rests on, with `sorryAx` first."""
        found = {axiom for name in names for axiom in self.axioms.get(canonical(name), ())}
        return sorted(found - self._allowed, key=lambda axiom: (axiom != SORRY, axiom))

    def status(self, names: Collection[str]) -> str | None:
        """The status of the worst of these declarations. They are clean only if all are known."""
        if forbidden := self.forbidden(names):
            return OPEN if SORRY in forbidden else AXIOMATISED
        return CHECKED if names and not self.unknown(names) else None

    def route(self, names: Iterable[str], axiom: str, avoiding: Container[str] = ()) -> list[str]:
        """The shortest chain from one of these declarations to one that brings the axiom in.

        It is empty if the dependencies are unknown, or if every chain has a name to avoid.
        """
        starts = [canonical(name) for name in names]
        came_from: dict[str, str | None] = dict.fromkeys(starts)
        waiting = deque(starts)
        while waiting:
            name = waiting.popleft()
            is_start = came_from[name] is None
            if axiom in self.uses.get(name, ()) or (not is_start and self._is_last(name, axiom)):
                return _chain_to(name, came_from)
            for used in self.uses.get(name, ()):
                if used not in came_from and used not in avoiding:
                    came_from[used] = name
                    waiting.append(used)
        return []

    def sees_routes(self, names: Collection[str], axiom: str) -> bool:
        """Whether `route` would show it if one of these declarations named the axiom itself."""
        starts = set(map(canonical, names))
        if starts <= self._naming_axioms:
            return True
        return starts <= self.uses.keys() and axiom in self.reached(starts)

    def reached(self, names: Iterable[str], stops: Container[str] = ()) -> Iterator[str]:
        """All that these declarations use, directly or not. It does not look behind `stops`."""
        waiting = [canonical(name) for name in names]
        seen = set(waiting)
        while waiting:
            for used in self.uses.get(waiting.pop(), ()):
                if used not in seen:
                    seen.add(used)
                    yield used
                    if used not in stops:
                        waiting.append(used)

    def _is_last(self, name: str, axiom: str) -> bool:
        """Whether a declaration rests on the axiom, and nothing that it uses is known to.

        claimgraph's reports do not list `sorryAx` as a dependency, so a chain has to end there.
        """
        if axiom not in self.axioms.get(name, ()):
            return False
        return not any(
            used == axiom or axiom in self.axioms.get(used, ()) for used in self.reached([name])
        )


def _matching(pattern: str, axioms: Iterable[str]) -> list[str]:
    """The axioms that have this name, in which `*` is any text."""
    # In a Lean name, `?` and `[` are no wildcards.
    escaped = re.sub(r"([?\[])", r"[\1]", canonical(pattern))
    return [axiom for axiom in axioms if fnmatchcase(axiom, escaped)]


def _offer(pattern: str, forbidden: Sequence[str]) -> str:
    """What to type in place of a name that matches none of the axioms."""
    if not forbidden:
        return "None is left to allow."
    wider = f"*{pattern.strip('*')}*"
    if meant := _matching(wider, forbidden):
        if len(meant) > 1:
            return f"For {meant[0]} and {len(meant) - 1} more: --allow-axiom {shlex.quote(wider)}"
        return f"Try --allow-axiom {shlex.quote(meant[0])}"
    guess = nearest(pattern, forbidden)
    offered = [guess] if guess else forbidden[:_AXIOMS_OFFERED]
    return "Try " + " or ".join(f"--allow-axiom {shlex.quote(axiom)}" for axiom in offered)


def _chain_to(end: str, came_from: dict[str, str | None]) -> list[str]:
    chain = [end]
    while previous := came_from[chain[-1]]:
        chain.append(previous)
    return chain[::-1]
