"""Approvals that came too late, because another clone had settled the proposal."""

from __future__ import annotations

from collections.abc import Iterator

from knoten.features.entities.proposal_events import PROPOSALS, decisions, is_proposal_file
from knoten.model.names import EVENTS
from knoten.model.violation import Violation
from knoten.store.cache.snapshot import CachedSnapshot

RULE = "proposal-settled"


def late_approvals(remote: CachedSnapshot, joined: CachedSnapshot) -> Iterator[Violation]:
    """The approvals that `joined` adds, of proposals that were applied or closed already."""
    if not joined.config.keeps_events:
        return
    folder = f"{EVENTS}/{PROPOSALS}"
    published = set(filter(is_proposal_file, remote.listing(folder)))
    added = sorted(set(filter(is_proposal_file, joined.listing(folder))) - published)
    touched_folders = tuple({path.rpartition("/")[0] for path in added})
    settled: dict[str, str] = {}
    for path in sorted(published):
        if path.startswith(touched_folders):
            settled.update(decisions(remote.read(path)))
    for path in added:
        for proposal, decision in decisions(joined.read(path)):
            if decision == "applied" and proposal in settled:
                message = (
                    f"The proposal {proposal[:8]} was {settled[proposal]} in another clone, so "
                    "this approval cannot land. Take it back: delete this file, undo what the "
                    "approval changed, and sync with --amend REASON."
                )
                yield Violation(path, RULE, message, subject=proposal, path=path, line=1)
            elif decision == "applied":
                settled[proposal] = decision
