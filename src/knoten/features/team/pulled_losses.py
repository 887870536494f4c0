"""Notes on what pulled commits took from the record without a reason.

Git lets a colleague push what the hooks and `sync` would have refused, as after `git revert`.
"""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from knoten.daily.record.blame import blame
from knoten.daily.record.past import SETTINGS, Past
from knoten.daily.record.review import review
from knoten.daily.record.steps import committed_steps
from knoten.engine.call import Call
from knoten.engine.operation import operation
from knoten.engine.result import Result
from knoten.model.config import CONFIG_FILE
from knoten.model.names import EVENTS, VERDICTS
from knoten.model.node import CHECK, KILL_IF
from knoten.model.violation import Violation
from knoten.rules import record, weakening
from knoten.store.git.moments import Moment
from knoten.store.store import Store
from knoten.text.commits import Reasons

_NAMED = 5


@dataclass
class PulledLosses(Result):
    notes: list[str]


@operation("pulled_losses")
def pulled_losses(call: Call, old_tip: str, new_tip: str, seal_command: str | None) -> PulledLosses:
    """What `validate --against old_tip` finds against the record, once `new_tip` is checked out."""
    store = call.store
    pull = _Pull(store, old_tip, new_tip, seal_command)
    if not pull.may_have_losses():
        return PulledLosses([])
    before, after = store.at(Moment(old_tip), "remote"), store.at(Moment(new_tip), "joined")
    blamed = blame(store, review([before], after).offences, old_tip, new_tip, after)
    notes = [
        pull.note(offence, blamed.commits_by_offence[offence.identity])
        for offence in blamed.unexplained[:_NAMED]
    ]
    if len(blamed.unexplained) > _NAMED:
        more = len(blamed.unexplained) - _NAMED
        notes.append(f"… and {more} more; `knoten validate --against {old_tip[:12]}` lists them.")
    return PulledLosses(notes)


class _Pull:
    """The commits that one pull brought in. It reads only the files that they changed."""

    def __init__(self, store: Store, old_tip: str, new_tip: str, seal_command: str | None) -> None:
        self._root, self._seal_command = store.root, seal_command
        self._old_tip, self._new_tip = old_tip, new_tip
        folder = store.folder()
        config = store.documents().config(folder.read(CONFIG_FILE) or b"", folder.read)
        self._past = Past(store, config.words)
        revisions = self._past.revisions.read([new_tip, f"^{old_tip}"], [])
        self._revisions = {revision.commit: revision for revision in revisions}
        reasons = Reasons({revision.commit: revision.message for revision in revisions})
        without_reason = [revision for revision in revisions if not reasons.of(revision.commit)]
        self._steps = committed_steps(self._past, without_reason)

    def may_have_losses(self) -> bool:
        """Whether a commit with no reason took from a node, or changed the settings or an event."""
        if any(step.losses or step.touches(SETTINGS) for step in self._steps):
            return True
        if not any(step.touches([EVENTS]) for step in self._steps):
            return False
        span = self._old_tip, self._new_tip
        events = self._past.revisions.differences([span], [EVENTS])[span]
        return any(file.before[0] for file in events)

    def note(self, offence: Violation, commits: list[str]) -> str:
        """Who took what, and how to get it back. `commits` are those that answer for it."""
        pulled = [revision for commit, revision in self._revisions.items() if commit in commits]
        authors = ", ".join(f"{revision.author} ({revision.commit[:7]})" for revision in pulled)
        taken = f"{authors or 'The pulled commits'} changed the record of {offence.node}"
        if offence.subject == record.SHARED_ID:
            return f"{taken} without a reason. {offence.message}"
        source, path = self._last_intact(offence, pulled[0].commit if pulled else None)
        commands = ", then ".join(f"`{command}`" for command in self._undo(offence, source, path))
        return (
            f"{taken}: {self._what_was_lost(offence)}, without a reason. "
            f"To get that file back as it was: {commands}"
        )

    def _last_intact(self, offence: Violation, commit: str | None) -> tuple[str, str]:
        """The commit and the file that still have what `commit` took."""
        path = offence.path or offence.node
        for step in self._steps:
            if step.commit != commit:
                continue
            for loss in step.losses:
                if {loss.old.id, (loss.new or loss.old).id} & {offence.node, offence.subject}:
                    return loss.parent, loss.old.path or path
            return next(iter(step.pairs), self._old_tip), path
        return self._old_tip, path

    def _what_was_lost(self, offence: Violation) -> str:
        subject = offence.subject
        if offence.rule == record.EVENT_CHANGED:
            return "the event was changed or removed"
        if offence.node == CONFIG_FILE:
            return f"the rule '{subject}' was weakened"
        if offence.demand == weakening.BY_EVIDENCE:
            return f"{subject} stopped counting against it"
        if subject in (CHECK, KILL_IF):
            return f"its {subject} was changed"
        if offence.rule == record.REWRITTEN:
            return f"the result '{subject}' was changed or removed"
        deletions = {"": "the node was deleted", record.DEATH: "its death was dropped"}
        return deletions.get(subject, "its post-mortem was removed")

    def _undo(self, offence: Violation, source: str, path: str) -> list[str]:
        root = shlex.quote(self._root)
        checkout = f"git -C {root} checkout {source[:12]} -- {shlex.quote(path)}"
        sync = f"knoten -C {root} sync"
        if offence.rule in (record.REWRITTEN, record.EVENT_CHANGED):  # undoing it is a rewrite too
            sync += f" --amend 'Back to {source[:7]}'"
        if not self._seal_command:
            return [checkout, sync]
        seal = self._seal_command.replace("knoten", f"knoten -C {root}", 1)
        return [f"{checkout} {VERDICTS}", seal, sync]
