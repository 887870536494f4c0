"""What a write points out about a claim that is tested by an experiment, but does not rest on it.

`kn:tests` passes no doubt on, so such a claim would stay alive if the experiment were retracted.
"""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator

from knoten.analysis.doubt import retracted, retracted_or_in_question
from knoten.analysis.evidence import experiments
from knoten.model.snapshot import Filter, Snapshot


def evidence_notes(before: Snapshot, after: Snapshot, edited: Collection[str]) -> Iterator[str]:
    yield from _confirmed_without_link(before, after, edited)
    yield from _left_without_evidence(before, after)


def _confirmed_without_link(
    before: Snapshot, after: Snapshot, edited: Collection[str]
) -> Iterator[str]:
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
