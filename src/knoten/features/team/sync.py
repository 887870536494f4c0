"""Committing the graph's changes, and exchanging them with the team."""

from __future__ import annotations

import contextlib
import functools
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from knoten import extensions
from knoten.daily.hook import lint_hook
from knoten.daily.record.chronicle import uncommitted_events
from knoten.daily.record.review import (
    Blame,
    Review,
    blame,
    hidden_offences,
    review,
    staged_faults,
)
from knoten.engine.call import Call
from knoten.engine.operation import operation, procedure
from knoten.engine.result import Result
from knoten.engine.workspace import Workspace
from knoten.errors import InvalidInput, KnotenError, StorageError
from knoten.extensions import SyncPart
from knoten.features.team import checkout
from knoten.features.team.branch import Branch
from knoten.features.team.commit_message import commit_message, with_reason
from knoten.features.team.remote import Remote, attempts, combine, commit_on
from knoten.model.names import EVENTS, VERDICTS, attachment_path, node_id
from knoten.model.packs import pack_path
from knoten.model.snapshot import Filter
from knoten.model.violation import Refused, Violation
from knoten.rules.rule import declared_rules
from knoten.store import journal
from knoten.store.git.driver import configure_driver
from knoten.store.git.moments import Moment
from knoten.store.git.tree import PARTS
from knoten.store.lock import locked
from knoten.text.values import is_missing

_LOCK_FILE = "knoten-sync.lock"


@dataclass
class Synced(Result):
    remote: str | None
    """None if there is none, so that nothing is backed up."""
    committed: list[str] = field(default_factory=list)
    """The subject of each commit that it made of pending changes."""
    pulled: int = 0
    pushed: int = 0
    """Both count commits, without merges."""
    consequences: list[Violation] = field(default_factory=list)
    """What bad news among these changes does to other nodes."""
    commit: str | None = None
    notes: list[str] = field(default_factory=list)


class Conflict(KnotenError):
    """Two edits cannot be joined without a person. Both are committed, and neither is lost."""

    def __init__(self, remote: str, paths: list[str], hint: str) -> None:
        message = f"your changes and those on {remote} conflict in {', '.join(paths)}"
        super().__init__(message, hint=hint)
        self.paths = paths

    def to_json(self) -> dict[str, object]:
        return {**super().to_json(), "conflicts": self.paths}


@procedure("sync")
def sync(workspace: Workspace, message: str | None = None, *, amend: str | None = None) -> Synced:
    """Commit the graph's pending changes, combine them with the remote's, judge them and push.

    It never forces, and leaves your other files alone. `amend` is the reason for a change to the
    record, such as a deleted node.
    """
    if amend is not None and is_missing(amend):
        raise InvalidInput("give the reason for amending the record")
    with exchanging(workspace, message, amend) as exchange:
        return exchange.settle()


@contextlib.contextmanager
def exchanging(
    workspace: Workspace, message: str | None = None, amend: str | None = None
) -> Iterator[Exchange]:
    """Syncs of one clone take turns. Other writers go on, except while files move."""
    branch = Branch(workspace.root)
    with locked(branch.repository.common_dir, _LOCK_FILE):
        configure_driver(branch.repository, workspace.root)
        yield Exchange(workspace, branch, message, amend)


def sync_parts(root: str) -> list[SyncPart]:
    """The features that take part in a sync of this graph."""
    return [part for part in extensions.active(SyncPart, root) if part.takes_part(root)]


