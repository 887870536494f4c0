"""A graph's commits, told as events."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from knoten.analysis.events import (
    CHECK_CHANGED,
    DELETED,
    RECORDED,
    REWRITTEN,
    RULE_CHANGED,
    Deed,
    config_deeds,
    node_deeds,
)
from knoten.analysis.versions import paired, versions_between
from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.config import CONFIG_FILE
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.model.vocabulary import Vocabulary
from knoten.store.documents import parse_settings
from knoten.store.revisions import FileChange, Revision, read_revisions
from knoten.store.store import Store
from knoten.text.commits import AMENDS_COMMIT, AMENDS_RECORD, trailers
from knoten.text.values import Value

TOLD = (CONFIG_FILE, names.NODES)
"""The paths whose changes are events."""


@dataclass
class Event:
    node: str
    event: str
    detail: str
    subject: str
    """The result or rule that it is about, if any."""
    author: str | None
    date: str | None
    commit: str | None
    """None for what is not committed yet."""
    reason: str | None = None
    """Why its commit amends the record."""
    sealed_by: str | None = None

    @property
    def phrase(self) -> str:
        joint = " " if self.event.endswith((" by", " from", " to", " despite", "marked")) else ": "
        return joint.join(filter(None, [self.event, self.detail]))


class Chronicle:
    def __init__(self, store: Store, words: Vocabulary) -> None:
        self._root = store.root
        self._words = words
        self._store = store

    def tell(self, revisions: Iterable[Revision], among: Sequence[str]) -> list[Event]:
        """`among` is where to look for later commits that give an earlier one its reason."""
        events, measured = [], set()
        for commit, date, author, message, files in revisions:
            merge = bool(files) and len(files[0].before) > 1
            for deed in self._deeds(files):
                # A merge that follows a rename seems to record the other side's results anew.
                if not (merge and deed.event == RECORDED and deed.detail in measured):
                    events.append(Event(*deed, author, date, commit, reason_in(message)))
                measured.add(deed.detail)
        amending = (REWRITTEN, DELETED, RULE_CHANGED, CHECK_CHANGED)
        if unexplained := [e for e in events if e.event in amending and not e.reason]:
            for later in read_revisions(self._root, among, [], "-i", f"--grep={AMENDS_COMMIT}:"):
                named = tuple(trailers(later.message, AMENDS_COMMIT))
                for event in unexplained:
                    if str(event.commit).startswith(named):
                        event.reason = reason_in(later.message)
        return events

    def _deeds(self, files: list[FileChange]) -> list[Deed]:
        """A merge answers only for what differs from all its parents."""
        parents = range(len(files[0].before)) if files else ()
        first, *others = [self._since(parent, files) for parent in parents] or [[]]
        return [deed for deed in first if all(_echoed(deed, other) for other in others)]

    def _since(self, parent: int, files: list[FileChange]) -> list[Deed]:
        deeds: list[Deed] = []
        olds, news = [], []
        for path, before, after in files:
            try:
                if path == CONFIG_FILE:
                    deeds += config_deeds(self._settings(before[parent]), self._settings(after))
                elif names.is_node_path(path):
                    new = self._nodes(path, after)
                    olds += self._nodes(path, before[parent])
                    news += new
            except InvalidInput as error:
                name = path if path == CONFIG_FILE else names.node_id(path)
                deeds.append(Deed(name, "edited", f"one version is unreadable: {error.message}"))
        return deeds + node_deeds(paired(olds, news), self._words)

    def _nodes(self, path: str, blob: str | None) -> list[Node]:
        if blob is None:
            return []
        return [Node(names.node_id(path), path, self._store.committed_document(blob))]

    def _settings(self, blob: str | None) -> Value:
        return (parse_settings(self._store.committed_file(blob))[0] or {}) if blob else None


def uncommitted_events(before: Snapshot, after: Snapshot, changed: Sequence[str]) -> list[Event]:
    old = before.config.settings if before.size(CONFIG_FILE) is not None else None
    deeds = config_deeds(old, after.config.settings)
    deeds += node_deeds(versions_between(before, after, changed), after.config.words)
    return [Event(*deed, None, None, None) for deed in deeds]


def reason_in(message: str) -> str | None:
    return "; ".join(trailers(message, AMENDS_RECORD)) or None


def _echoed(deed: Deed, others: list[Deed]) -> bool:
    if deed.event == REWRITTEN:  # its detail names the parent's own value
        return any(other._replace(detail=deed.detail) == deed for other in others)
    return deed in others and deed.event != "edited"
