"""Which statements a claim in commits is about, and which of several claims gives the status."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from knoten.features.claims.ckc import Dialect
from knoten.features.lean.blueprint.model import Blueprint


class StatementNames:
    """The names by which a commit can mean a blueprint's statements."""

    def __init__(self, blueprint: Blueprint, dialect: Dialect) -> None:
        self._blueprint = blueprint
        # A commit's footer reads `def:c` as `c`.
        self._by_bare_label = {
            dialect.bare_id(label): statement.id
            for statement in blueprint.statements.values()
            for label in statement.labels
        }

    def meant_by(self, claim: str, lean_names: Iterable[str]) -> list[str]:
        """The ids of the statements that have a claim's id, or one of its Lean names."""
        named = [each.id for name in (claim, *lean_names) for each in self._blueprint.named(name)]
        if not named and claim in self._by_bare_label:
            return [self._by_bare_label[claim]]
        return list(dict.fromkeys(named))


def ruling_claim(
    statuses: Mapping[str, str], declarations: Collection[str], ranks: Mapping[str, int]
) -> str | None:
    """Of the claims about one statement, given oldest first, the one whose status counts.

    That is the latest. If it is about just one of the statement's declarations, it is the weakest
    of those about a declaration. A broken claim has no rank, and is weaker than any other.
    """
    rated = [claim for claim, status in statuses.items() if status]
    if not rated:
        return None
    if rated[-1] not in declarations:
        return rated[-1]
    parts = [claim for claim in rated if claim in declarations]
    return min(parts, key=lambda claim: ranks.get(statuses[claim], -1))
