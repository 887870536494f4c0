"""A graph's commits, told as events."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knoten.analysis import events
from knoten.analysis.events import Deed, config_deeds, node_deeds
from knoten.analysis.versions import Versions, paired, versions_between
from knoten.daily.record.past import SETTINGS, Past
from knoten.daily.record.steps import Step, committed_steps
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

TOLD = (CONFIG_FILE, names.NODES)
"""The paths whose changes are events."""

_AMENDING = (events.REWRITTEN, events.DELETED, events.RULE_CHANGED, events.CHECK_CHANGED,
             events.REVIVED, events.POST_MORTEM_REMOVED, events.UNLINKED,
             events.SETTINGS_CHANGED)  # fmt: skip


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
    def __init__(self, store: Store, words: Vocabulary, paths: dict[str, str]) -> None:
        """It notes in `paths` where each node that it tells of had its file last."""
        self._words = words
        self._store = store
        self._past = Past(store, words)
        self.revisions = self._past.revisions
        self._undone: dict[str, list[Deed]] = {}
        self._paths = paths

    def tell(self, revisions: Sequence[Revision], among: Sequence[str]) -> list[Event]:
        """`among` is where to look for later commits that give an earlier one its reason."""
        told, measured, undone = [], set(), self.undone_by_merges(revisions)
        for each in (each for each in revisions if not each.is_cut_off):
            is_merge, reason = len(each.parents) > 1, reason_in(each.message)
            deeds = self._deeds(each.files, each.parents)
            said = {(deed.node, deed.event, deed.subject) for deed in deeds}
            deeds += [
                deed
                for deed in undone.get(each.commit, ())
                if (deed.node, deed.event, deed.subject) not in said
            ]
            for deed in deeds:
                # A merge that follows a rename seems to record the other side's results anew.
                if not (is_merge and deed.event == events.RECORDED and deed.detail in measured):
                    told.append(Event(*deed, each.author, each.date, each.commit, reason))
                measured.add(deed.detail)
        if unexplained := [e for e in told if e.event in _AMENDING and not e.reason]:
            naming = self.revisions.read(among, [], "-i", f"--grep={AMENDS_COMMIT}:")
            reasons = Reasons({later.commit: later.message for later in naming})
            for event in unexplained:
                event.reason = reasons.of(event.commit)
        return told

    def undone_by_merges(self, revisions: Sequence[Revision]) -> dict[str, list[Deed]]:
        """For each merge, what it dropped of one side's work. Its files do not show that."""
        merges = [r for r in revisions if len(r.parents) > 1 and r.commit not in self._undone]
        for merge, step in zip(merges, committed_steps(self._past, merges), strict=True):
            deeds = [*self._undone_in_nodes(step), *self._undone_in_rules(step)]
            self._undone[merge.commit] = list(dict.fromkeys(deeds))
        return self._undone

    def _undone_in_nodes(self, step: Step) -> Iterator[Deed]:
        losses = {(loss.parent, loss.old.id): loss for loss in step.losses}
        rewritten = {(loss.old.id, loss.kind[1]) for loss in step.losses}
        for loss in losses.values():
            self._paths[loss.old.id] = loss.old.path or ""
            for deed in node_deeds([Versions(loss.old, loss.new)], self._words):
                if deed.event in _AMENDING and (
                    not deed.subject or (loss.old.id, deed.subject) in rewritten
                ):
                    yield deed

    def _undone_in_rules(self, step: Step) -> Iterator[Deed]:
        if not step.touches(SETTINGS) or not step.commit:
            return
        for parent in step.pairs:
            old, new = self._past.sound_config(parent), self._past.sound_config(step.commit)
            for deed in config_deeds(old.settings, new.settings) if old and new else ():
                if deed.event == events.RULE_CHANGED and step.changes_setting(
                    rule_terms, deed.subject
                ):
                    yield deed

    def _deeds(self, files: list[FileChange], commits: list[str]) -> list[Deed]:
        """For a merge, those that differ from all of its parents."""
        parents = range(len(files[0].before)) if files else ()
        first, *others = [self._since(n, files, commits) for n in parents] or [[]]
        for other in others:
            echoes = {_gist(deed) for deed in other if deed.event != "edited"}
            first = [deed for deed in first if _gist(deed) in echoes]
        return first

    def _since(self, parent: int, files: list[FileChange], commits: list[str]) -> list[Deed]:
        deeds: list[Deed] = []
        olds, news = [], []
        for path, before, after in files:
            try:
                if path == CONFIG_FILE:
                    deeds += config_deeds(self._settings(before[parent]), self._settings(after))
                elif names.is_node_path(path):
                    if after or names.node_id(path) not in self._paths:
                        self._paths[names.node_id(path)] = path
                    new = self._nodes(path, after)
                    olds += self._nodes(path, before[parent])
                    news += new
            except InvalidInput as error:
                name = path if path == CONFIG_FILE else names.node_id(path)
                deeds.append(Deed(name, "edited", f"one version is unreadable: {error.message}"))
                new_node = self._past.node(path, after) if after else None
                if path != CONFIG_FILE and (new_node or not after):
                    # The old version is the unreadable one, so the one before stands in for it.
                    olds += filter(None, [self._past.last_readable(commits[parent], path)])
                    news += filter(None, [new_node])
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


def _gist(deed: Deed) -> Deed:
    """Without what depends on the parent: the detail of a rewritten result names its old value."""
    return deed._replace(detail="") if deed.event == events.REWRITTEN else deed
