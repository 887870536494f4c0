"""Where events and proposals take part in writes and in `sync`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from knoten.engine.draft import Draft
from knoten.extensions import ChangePart, SyncPart
from knoten.model.change import Edit
from knoten.model.violation import Violation
from knoten.store.cache.snapshot import CachedSnapshot


class EventRecorder(ChangePart):
    """Adds a file of events to each write, in a graph whose packs ask for that."""

    def more_edits(self, draft: Draft, edits: Sequence[Edit]) -> list[Edit]:
        if not draft.config.keeps_events:
            return []
        from knoten.features.entities.edit_events import events_of_edits
        from knoten.features.entities.events import ExtraEvents, event_file

        from_edits = events_of_edits(draft.before, draft.originals, draft.edited_nodes(), edits)
        return [event_file(draft.call, [*draft.kept(ExtraEvents), *from_edits])]


class LateApprovals(SyncPart):
    """Refuses to push an approval of a proposal that another clone has settled."""

    def merge_faults(self, remote: CachedSnapshot, joined: CachedSnapshot) -> Iterable[Violation]:
        if not joined.config.keeps_events:
            return ()
        from knoten.features.entities.approved_twice import late_approvals

        return late_approvals(remote, joined)
