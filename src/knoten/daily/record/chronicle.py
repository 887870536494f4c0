"""A graph's commits as a list of events."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knoten.analysis import events
from knoten.analysis.events import BareEvent, config_events, node_events
from knoten.analysis.versions import Versions, paired, versions_between
from knoten.daily.record.past import SETTINGS, Past
from knoten.daily.record.steps import DISPLACEMENT, Step, committed_steps
from knoten.errors import InvalidInput
from knoten.model import names
from knoten.model.config import CONFIG_FILE
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.model.vocabulary import Vocabulary
from knoten.rules.weakening import rule_terms
from knoten.store.cache.documents import parse_settings
from knoten.store.git.revisions import FileChange, Revision
from knoten.store.store import Store
from knoten.text.commits import AMENDS_COMMIT, Reasons, reason_in
from knoten.text.values import Value

EVENT_PATHS = (CONFIG_FILE, names.NODES)
"""The paths whose changes are events."""

_AMENDING = (events.REWRITTEN, events.DELETED, events.RULE_CHANGED, events.CHECK_CHANGED,
             events.REVIVED, events.POST_MORTEM_REMOVED, events.UNLINKED,
             events.SETTINGS_CHANGED)  # fmt: skip


@dataclass
class Event:
    """One thing that happened to a node or to the settings, with who did it and when."""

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
    """Turns commits into events. It notes in `paths` where each node had its file last."""

    def __init__(self, store: Store, words: Vocabulary, paths: dict[str, str]) -> None:
        self._words = words
        self._store = store
        self._past = Past(store, words)
        self.revisions = self._past.revisions
        self._undone: dict[str, list[BareEvent]] = {}
        self._paths = paths

    def events(self, revisions: Sequence[Revision], among: Sequence[str]) -> list[Event]:
        """The events of these commits, in their order.

        `among` is where to look for later commits that give an earlier one its reason.
        """
        found: list[Event] = []
        known_details: set[str] = set()
        undone = self.undone_by_merges(revisions)
        for revision in revisions:
            if revision.is_cut_off:
                continue
            is_merge, reason = len(revision.parents) > 1, reason_in(revision.message)
            for bare in self._events_of(revision, undone.get(revision.commit, [])):
                # A merge that follows a rename seems to record the other side's results anew.
                is_repeat = bare.event == events.RECORDED and bare.detail in known_details
                if not (is_merge and is_repeat):
                    event = Event(*bare, revision.author, revision.date, revision.commit, reason)
                    found.append(event)
                known_details.add(bare.detail)
        self._add_later_reasons(found, among)
        return found

    def _events_of(self, revision: Revision, undone: list[BareEvent]) -> list[BareEvent]:
        """What a commit's files show, and then what else it undid as a merge."""
        shown = self._events_in_files(revision)
        known = {(bare.node, bare.event, bare.subject) for bare in shown}
        return shown + [
            bare for bare in undone if (bare.node, bare.event, bare.subject) not in known
        ]

    def _add_later_reasons(self, found: list[Event], among: Sequence[str]) -> None:
        """Give each amending event that has no reason the one of a commit that names its own."""
        unexplained = [event for event in found if event.event in _AMENDING and not event.reason]
        if not unexplained:
            return
        naming = self.revisions.read(among, [], "-i", f"--grep={AMENDS_COMMIT}:")
        reasons = Reasons({later.commit: later.message for later in naming})
        for event in unexplained:
            event.reason = reasons.of(event.commit)

    def undone_by_merges(self, revisions: Sequence[Revision]) -> dict[str, list[BareEvent]]:
        """For each merge, what it dropped of one side's work. Its files do not show that."""
        merges = [
            revision
            for revision in revisions
            if len(revision.parents) > 1 and revision.commit not in self._undone
        ]
        for merge, step in zip(merges, committed_steps(self._past, merges), strict=True):
            found = [*self._undone_in_nodes(step), *self._undone_in_rules(step)]
            self._undone[merge.commit] = list(dict.fromkeys(found))
        return self._undone

    def _undone_in_nodes(self, step: Step) -> Iterator[BareEvent]:
        losses = {(loss.parent, loss.old.id): loss for loss in step.losses}
        rewritten = {(loss.old.id, loss.kind[1]) for loss in step.losses}
        for loss in losses.values():
            self._paths[loss.old.id] = loss.old.path or ""
            for bare in node_events([Versions(loss.old, loss.new)], self._words):
                is_own = not bare.subject or (loss.old.id, bare.subject) in rewritten
                if bare.event in _AMENDING and is_own:
                    yield bare
        for loss in step.losses:
            if loss.kind == DISPLACEMENT:
                detail = f"{loss.old.title} (another node was filed under its id)"
                yield BareEvent(loss.old.id, events.DELETED, detail)

    def _undone_in_rules(self, step: Step) -> Iterator[BareEvent]:
        if not step.touches(SETTINGS) or not step.commit:
            return
        for parent in step.pairs:
            old, new = self._past.sound_config(parent), self._past.sound_config(step.commit)
            if not old or not new:
                continue
            for bare in config_events(old.settings, new.settings):
                is_about_rule = bare.event == events.RULE_CHANGED
                if is_about_rule and step.changes_setting(rule_terms, bare.subject):
                    yield bare

    def _events_in_files(self, revision: Revision) -> list[BareEvent]:
        """The events in a commit's files. For a merge, those that hold against all its parents."""
        if not revision.files:
            return []
        sides = range(len(revision.files[0].before))
        common, *others = [self._events_against(side, revision) for side in sides]
        for other in others:
            gists = {_gist(bare) for bare in other if bare.event != "edited"}
            common = [bare for bare in common if _gist(bare) in gists]
        return common

    def _events_against(self, side: int, revision: Revision) -> list[BareEvent]:
        """The events between a commit and its parent with this number."""
        found: list[BareEvent] = []
        olds, news = [], []
        for file in revision.files:
            path, before, after = file.path, file.before[side], file.after
            if path == CONFIG_FILE:
                found += self._settings_events(before, after)
            elif names.is_node_path(path):
                node_id = names.node_id(path)
                if after or node_id not in self._paths:
                    self._paths[node_id] = path
                try:
                    new = self._node(path, after)
                    old = self._node(path, before)
                except InvalidInput as error:
                    found.append(_unreadable(node_id, error))
                    old, new = self._readable_versions(file, revision, side)
                if old:
                    olds.append(old)
                if new:
                    news.append(new)
        return found + node_events(paired(olds, news), self._words)

    def _readable_versions(self, file: FileChange, revision: Revision, side: int) -> Versions:
        """The versions to compare for a file of which one cannot be read."""
        new = self._past.node(file.path, file.after) if file.after else None
        if file.after and not new:
            return Versions(None, None)
        # The old version is the unreadable one, so the one before stands in for it.
        return Versions(self._past.last_readable(revision.parents[side], file.path), new)

    def _settings_events(self, before: str | None, after: str | None) -> list[BareEvent]:
        try:
            return config_events(self._settings(before), self._settings(after))
        except InvalidInput as error:
            return [_unreadable(CONFIG_FILE, error)]

    def _node(self, path: str, blob: str | None) -> Node | None:
        """The node that a blob holds, if there is a blob. Raises if it cannot be read."""
        if blob is None:
            return None
        return Node(names.node_id(path), path, self._store.committed_document(blob))

    def _settings(self, blob: str | None) -> Value:
        if blob is None:
            return None
        return parse_settings(self._store.committed_file(blob))[0] or {}


def uncommitted_events(before: Snapshot, after: Snapshot, changed: Sequence[str]) -> list[Event]:
    old = before.config.settings if before.size(CONFIG_FILE) is not None else None
    found = config_events(old, after.config.settings)
    # No commit of the graph holds a node without a file, such as a blueprint's statement.
    pairs = versions_between(before, after, changed)
    in_files = [pair for pair in pairs if any(node and node.path for node in pair)]
    found += node_events(in_files, after.config.words)
    return [Event(*bare, None, None, None) for bare in found]


def _unreadable(name: str, error: InvalidInput) -> BareEvent:
    return BareEvent(name, "edited", f"one version is unreadable: {error.message}")


def _gist(bare: BareEvent) -> BareEvent:
    """An event without what depends on the parent: a rewritten result's old value."""
    return bare._replace(detail="") if bare.event == events.REWRITTEN else bare