class Exchange:
    def __init__(
        self, workspace: Workspace, branch: Branch, message: str | None, amend: str | None
    ) -> None:
        self._workspace = workspace
        self._branch = branch
        self._git = branch.repository
        self._message = message
        self._amend = amend
        self._outcome = Synced(None)

    @property
    def _parts(self) -> list[SyncPart]:
        """Asked for each time, since a pull may have turned a feature on."""
        return sync_parts(self._workspace.root)

    @functools.cached_property
    def remote(self) -> Remote | None:
        """Where the branch is pushed to."""
        return Remote.push_target(self._git, self._branch.name)

    def settle(self) -> Synced:
        self._commit_pending()
        if self.remote:
            self._outcome.remote = self.remote.label
            upstream = Remote.upstream(self._git, self._branch.name)
            if upstream and upstream.label != self.remote.label:
                self._exchange(upstream, push=False)
            self._exchange(self.remote, push=True)
        self._outcome.commit = self._branch.tip
        for part in self._parts:
            self._outcome.notes += part.remarks(self._workspace, bool(self._outcome.pulled))
        return self._outcome

    def worded(self, message: str) -> str:
        """With a type, where the linter of knowledge commits would refuse it without."""
        return f"docs: {message}" if lint_hook(self._git).is_active() else message

    @contextlib.contextmanager
    def _locked_and_whole(self) -> Iterator[None]:
        """Hold the writers' lock, with any interrupted write or pull finished."""
        root = self._workspace.root
        with locked(root):
            if note := journal.recover(root):
                self._outcome.notes.append(note)
            checkout.finish(root)
            yield

    def _commit_pending(self) -> bool:
        with (
            self._locked_and_whole(),
            self._branch.staging(_attached.run(self._workspace).paths) as paths,
        ):
            if not paths:
                return False
            judged = _judge_staged.run(self._workspace, excused=bool(self._amend))
            undo = next((p.undo_command for p in self._parts if p.undo_command), "git restore")
            judged.refuse(f"Nothing was committed. Mend the above, or `{undo}` the file.")
            message = self._message or self.worded(judged.meaning)
            self._branch.commit(paths, with_reason(message, self._amend))
        self._outcome.committed.append(message.partition("\n")[0])
        self._outcome.consequences = judged.consequences
        return True

    def _exchange(self, remote: Remote, *, push: bool) -> None:
        for _ in attempts():
            if self._try(remote, push):
                return

    def _try(self, remote: Remote, push: bool) -> bool:
        """One attempt. It is worth another if this one is False."""
        theirs, ours = remote.fetch(), self._branch.tip
        assert ours
        if not push and (theirs is None or self._git.is_ancestor(theirs, ours)):
            return True
        joined = self._joined(remote, theirs, ours) if theirs else ours
        if joined != theirs:
            if push:
                self._keep_to_the_graph(ours, theirs)
            if theirs and not self._passes(remote, theirs, joined):
                return False
            if push:
                if not remote.push(joined, theirs):
                    return False
                self._outcome.pushed += self._count(joined, theirs)
        return joined == ours or self._advance(ours, joined)

    def _joined(self, remote: Remote, theirs: str, ours: str) -> str:
        """A commit that holds both sides. No branch and no file is moved."""
        remote.check_signature(theirs)
        joined, conflicts = combine(self._git, theirs, ours, f"Merge work into {remote.label}")
        if not joined:
            hint = [*self._namesakes(theirs, conflicts), self._by_hand(remote, conflicts)]
            raise Conflict(remote.label, conflicts, "\n".join(hint))
        if joined not in (ours, theirs):
            for part in self._parts:
                joined = self._completed(part, remote, theirs, ours, joined)
        return joined

    def _completed(
        self, part: SyncPart, remote: Remote, theirs: str, ours: str, merged: str
    ) -> str:
        """The merge once more, with what a feature adds, as a verdict that joins two records."""
        try:
            edits = part.edits_for_merge(self._workspace, theirs, merged)
        except Refused as error:
            *advice, command = str(error.hint).split("\n")
            steps = self._by_hand(remote, sealing=command).split("\n")
            error.hint = "\n".join(["Nothing was pushed.", *advice, *steps])
            raise
        if edits is None:
            return merged
        message = f"Merge work into {remote.label}"
        return commit_on(self._workspace.root, merged, edits, message, [theirs, ours])

    def _passes(self, remote: Remote, theirs: str, joined: str) -> bool:
        judged = _judge_joined.run(self._workspace, theirs, joined)
        if judged.blamed.unexplained and self._amend:
            message = with_reason(
                self.worded("Amend the record"), self._amend, judged.blamed.commits
            )
            self._amend = None
            self._branch.commit([], message)
            return False
        judged.refuse(
            f"Together with {remote.label} your commits break the rules, so nothing was pushed.\n"
            f"Mend your side and sync again. To mend both sides together:\n{self._by_hand(remote)}"
        )
        self._outcome.consequences = judged.consequences
        return True

    def _advance(self, ours: str, joined: str) -> bool:
        """Move the branch and its files. False if something was written here meanwhile."""
        try:
            with self._locked_and_whole():
                if self._branch.tip != ours:
                    return False
                checkout.advance(self._workspace.root, self._git, ours, joined)
        except checkout.FilesInTheWay:
            if self._commit_pending():
                return False
            raise
        except StorageError as error:
            error.hint = error.hint or "Nothing is lost. Sync again once that is mended."
            raise
        self._outcome.pulled += self._count(joined, ours)
        return True

    def _keep_to_the_graph(self, ours: str, theirs: str | None) -> None:
        if foreign := self._branch.foreign_files(ours, theirs):
            raise StorageError(
                f"pushing would publish commits to files outside the graph, such as {foreign[0]}",
                hint="The graph's changes are committed. Push this branch yourself, then sync.",
            )

    def _count(self, tip: str, known: str | None) -> int:
        span = [tip, *[f"^{known}"] * bool(known)]
        return int(self._git.run("rev-list", "--count", "--no-merges", *span, "--"))

    def _namesakes(self, theirs: str, conflicts: list[str]) -> Iterator[str]:
        base = self._git.ask("merge-base", theirs, "HEAD")
        for path in conflicts:
            sides = [self._holds(commit, path) for commit in (base, theirs, "HEAD")]
            if sides == [False, True, True] and path.endswith(".md"):
                yield (
                    f"Both sides filed a new {node_id(path)}. If they are two things, keep both: "
                    f"knoten rename {shlex.quote(node_id(path))} NEW, then sync."
                )

    def _holds(self, commit: str | None, path: str) -> bool:
        return bool(commit) and self._git.ask("cat-file", "-e", f"{commit}:{path}") is not None

    def _adding(self, conflicts: list[str]) -> str:
        """The graph's own files and no others, which may be secrets."""
        inside = (os.path.join(self._workspace.root, part) for part in (*PARTS, VERDICTS))
        paths = [*conflicts, *map(self._git.relative, filter(os.path.exists, inside))]
        return f"git -C {shlex.quote(self._git.top)} add -A -- {shlex.join(paths)}"

    def _by_hand(
        self, remote: Remote, conflicts: list[str] | None = None, sealing: str = ""
    ) -> str:
        root = self._workspace.root
        git, knoten = f"git -C {shlex.quote(self._git.top)}", f"knoten -C {shlex.quote(root)}"
        files = shlex.join(conflicts or [self._git.relative(self._workspace.root) + "/nodes"])
        edit = (
            "at each conflict, keep what is true of either side"
            if conflicts
            else "mend what is listed"
        )
        if not all(
            self._holds(c, path) for path in conflicts or () for c in (remote.revision, "HEAD")
        ):
            edit += "; of a node that was renamed, merged or deleted, carry any edit over "
            edit += "and delete the file that should go"
        steps = [f"# {edit}", f"{git} add -- {files}"]
        if usual := next((part.seal_command for part in self._parts if part.seal_command), None):
            seal = (sealing or usual).replace("knoten", knoten, 1)
            steps = [*steps[: "--void" not in seal], seal, self._adding(conflicts or [])]
        return "\n".join(
            [
                *["Nothing is lost, and nothing was pushed. To settle it:"] * bool(conflicts),
                f"{git} merge --no-ff --no-commit {shlex.quote(remote.revision)}",
                *steps,
                f"{git} commit --no-edit",
                f"{knoten} sync",
            ]
        )


