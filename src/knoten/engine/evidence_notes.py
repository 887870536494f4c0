"""What a write points out about the evidence for a claim's status. None of it breaks a rule."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator

from knoten.analysis.doubt import retracted, retracted_or_in_question
from knoten.analysis.evidence import experiments
from knoten.analysis.unblocked import Releases, unblocked
from knoten.model.snapshot import Filter, Snapshot


def evidence_notes(before: Snapshot, after: Snapshot, edited: Collection[str]) -> Iterator[str]:
    yield from _confirmed_without_link(before, after, edited)
    yield from _left_without_evidence(before, after)
    yield from _died_in_doubt(before, after, edited)


def _confirmed_without_link(
    before: Snapshot, after: Snapshot, edited: Collection[str]
) -> Iterator[str]:
    """`kn:tests` passes no doubt on, so a claim needs a link of its own to fall with its test."""
    words = before.config.words
    was_open = before.ids(Filter(edited, statuses=[words.status.open]))
    for claim in after.nodes(Filter(was_open, statuses=[words.status.alive])):
        evidence = [node.id for node in experiments(claim, after)]
        if evidence and not any(link.to in evidence for link in claim.links):
            link = f"{words.rel.derived}={evidence[0]}"
            yield (
                f"{claim.id} would stay alive if {evidence[0]} were retracted. If it rests on "
                f"that: knoten update {shlex.quote(claim.id)} --link {shlex.quote(link)}"
            )


def _left_without_evidence(before: Snapshot, after: Snapshot) -> Iterator[str]:
    words = before.config.words
    withdrawn = retracted(after) - retracted(before)
    if not withdrawn:
        return
    tested = {link.to: link.source for link in after.links([words.rel.tests], sources=withdrawn)}
    for claim in after.nodes(Filter(tested, statuses=[words.status.alive])):
        if claim.id not in retracted_or_in_question(after) and not experiments(claim, after):
            yield (
                f"{claim.id} is still alive, and {tested[claim.id]} was its last experiment. "
                "Test it again, or set it back to open."
            )


def _died_in_doubt(before: Snapshot, after: Snapshot, edited: Collection[str]) -> Iterator[str]:
    """A claim may die of the very fault for which its experiment was retracted."""
    doubted = [key for key in edited if key in unblocked(after) and key not in unblocked(before)]
    dead = after.ids(Filter(doubted, statuses=[after.config.words.status.dead])) if doubted else []
    if not dead:
        return
    for node_id, reason, falls in Releases(after).all():
        if node_id in dead:
            despite = f"{falls[0].id}=..."
            yield (
                f"The death of {node_id} is in doubt: {reason}. If it is dead anyway, say why: "
                f"knoten update {shlex.quote(node_id)} --despite {shlex.quote(despite)}"
            )
