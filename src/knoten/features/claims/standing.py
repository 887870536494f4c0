"""How one claim stands, as `effective`, `status` and `build` report it."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

from knoten.analysis.effective import Limits


@dataclass
class Standing:
    """A claim's own status, and the status that is left of it given all that it rests on."""

    id: str
    status: str | None
    effective_status: str | None
    """None if the claim, or something that it rests on, has no status."""
    in_question: bool
    weakest_dep: str | None
    note: str | None = None


def standing(node_id: str, status: str, limits: Limits, doubted: Container[str]) -> Standing:
    limit, weakest = limits.get(node_id, (status, None))
    note = None
    if weakest and status and limit and _ladder(status) != _ladder(limit):
        note = "The limit comes from another profile's ladder."
    return Standing(node_id, status or None, limit or None, node_id in doubted, weakest, note)


def _ladder(status: str) -> str:
    """The prefix of a status, such as `math` for `math.open`."""
    return status.rpartition(".")[0]
