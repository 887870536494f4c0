"""Judging declarations by their axioms, and finding the lemma through which an axiom comes."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Container, Iterable, Iterator

from knoten.errors import InvalidInput
from knoten.features.lean.kernel.names import SORRY, canonical
from knoten.features.lean.kernel.reports import KernelReport

CHECKED, AXIOMATISED, OPEN = "math.machine-checked", "math.axiomatised", "math.open"


class Kernel:
    """A report, and the axioms that a finished proof may rest on."""

    def __init__(self, report: KernelReport, allowed: Iterable[str]) -> None:
        self.axioms = report.axioms
        self.uses = report.uses
        self._allowed = {canonical(name) for name in allowed}
        if SORRY in self._allowed:
            raise InvalidInput(f"{SORRY} cannot be allowed: a proof that rests on it is no proof")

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


def _chain_to(end: str, came_from: dict[str, str | None]) -> list[str]:
    chain = [end]
    while previous := came_from[chain[-1]]:
        chain.append(previous)
    return chain[::-1]