@dataclass
class _Attached(Result):
    paths: set[str]


@operation("attached")
def _attached(call: Call) -> _Attached:
    snapshot = call.read()
    declared_rules(snapshot)  # a pack at fault would be left out, and so seem to be missing
    nodes, config = snapshot.nodes(Filter(field="attachments")), snapshot.config
    paths = {attachment_path(node.id, name) for node in nodes for name in node.attachments}
    for part in sync_parts(call.store.root):
        paths |= part.paths_to_commit(call.store)
    return _Attached({*paths, *map(pack_path, config.packs), *[EVENTS] * config.keeps_events})


@dataclass
class _Judged(Result):
    found: Review
    blamed: Blame
    meaning: str = ""

    @property
    def consequences(self) -> list[Violation]:
        return self.found.judgement.consequences

    def refuse(self, hint: str) -> None:
        """If there is any reason to."""
        reasons = [*self.found.judgement.added, *self.blamed.unexplained]
        reasons += [
            Violation(file.path, "unreadable", str(file.error())) for file in self.found.unreadable
        ]
        if reasons:
            only_the_record = reasons == self.blamed.unexplained
            hints = [hint.partition("\n")[0] if only_the_record else hint, self.blamed.advice()]
            raise Refused.because(reasons[0].node, reasons, "\n".join(filter(None, hints)))


@operation("judge_staged")
def _judge_staged(call: Call, excused: bool) -> _Judged:
    before, after = call.store.last_commit(), call.store.staged()
    found = review([before], after)
    found.judgement.added.extend(staged_faults(call.store))
    found.offences.extend(hidden_offences(call.store, after, found))
    events = uncommitted_events(before, after, after.ids_differing_from(before))
    deeds = []
    if not events:
        for part in sync_parts(call.store.root):
            deeds += part.describe_staged(call.store)
    return _Judged(
        found, Blame([], [] if excused else found.offences, []), commit_message(events, deeds)
    )


@operation("judge_joined")
def _judge_joined(call: Call, theirs: str, joined: str) -> _Judged:
    before, after = call.store.at(Moment(theirs), "remote"), call.store.at(Moment(joined), "joined")
    found = review([before], after)
    for part in sync_parts(call.store.root):
        found.judgement.added.extend(part.merge_faults(before, after))
    return _Judged(found, blame(call.store, found.offences, theirs, joined, after))
