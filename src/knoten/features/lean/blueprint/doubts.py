"""What the graph holds against a statement, whatever its ticks say."""

from __future__ import annotations

from typing import NamedTuple

from knoten.analysis.doubt import in_question, retractors
from knoten.model.snapshot import Filter, Snapshot


class Doubt(NamedTuple):
    weight: int
    """Work is ranked by this first, the lowest on top."""
    reason: str | None


NO_DOUBT = Doubt(0, None)
_IN_QUESTION, FALLEN = 1, 2


def doubts(snapshot: Snapshot) -> dict[str, Doubt]:
    """Each node that has fallen, or that rests on one that has."""
    fallen = snapshot.whole.heads(Filter(statuses=snapshot.config.words.fallen))
    return {
        **{
            id: Doubt(_IN_QUESTION, f"in question: it rests on {cause}, which fell")
            for id, cause in in_question(snapshot).items()
        },
        **{head.id: Doubt(FALLEN, f"fallen: it is {head.status}") for head in fallen},
        **{id: Doubt(FALLEN, f"retracted by {by}") for id, by in retractors(snapshot).items()},
    }
