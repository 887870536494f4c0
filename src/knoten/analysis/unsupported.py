"""Alive claims whose experiments have all been retracted."""

from __future__ import annotations

from knoten.analysis.doubt import excused_falls, retracted, retracted_or_in_question
from knoten.analysis.grounds import Fall
from knoten.model.node import OWN_KEY
from knoten.model.snapshot import Filter, Snapshot


def unsupported(snapshot: Snapshot) -> dict[str, list[str]]:
    """Each such claim, with those of its retracted experiments that no `despite` has answered.

    `kn:tests` passes no doubt on, so these claims are not in question. Those that are, through a
    link of their own, are left out.
    """
    return snapshot.whole.remember("unsupported", lambda: _find(snapshot.whole))


def _find(snapshot: Snapshot) -> dict[str, list[str]]:
    words = snapshot.config.words
    tested_by: dict[str, set[str]] = {}
    for link in snapshot.links([words.rel.tests], sources=retracted(snapshot)):
        tested_by.setdefault(link.to, set()).add(link.source)
    if not tested_by:
        return {}
    from knoten.analysis.evidence import experiments  # it loads the parser of expressions

    found = {}
    for claim in snapshot.nodes(Filter(tested_by, statuses=[words.status.alive])):
        if claim.id in retracted_or_in_question(snapshot) or experiments(claim, snapshot):
            continue
        excused = excused_falls(claim.mapping(OWN_KEY), words.falls)
        withdrawn = (Fall(key, words.status.retracted) for key in sorted(tested_by[claim.id]))
        if unanswered := [fall.id for fall in withdrawn if fall not in excused]:
            found[claim.id] = unanswered
    return found
