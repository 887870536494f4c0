"""What a write points out about kill criteria. These break no rule, and so never block it."""

from __future__ import annotations

from collections.abc import Collection, Iterator

from knoten.analysis.evidence import kill_trials, killing_trial
from knoten.model.node import KILL_IF
from knoten.model.snapshot import Filter, Snapshot


def kill_notes(before: Snapshot, after: Snapshot, edited: Collection[str]) -> Iterator[str]:
    """The notes on the edited nodes, and on the hypotheses that they test."""
    yield from _met_but_open(before, after, edited)
    yield from _alive_but_undecided(before, after, edited)


def _met_but_open(before: Snapshot, after: Snapshot, edited: Collection[str]) -> Iterator[str]:
    words = before.config.words
    tested = (link.to for link in after.links([words.rel.tests], sources=edited))
    waiting = Filter({*edited, *tested}, statuses=[words.status.open], field=KILL_IF)
    for node in after.nodes(waiting):
        if trial := killing_trial(node, after):
            yield f"{node.id} has met its kill criterion ({trial}), and is still open."


def _alive_but_undecided(
    before: Snapshot, after: Snapshot, edited: Collection[str]
) -> Iterator[str]:
    alive = before.config.words.status.alive
    for node in after.nodes(Filter(edited, statuses=[alive], field=KILL_IF)):
        old = before.head(node.id)
        if old and old.status == alive:
            continue
        trials = kill_trials(node, after)
        if trials and all(trial.outcome.holds is None for trial in trials):
            yield f"{node.id} is alive, though no result decides its kill criterion: {trials[0]}"
