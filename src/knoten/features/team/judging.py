"""What `sync` asks of the graph: which files to commit, and whether a commit or a merge passes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from knoten import extensions
from knoten.daily.record.blame import Blame, blame
from knoten.daily.record.chronicle import uncommitted_events
from knoten.daily.record.review import Review, hidden_offences, review, staged_faults
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.extensions import SyncPart
from knoten.features.team.commit_message import commit_message
from knoten.model.names import EVENTS, attachment_path
from knoten.model.packs import pack_path
from knoten.model.plain_notes import plain_note_advice
from knoten.model.snapshot import Filter
from knoten.model.violation import Refused, Violation
from knoten.rules.rule import declared_rules
from knoten.store.git.moments import Moment


def sync_parts(root: str) -> list[SyncPart]:
    """The features that take part in a sync of this graph."""
    return [part for part in extensions.active(SyncPart, root) if part.takes_part(root)]


@dataclass
class RequiredPaths(Result):
    paths: set[str]


@operation("attached")
def required_paths(call: Call) -> RequiredPaths:
    """What a commit must hold besides nodes, their attachments and graph.yaml, even if ignored."""
    snapshot = call.read()
    declared_rules(snapshot)  # a pack at fault would be left out, and so seem to be missing
    config = snapshot.config
    paths = set(map(pack_path, config.packs))
    for part in sync_parts(call.store.root):
        paths |= part.paths_to_commit(call.store)
    if config.keeps_events:
        paths.add(EVENTS)
    return RequiredPaths(paths)


@operation("listed_attachments")
def listed_attachments(call: Call, paths: Collection[str]) -> RequiredPaths:
    """Those of these paths that a node lists as its attachments."""
    owners = {path.split("/")[1] for path in paths}
    nodes = call.read().nodes(Filter(ids=owners))
    listed = {attachment_path(node.id, name) for node in nodes for name in node.attachments}
    return RequiredPaths(listed.intersection(paths))


@dataclass
class JudgedChange(Result):
    """What the rules and the record's protection say to a commit or a merge."""

    review: Review
    blame: Blame
    commit_message: str = ""

    @property
    def consequences(self) -> list[Violation]:
        return self.review.judgement.consequences

    def raise_if_refused(self, hint: str) -> None:
        """Raise if the change does not pass. `hint` goes on, after one line, about broken rules."""
        reasons = [*self.review.judgement.added, *self.blame.unexplained]
        reasons += [
            Violation(file.path, "unreadable", str(file.error())) for file in self.review.unreadable
        ]
        if not reasons:
            return
        if reasons == self.blame.unexplained:
            hint = hint.partition("\n")[0]
        if advice := self.blame.advice():
            hint += f"\n{advice}"
        if advice := plain_note_advice(reasons, self.review.unreadable):
            hint += f"\n{advice}"
        raise Refused.because(reasons[0].node, reasons, hint)


@operation("judge_staged")
def judge_staged(call: Call, has_reason: bool) -> JudgedChange:
    """Judge git's index against the last commit, and word the message for it."""
    before, after = call.store.last_commit(), call.store.staged()
    found = review([before], after)
    found.judgement.added.extend(staged_faults(call.store))
    found.offences.extend(hidden_offences(call.store, after, found))
    events = uncommitted_events(before, after, after.ids_differing_from(before))
    other_changes = []
    if not events:
        for part in sync_parts(call.store.root):
            other_changes += part.describe_staged(call.store)
    unexplained = [] if has_reason else found.offences
    return JudgedChange(found, Blame([], unexplained, []), commit_message(events, other_changes))


@operation("judge_joined")
def judge_merged(call: Call, theirs: str, merged: str) -> JudgedChange:
    """Judge the commit that would be pushed against the remote's tip."""
    before, after = call.store.at(Moment(theirs), "remote"), call.store.at(Moment(merged), "joined")
    found = review([before], after)
    for part in sync_parts(call.store.root):
        found.judgement.added.extend(part.merge_faults(before, after))
    return JudgedChange(found, blame(call.store, found.offences, theirs, merged, after))
