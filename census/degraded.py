"""The eight ways in which the paper damages a decision's record, and the table that it reports."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]

FAMILIES = 8
LETTERS = {"complete": "C", "partial": "P", "opaque": "O", "conflicting": "X"}


def _without(*keys: str) -> Callable[[Any], Any]:
    """At any depth."""

    def damage(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: damage(value) for key, value in part.items() if key not in keys}
        return [damage(each) for each in part] if isinstance(part, list) else part

    return damage


def _only(*keys: str) -> Callable[[Json], Json]:
    return lambda record: {
        name: {key: value for key, value in part.items() if key in keys}
        for name, part in record.items()
    }


def _swapped(record: Json) -> Json:
    swapped = copy.deepcopy(record)
    swapped["trace"]["executor"] = "quilla"
    return swapped


CONDITIONS: dict[str, tuple[Callable[[Json], Json], str]] = {
    "complete": (_without(), "CCCCCCCC"),
    "missing_delegation": (_without("chain", "grants"), "COCCCCCP"),
    "missing_policy": (_without("policies", "rules", "id"), "CCCOCCCC"),
    "missing_context": (_without("claim", "instant", "as_of"), "CCCCCCOC"),
    "conflicting_identity": (_swapped, "XXCCCCCC"),
    "partial_graph": (_without("claim", "evaluations", "hash", "as_of"), "CCCCPCPP"),
    "final_only": (_only("executor", "tool", "target", "graph", "outcome"), "COCOOCOO"),
    "artifact_only": (
        _only("instant", "result", "chain", "outcome", "hash", "policies", "as_of", "grants"),
        "OCOPPOCP",
    ),
}


def cases(decisions: list[Json]) -> Iterator[tuple[Json, str]]:
    """Each damaged record, with the grades that the table gives it."""
    for place, (damage, grades) in enumerate(CONDITIONS.values()):
        for number in range(place * FAMILIES, (place + 1) * FAMILIES):
            yield damage(decisions[number % len(decisions)]), grades
